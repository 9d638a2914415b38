//! Each test's trace as a sequence: the methods in the order that it first reached them.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::Layout;
use super::features::{self, Row};
use crate::episode::Evidence;
use crate::subject::NodeIndex;

/// The mean features of a step's methods, and the logarithm of how many they are.
pub const WIDTH: usize = features::WIDTH + 1;

/// Distinct sequences, longest first and all ending at the last step, so that no padding is computed.
pub struct Sequences {
    /// A row for each sequence that has begun.
    pub steps: Vec<Vec<[f32; WIDTH]>>,
    pub of_test: Vec<usize>,
}

impl Sequences {
    /// A longer trace is cut into `most_steps` runs of methods, so that all of it is seen.
    pub fn new(evidence: &Evidence, layout: &Layout, vertices: &[Row], most_steps: usize) -> Self {
        let order = |test: usize| evidence.coverage.as_ref().map_or(&[][..], |c| &c.traces[test].method_order);
        let distinct: Vec<&[NodeIndex]> =
            layout.tests.clone().map(order).unique().sorted_by_key(|&order| (Reverse(order.len()), order)).collect();
        let mut steps = vec![Vec::new(); most_steps];
        for methods in &distinct {
            let length = methods.len().clamp(1, most_steps);
            for (step, rows) in steps[most_steps - length..].iter_mut().enumerate() {
                let run = &methods[step * methods.len() / length..(step + 1) * methods.len() / length];
                let mut row = [0.0; WIDTH];
                for &entry in run {
                    row.iter_mut()
                        .zip(&vertices[layout.vertex(entry)])
                        .for_each(|(sum, x)| *sum += x / run.len() as f32);
                }
                row[WIDTH - 1] = (run.len() as f32).ln_1p();
                rows.push(row);
            }
        }
        steps.retain(|rows| !rows.is_empty());
        let places: HashMap<&[NodeIndex], usize> = distinct.into_iter().zip(0..).collect();
        Self { steps, of_test: layout.tests.clone().map(|test| places[order(test)]).collect() }
    }
}
