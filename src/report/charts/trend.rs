//! Values over numbered runs, with their change points ringed.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::frame::{self, Area};

/// With more runs than this, a marker on each would hide the line.
const MOST_MARKED: usize = 40;

pub struct TrendLine {
    pub name: String,
    /// By run.
    pub points: Vec<(f64, f64)>,
    /// Positions in `points`.
    pub changes: Vec<usize>,
}

pub struct Trend {
    pub axis: String,
    pub lines: Vec<TrendLine>,
}

impl Trend {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let keys =
            self.lines.iter().enumerate().map(|(at, line)| (line.name.as_str(), at, frame::colour(at))).collect_vec();
        let (area, points) = (frame::below_legend(area, &keys)?, || self.lines.iter().flat_map(|line| &line.points));
        let (first, last) = points().map(|&(x, _)| x).minmax().into_option().unwrap_or((1.0, 1.0));
        // Wide enough that the ticks fall on whole runs.
        let runs = first - 0.5..last.max(first + 5.0) + 0.5;
        let mut plot = frame::axes(
            &area,
            (runs, Some("Run")),
            (frame::spanning(points().map(|&(_, y)| y)), Some(&self.axis)),
            170,
        )?;
        for (at, line) in self.lines.iter().enumerate() {
            let colour = frame::colour(at);
            plot.draw_series(LineSeries::new(line.points.clone(), colour.stroke_width(4)))?;
            for &point in line.points.iter().rev().step_by(line.points.len().div_ceil(MOST_MARKED).max(1)) {
                area.draw(&frame::marker(at, frame::pixel(&area, &plot, point), 11.0, colour))?;
            }
            for &change in &line.changes {
                area.draw(&Circle::new(frame::pixel(&area, &plot, line.points[change]), 28, BLACK.stroke_width(4)))?;
            }
        }
        Ok(())
    }
}
