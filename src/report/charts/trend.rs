//! Values over numbered runs, with their change points ringed.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::frame::{self, Area, Backend};

/// With more runs than this, a marker on each would hide the line.
const MOST_MARKED: usize = 40;

pub struct Track {
    pub name: String,
    /// By run.
    pub points: Vec<(f64, f64)>,
    /// Positions in `points`.
    pub changes: Vec<usize>,
}

pub struct Trend {
    pub axis: String,
    pub tracks: Vec<Track>,
}

impl Trend {
    pub fn draw(&self, area: &Area<impl Backend>) -> Result<()> {
        let keys = self
            .tracks
            .iter()
            .enumerate()
            .map(|(at, track)| (track.name.as_str(), at, frame::colour(at)))
            .collect_vec();
        let (area, points) = (frame::below_legend(area, &keys)?, || self.tracks.iter().flat_map(|track| &track.points));
        let (first, last) = points().map(|point| point.0).minmax().into_option().unwrap_or((1.0, 1.0));
        // Wide enough that the ticks fall on whole runs.
        let runs = first - 0.5..last.max(first + 5.0) + 0.5;
        let mut plot = frame::axes(
            &area,
            (runs, Some("Run")),
            (frame::spanning(points().map(|point| point.1)), Some(&self.axis)),
            170,
        )?;
        for (at, track) in self.tracks.iter().enumerate() {
            let colour = frame::colour(at);
            plot.draw_series(LineSeries::new(track.points.clone(), colour.stroke_width(4)))?;
            for &point in track.points.iter().rev().step_by(track.points.len().div_ceil(MOST_MARKED).max(1)) {
                area.draw(&frame::marker(at, frame::pixel(&area, &plot, point), 11.0, colour))?;
            }
            for &change in &track.changes {
                area.draw(&Circle::new(frame::pixel(&area, &plot, track.points[change]), 28, BLACK.stroke_width(4)))?;
            }
        }
        Ok(())
    }
}
