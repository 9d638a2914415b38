//! Points that belong to two series at once, told by colour and by shape.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::frame::{self, Area, Backend};

pub struct Cross {
    pub colour: String,
    pub shape: &'static str,
    pub place: (f64, f64),
}

pub struct Crossed {
    pub axes: [String; 2],
    pub points: Vec<Cross>,
}

impl Crossed {
    pub fn draw(&self, area: &Area<impl Backend>) -> Result<()> {
        let colours = self.points.iter().map(|point| point.colour.as_str()).unique().collect_vec();
        let shapes = self.points.iter().map(|point| point.shape).unique().collect_vec();
        let by_colour = colours.iter().enumerate().map(|(at, &name)| (name, 0, frame::colour(at))).collect_vec();
        let by_shape = shapes.iter().enumerate().map(|(at, &name)| (name, at, BLACK)).collect_vec();
        let area = frame::below_legend(&frame::below_legend(area, &by_colour)?, &by_shape)?;
        let places = || self.points.iter().map(|point| point.place);
        let (x, y) = (frame::spanning(places().map(|place| place.0)), frame::spanning(places().map(|place| place.1)));
        let plot = frame::axes(&area, (x, Some(&self.axes[0])), (y, Some(&self.axes[1])), 140)?;
        for point in &self.points {
            let position = |names: &[&str], name: &str| names.iter().position(|own| *own == name).unwrap_or(0);
            let (shape, centre) = (position(&shapes, point.shape), frame::pixel(&area, &plot, point.place));
            // A white rim keeps points apart that overlap.
            area.draw(&frame::marker(shape, centre, 19.0, WHITE))?;
            area.draw(&frame::marker(shape, centre, 16.0, frame::colour(position(&colours, &point.colour))))?;
        }
        Ok(())
    }
}
