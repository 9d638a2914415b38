//! Values at numbered steps.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::frame::{self, Area};

pub struct Line {
    pub name: String,
    pub values: Vec<f64>,
    /// A level to compare with, drawn dashed.
    pub reference: bool,
}

pub struct Lines {
    pub axes: [String; 2],
    pub lines: Vec<Line>,
}

impl Lines {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let keys =
            self.lines.iter().enumerate().map(|(at, line)| (line.name.as_str(), at, frame::colour(at))).collect_vec();
        let area = frame::below_legend(area, &keys)?;
        let steps = self.lines.iter().map(|line| line.values.len()).max().unwrap_or(1) as f64;
        let range = frame::spanning(self.lines.iter().flat_map(|line| line.values.iter().copied()));
        let mut plot = frame::axes(&area, (0.5..steps + 0.5, Some(&self.axes[0])), (range, Some(&self.axes[1])), 140)?;
        for (at, line) in self.lines.iter().enumerate() {
            let (points, colour) =
                ((1..).map(f64::from).zip(line.values.iter().copied()).collect_vec(), frame::colour(at));
            let marked = if line.reference {
                plot.draw_series(DashedLineSeries::new(points.clone(), 18, 12, colour.stroke_width(4)))?;
                points.first().into_iter().chain(points.last()).copied().collect()
            } else {
                plot.draw_series(LineSeries::new(points.clone(), colour.stroke_width(4)))?;
                points
            };
            for point in marked {
                area.draw(&frame::marker(at, frame::pixel(&area, &plot, point), 11.0, colour))?;
            }
        }
        Ok(())
    }
}
