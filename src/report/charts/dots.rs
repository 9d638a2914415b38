//! A dot for each row, with its interval or with bars that join groups of rows.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::frame::{self, Area};
use crate::evaluate::bootstrap::Estimate;

/// As a share of a row's height.
const GROUP_HEIGHT: f64 = 0.45;

pub struct Dots {
    pub axis: String,
    pub rows: Vec<(String, Estimate)>,
    /// The ends of each bar above the rows.
    pub groups: Vec<(f64, f64)>,
    /// A level to compare with, drawn dashed.
    pub reference_line: Option<f64>,
}

impl Dots {
    fn extent(&self) -> f64 {
        self.rows.len() as f64 + GROUP_HEIGHT * self.groups.len() as f64
    }

    pub fn height(&self) -> u32 {
        170 + (60.0 * self.extent()) as u32
    }

    pub fn draw(&self, area: &Area) -> Result<()> {
        let ends = |value: &Estimate| value.interval.unwrap_or((value.mean, value.mean));
        let range = frame::spanning(
            self.rows.iter().flat_map(|(_, value)| <[f64; 2]>::from(ends(value))).chain(self.reference_line),
        );
        let (names, top) =
            (self.rows.iter().map(|(name, _)| frame::width(name)).max().unwrap_or(0).min(900), self.extent());
        let mut plot = frame::axes(area, (range.clone(), Some(&self.axis)), (0.0..top, None), names + 30)?;
        for (row, (name, value)) in self.rows.iter().enumerate() {
            let (y, (low, high)) = ((self.rows.len() - row) as f64 - 0.5, ends(value));
            let (left, middle) = frame::pixel(area, &plot, (range.start, y));
            area.draw_text(name, &frame::anchored(HPos::Right, VPos::Center), (left - 16, middle))?;
            let corner = [(range.start, y), (value.mean, y), (value.mean, top)];
            let guide = if self.groups.is_empty() { Vec::new() } else { corner.into() };
            plot.draw_series([PathElement::new(guide, frame::GREY.stroke_width(2))])?;
            plot.draw_series([PathElement::new([(low, y), (high, y)], BLACK.stroke_width(4))])?;
            area.draw(&frame::marker(0, frame::pixel(area, &plot, (value.mean, y)), 13.0, frame::colour(0)))?;
        }
        for (at, &(low, high)) in self.groups.iter().enumerate() {
            let y = top - GROUP_HEIGHT * (at as f64 + 0.5);
            plot.draw_series([PathElement::new([(low, y), (high, y)], BLACK.stroke_width(10))])?;
        }
        if let Some(x) = self.reference_line {
            plot.draw_series(DashedLineSeries::new([(x, 0.0), (x, top)], 16, 10, RED.stroke_width(4)))?;
        }
        Ok(())
    }
}
