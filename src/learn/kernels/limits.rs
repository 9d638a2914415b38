//! Times each kernel alone, beside the least time that the processor's arithmetic or memory allows.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use itertools::Itertools;
use serde_json::{Value, json};

use super::attention::Attention;
use super::dense::Affine;
use super::lstm_cell::LstmCell;
use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::product::Product;
use super::vectors::{Activation, vectorized};
use crate::graph::packed::{Entry, RELATIONS, Sparse};

const WIDTH: usize = 32;
const REPEATS: usize = 30;
/// Operations of `exponential`.
const EXPONENTIAL: usize = 22;

/// For each kernel on this graph, and each way: its seconds, and those of its operations and of its bytes at best.
pub fn measure(graph: &Arc<Sparse>) -> Vec<Value> {
    let (rows, edges, activation) = (graph.rows(), graph.entries.len(), Activation::Relu);
    let (peak, tall) = (PeakRates::measured(rows * WIDTH), [rows, WIDTH]);
    let (product, attention) =
        (Product { matrix: graph.clone(), rows }, Attention { graph: graph.clone(), rows, activation });
    let (dense, aggregated, units) = (2 * rows * WIDTH * WIDTH, 2 * edges * WIDTH, rows * WIDTH);
    let (softmax, gates) = (4 * edges * (9 + EXPONENTIAL), units * (5 * (EXPONENTIAL + 3) + 12));
    [
        peak.of("dense layer", Affine(activation), [tall, [WIDTH; 2], [1, WIDTH], [0, WIDTH]], [dense, 2 * dense], 0),
        peak.of("sparse product", product, [tall], [aggregated; 2], edges),
        peak.of(
            "attention",
            attention,
            [tall, [rows, 8], [RELATIONS, 4], [1, WIDTH]],
            [aggregated + softmax, 2 * aggregated + 4 * edges * 12],
            edges,
        ),
        peak.of(
            "LSTM cell",
            LstmCell,
            [[rows, 4 * WIDTH], [rows, 4 * WIDTH], [rows, 2 * WIDTH]],
            [gates, 22 * units],
            0,
        ),
    ]
    .concat()
}

/// Its best rates in a second, on one thread.
struct PeakRates {
    operations: f64,
    bytes: f64,
}

impl PeakRates {
    /// Memory is read and written in arrays of a kernel's size, which a large cache may hold.
    fn measured(values: usize) -> Self {
        const ROUNDS: usize = 100_000;
        const CHAINS: usize = 12;
        let arithmetic = shortest_seconds(|| {
            vectorized!(|simd| {
                let (mut sums, half) = black_box(([f32x8::splat(simd, 1.0); CHAINS], f32x8::splat(simd, 0.5)));
                for _ in 0..ROUNDS {
                    for sum in &mut sums {
                        *sum = sum.mul_add(half, half);
                    }
                }
                black_box(sums);
            })
        });
        let (mut sums, addends) = (vec![1.0_f32; values], vec![1.0; values]);
        let memory = shortest_seconds(|| {
            vectorized!(|simd| super::vectors::add_scaled(simd, black_box(&mut sums), 1.0, black_box(&addends)))
        });
        Self { operations: (2 * 8 * CHAINS * ROUNDS) as f64 / arithmetic, bytes: (3 * 4 * values) as f64 / memory }
    }

    fn of<const N: usize>(
        &self,
        name: &str,
        kernel: impl Kernel<N>,
        shapes: [[usize; 2]; N],
        operations: [usize; 2],
        edges: usize,
    ) -> Vec<Value> {
        let matrices = shapes.map(|[rows, width]| filled(rows, width));
        let inputs = matrices.each_ref().map(Matrix::view);
        let (output, saved) = kernel.forward(inputs);
        let (wanted, gradient) = (inputs.map(|own| own.rows() > 0), filled(output.view().rows(), output.width));
        let backward =
            BackwardInputs { inputs, wanted, output: output.view(), saved: &saved, gradient: gradient.view() };
        let seconds = [shortest_seconds(|| kernel.forward(inputs)), shortest_seconds(|| kernel.backward(backward))];
        // Each way moves at least the inputs or their gradients, the output or its gradient, and the graph.
        let values =
            inputs.iter().chain([&backward.output]).map(|own: &View| own.values.len()).sum::<usize>() + saved.len();
        let bytes = 4 * values + edges * size_of::<Entry>();
        let row = |(way, seconds, operations): (&str, f64, usize)| {
            json!({
                "kernel": format!("{name}, {way}"), "seconds": seconds,
                "arithmetic": operations as f64 / self.operations, "memory": bytes as f64 / self.bytes,
                "operations_per_second": self.operations, "bytes_per_second": self.bytes,
            })
        };
        itertools::izip!(["forward", "backward"], seconds, operations).map(row).collect_vec()
    }
}

fn filled(rows: usize, width: usize) -> Matrix {
    Matrix { values: (0..rows * width).map(|at| (at as f32).sin()).collect(), width }
}

fn shortest_seconds<R>(mut work: impl FnMut() -> R) -> f64 {
    let once = |_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed().as_secs_f64()
    };
    (0..REPEATS).map(once).fold(f64::INFINITY, f64::min)
}
