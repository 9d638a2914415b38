//! Tukey's box plots, in groups.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, VPos};
use statrs::statistics::{Data, OrderStatistics};

use super::frame::{self, Area};

type Named<T> = (String, T);

pub struct Boxes {
    pub axis: String,
    /// Each group's name, and its boxes with theirs.
    pub groups: Vec<Named<Vec<Named<Vec<f64>>>>>,
}

impl Boxes {
    pub fn draw(&self, area: &Area) -> Result<()> {
        let boxes = || self.groups.iter().flat_map(|(_, boxes)| boxes);
        let names = boxes().map(|(name, _)| name.as_str()).unique().collect_vec();
        let keys = names.iter().enumerate().map(|(at, &name)| (name, 1, frame::colour(at))).collect_vec();
        let area = frame::below_legend(area, &keys)?;
        let range = frame::spanning(boxes().flat_map(|(_, values)| values.iter().copied()));
        let mut plot =
            frame::axes(&area, (0.0..self.groups.len() as f64, None), (range.clone(), Some(&self.axis)), 140)?;
        for (group, (title, boxes)) in self.groups.iter().enumerate() {
            let (x, y) = frame::pixel(&area, &plot, (group as f64 + 0.5, range.start));
            area.draw_text(title, &frame::anchored(HPos::Center, VPos::Top), (x, y + 20))?;
            let width = 0.7 / boxes.len() as f64;
            for (at, (name, values)) in boxes.iter().enumerate() {
                let colour = frame::colour(names.iter().position(|known| known == name).unwrap_or(0));
                let (x, half) = (group as f64 + 0.15 + width * (at as f64 + 0.5), width * 0.4);
                let [lower, median, upper] = [0.25, 0.5, 0.75].map(|share| Data::new(values.clone()).quantile(share));
                let fences = lower - 1.5 * (upper - lower)..=upper + 1.5 * (upper - lower);
                let (inside, outliers): (Vec<f64>, Vec<f64>) = values.iter().partition(|value| fences.contains(value));
                let (low, high) = inside.into_iter().minmax().into_option().unwrap_or((lower, upper));
                let across = |y: f64, half: f64| vec![(x - half, y), (x + half, y)];
                let whiskers = [
                    vec![(x, low), (x, lower)],
                    vec![(x, upper), (x, high)],
                    across(low, half / 2.0),
                    across(high, half / 2.0),
                ];
                plot.draw_series([Rectangle::new([(x - half, lower), (x + half, upper)], colour.mix(0.75).filled())])?;
                plot.draw_series(whiskers.map(|stroke| PathElement::new(stroke, BLACK.stroke_width(3))))?;
                plot.draw_series([PathElement::new(across(median, half), BLACK.stroke_width(6))])?;
                plot.draw_series(outliers.into_iter().map(|y| Circle::new((x, y), 5, colour.mix(0.5).filled())))?;
            }
        }
        Ok(())
    }
}
