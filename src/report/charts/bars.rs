//! Horizontal bars from zero, grouped by row.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};

use super::frame::{self, Area, LegendEntry};
use crate::evaluate::bootstrap::Estimate;

const DIAMOND: usize = 3;
const SQUARE: usize = 1;

pub struct Bar {
    pub value: Estimate,
    /// Written at the right of the chart.
    pub text: String,
    pub paper: Option<f64>,
}

pub struct Bars {
    pub axis: String,
    pub series: Vec<String>,
    /// A bar for each series, where it has one.
    pub rows: Vec<(String, Vec<Option<Bar>>)>,
    pub threshold: Option<f64>,
}

impl Bars {
    pub fn height(&self) -> u32 {
        (230 + self.rows.len() * (30 + 52 * self.series.len())) as u32
    }

    pub fn draw(&self, area: &Area) -> Result<()> {
        let bars = || self.rows.iter().flat_map(|(_, bars)| bars).flatten();
        let mut keys: Vec<LegendEntry> =
            self.series.iter().enumerate().map(|(at, name)| (name.as_str(), SQUARE, frame::colour(at))).collect();
        keys.extend(bars().any(|bar| bar.paper.is_some()).then_some(("paper", DIAMOND, BLACK)));
        let whole = frame::below_legend(area, &keys)?;
        let text_width = bars().map(|bar| frame::width(&bar.text)).max().unwrap_or(0);
        let name_width = self.rows.iter().map(|(name, _)| frame::width(name)).max().unwrap_or(0).min(900);
        let area = whole.margin(0, 0, 0, text_width - 20);

        let extents = bars().flat_map(|bar| {
            [Some(bar.value.mean), bar.value.interval.map(|(_, high)| high), bar.paper, self.threshold]
        });
        let (end, count) = (extents.flatten().fold(1e-9, f64::max) * 1.04, self.rows.len() as f64);
        let mut plot = frame::axes(&area, (0.0..end, Some(&self.axis)), (0.0..count, None), name_width + 30)?;
        let thickness = 0.76 / self.series.len() as f64;
        for (row, (name, bars)) in self.rows.iter().enumerate() {
            let top = count - row as f64;
            let (x, y) = frame::pixel(&area, &plot, (0.0, top - 0.5));
            area.draw_text(name, &frame::anchored(HPos::Right, VPos::Center), (x - 16, y))?;
            for (series, bar) in bars.iter().enumerate().filter_map(|(series, bar)| Some((series, bar.as_ref()?))) {
                let middle = top - 0.12 - thickness * (series as f64 + 0.5);
                let corners = [(0.0, middle - thickness * 0.46), (bar.value.mean, middle + thickness * 0.46)];
                plot.draw_series([Rectangle::new(corners, frame::colour(series).mix(0.8).filled())])?;
                if let Some((low, high)) = bar.value.interval {
                    let cap = |x: f64| vec![(x, middle - thickness / 5.0), (x, middle + thickness / 5.0)];
                    let strokes = [cap(low), vec![(low, middle), (high, middle)], cap(high)];
                    plot.draw_series(strokes.map(|stroke| PathElement::new(stroke, BLACK.stroke_width(3))))?;
                }
                if let Some(paper) = bar.paper {
                    let centre = frame::pixel(&area, &plot, (paper, middle));
                    area.draw(&frame::marker(DIAMOND, centre, 17.0, WHITE))?;
                    area.draw(&frame::marker(DIAMOND, centre, 13.0, BLACK))?;
                }
                let (x, y) = frame::pixel(&area, &plot, (end, middle));
                whole.draw_text(&bar.text, &frame::anchored(HPos::Right, VPos::Center), (x + text_width + 16, y))?;
            }
        }
        if let Some(x) = self.threshold {
            plot.draw_series(DashedLineSeries::new([(x, 0.0), (x, count)], 16, 10, RED.stroke_width(4)))?;
        }
        Ok(())
    }
}
