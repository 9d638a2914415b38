//! Points that belong to two groups at once: colour shows one, and shape the other.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::frame::{self, Area};

const RADIUS: i32 = 16;
/// Far enough that the line from a moved marker to its place shows.
const STEP: i32 = 60;

type Pixel = (i32, i32);

pub struct GroupedPoint {
    pub colour: String,
    pub shape: &'static str,
    pub position: (f64, f64),
}

pub struct GroupedPoints {
    pub axes: [String; 2],
    pub points: Vec<GroupedPoint>,
}

impl GroupedPoints {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let colours = self.points.iter().map(|point| point.colour.as_str()).unique().collect_vec();
        let shapes = self.points.iter().map(|point| point.shape).unique().collect_vec();
        let by_colour = colours.iter().enumerate().map(|(at, &name)| (name, 0, frame::colour(at))).collect_vec();
        let by_shape = shapes.iter().enumerate().map(|(at, &name)| (name, at, BLACK)).collect_vec();
        let area = frame::below_legend(&frame::below_legend(area, &by_colour)?, &by_shape)?;
        let coordinates = || self.points.iter().map(|point| point.position);
        let (x, y) = (frame::spanning(coordinates().map(|(x, _)| x)), frame::spanning(coordinates().map(|(_, y)| y)));
        let plot = frame::axes(&area, (x, Some(&self.axes[0])), (y, Some(&self.axes[1])), 140)?;
        let exact = coordinates().map(|point| frame::pixel(&area, &plot, point)).collect_vec();
        let drawn = spread(&exact, area.dim_in_pixel().0 as i32 / 2);
        for (&from, &to) in exact.iter().zip(&drawn).filter(|(from, to)| from != to) {
            area.draw(&PathElement::new([from, to], BLACK.stroke_width(3)))?;
        }
        let position = |names: &[&str], name: &str| names.iter().position(|known| *known == name).unwrap_or(0);
        for (point, centre) in self.points.iter().zip(drawn) {
            let colour = frame::colour(position(&colours, &point.colour));
            area.draw(&frame::marker(position(&shapes, point.shape), centre, RADIUS.into(), colour))?;
        }
        Ok(())
    }
}

/// Moves each marker that would cover an earlier one sideways, towards the `middle`, until it is clear.
fn spread(centres: &[Pixel], middle: i32) -> Vec<Pixel> {
    let mut placed: Vec<Pixel> = Vec::new();
    for &(mut x, y) in centres {
        let step = if x < middle { STEP } else { -STEP };
        while placed.iter().any(|(other_x, other_y)| (other_x - x).pow(2) + (other_y - y).pow(2) < (2 * RADIUS).pow(2))
        {
            x += step;
        }
        placed.push((x, y));
    }
    placed
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_marker_that_would_cover_another_moves_and_it_keeps_its_height() {
        let centres = [(100, 50), (100, 55), (105, 50), (100, 200), (900, 50), (900, 50)];
        assert_eq!(super::spread(&centres, 500), [(100, 50), (160, 55), (225, 50), (100, 200), (900, 50), (840, 50)]);
    }
}
