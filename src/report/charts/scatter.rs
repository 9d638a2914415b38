//! Grey points with some marked, in one panel or several stacked.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::frame::{self, Area};

pub struct Panel {
    pub title: String,
    pub points: Vec<(f64, f64)>,
    /// For each of the chart's series, the points that it marks.
    pub marked: Vec<Vec<usize>>,
}

pub struct Scatter {
    pub axes: [String; 2],
    pub others: String,
    pub series: Vec<String>,
    pub panels: Vec<Panel>,
}

impl Scatter {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let marked = self.series.iter().enumerate().map(|(at, name)| (name.as_str(), at + 1, frame::colour(at + 1)));
        let keys = marked.chain([(self.others.as_str(), 0, frame::GREY)]).collect_vec();
        let area = frame::below_legend(area, &keys)?;
        for (panel, area) in self.panels.iter().zip(area.split_evenly((self.panels.len(), 1))) {
            area.draw_text(&panel.title, &frame::anchored(HPos::Left, VPos::Top), (164, 16))?;
            let area = area.margin(40, 0, 0, 0);
            let (x, y) = (
                frame::spanning(panel.points.iter().map(|&(x, _)| x)),
                frame::spanning(panel.points.iter().map(|&(_, y)| y)),
            );
            let plot = frame::axes(&area, (x, Some(&self.axes[0])), (y, Some(&self.axes[1])), 140)?;
            for centre in panel.points.iter().map(|&point| frame::pixel(&area, &plot, point)).unique() {
                area.draw(&Circle::new(centre, 4, frame::GREY.filled()))?;
            }
            for (&(_, shape, colour), points) in keys.iter().zip(&panel.marked) {
                for &point in points.iter().filter_map(|&at| panel.points.get(at)) {
                    area.draw(&frame::marker(shape, frame::pixel(&area, &plot, point), 10.0, colour))?;
                }
            }
        }
        Ok(())
    }
}
