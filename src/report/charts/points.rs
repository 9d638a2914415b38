//! A few named points, on a logarithmic x axis.

use anyhow::Result;
use itertools::Itertools;

use super::frame::{self, Area};

pub struct Points {
    pub axes: [String; 2],
    /// Each x is above zero.
    pub points: Vec<(String, (f64, f64))>,
}

impl Points {
    pub fn draw(&self, area: &Area) -> Result<()> {
        // There are seven shapes and seven colours, so the colours shift with each round of shapes.
        let keys = self
            .points
            .iter()
            .enumerate()
            .map(|(at, (name, _))| (name.as_str(), at, frame::colour(at + at / 7)))
            .collect_vec();
        let (area, coordinates) =
            (frame::below_legend(area, &keys)?, || self.points.iter().map(|&(_, (x, y))| (x.log10(), y)));
        let (x, y) = (frame::spanning(coordinates().map(|(x, _)| x)), frame::spanning(coordinates().map(|(_, y)| y)));
        let plot = frame::logarithmic_axes(&area, (x, Some(&self.axes[0])), (y, Some(&self.axes[1])), 140)?;
        // The first is drawn last, where nothing hides it.
        for (&(_, shape, colour), point) in keys.iter().zip(coordinates()).rev() {
            area.draw(&frame::marker(shape, frame::pixel(&area, &plot, point), 16.0, colour))?;
        }
        Ok(())
    }
}
