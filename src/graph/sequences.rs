//! Each test's trace as a sequence: the methods in the order that it first reached them.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::Layout;
use super::vertex_features::{self, VertexRow};
use crate::episode::Evidence;

/// The mean features of a step's methods, and the logarithm of how many they are.
pub const WIDTH: usize = vertex_features::WIDTH + 1;

/// Distinct sequences, longest first and all ending at the last step, so that no padding is computed.
pub struct Sequences {
    /// By step: a row for each sequence that has begun by then.
    pub steps: Vec<Vec<[f32; WIDTH]>>,
    /// By test: the position of its sequence.
    pub of_test: Vec<usize>,
}

impl Sequences {
    /// A longer trace is cut into `max_steps` runs of methods, so that all of it is seen.
    pub fn new(evidence: &Evidence, layout: &Layout, vertices: &[VertexRow], max_steps: usize) -> Self {
        let orders = method_orders(evidence);
        let order = |test: usize| orders[test].as_slice();
        let distinct: Vec<&[u32]> =
            layout.tests.clone().map(order).unique().sorted_by_key(|&order| (Reverse(order.len()), order)).collect();
        let mut steps = vec![Vec::new(); max_steps];
        for methods in &distinct {
            let length = methods.len().clamp(1, max_steps);
            for (step, rows) in steps[max_steps - length..].iter_mut().enumerate() {
                let run = &methods[step * methods.len() / length..(step + 1) * methods.len() / length];
                let mut row = [0.0; WIDTH];
                for &method in run {
                    row.iter_mut()
                        .zip(&vertices[layout.method(method as usize)])
                        .for_each(|(sum, x)| *sum += x / run.len() as f32);
                }
                row[WIDTH - 1] = (run.len() as f32).ln_1p();
                rows.push(row);
            }
        }
        steps.retain(|rows| !rows.is_empty());
        let positions: HashMap<&[u32], usize> = distinct.into_iter().zip(0..).collect();
        Self { steps, of_test: layout.tests.clone().map(|test| positions[order(test)]).collect() }
    }
}

/// Imported coverage has no order. There a test's rarest methods, which say the most about it, come last.
fn method_orders(evidence: &Evidence) -> Vec<Vec<u32>> {
    let mut orders = vec![Vec::new(); evidence.tests];
    let Some(coverage) = &evidence.coverage else { return orders };
    if coverage.traces.iter().any(|trace| !trace.method_order.is_empty()) {
        let methods = |entries: &Vec<u32>| entries.iter().map(|&entry| evidence.program.method_of(entry)).collect();
        return coverage.traces.iter().map(|trace| methods(&trace.method_order)).collect();
    }
    for (method, tests) in (0..).zip(&coverage.entered_by).sorted_by_key(|(_, tests)| Reverse(tests.len())) {
        tests.iter().for_each(|&test| orders[test as usize].push(method));
    }
    orders
}
