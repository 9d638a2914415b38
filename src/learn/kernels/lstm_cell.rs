//! The pointwise half of an LSTM step.

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::vectors::{add_scaled, exponential, vectorized};
use super::{operation, portable};

/// Each row's hidden values followed by its cell, from the gates (input, forget, candidate, output)
/// as the sum of two parts and from the state before. Rows beyond that state's begin from zero.
pub fn lstm_cell(from_input: Tensor<2>, from_hidden: Tensor<2>, before: Tensor<2>) -> Tensor<2> {
    if portable::is_needed() {
        return portable::lstm_cell(from_input, from_hidden, before);
    }
    operation::ternary(LstmCell, [from_input, from_hidden, before])
}

#[derive(Debug)]
pub(super) struct LstmCell;

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exponential(-x))
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

impl Kernel<3> for LstmCell {
    fn forward(&self, inputs: [View; 3]) -> (Matrix, Vec<f32>) {
        let size = inputs[0].width / 4;
        vectorized!(size, |simd| step(simd, inputs, size))
    }

    fn backward(&self, BackwardInputs { inputs, saved, gradient, .. }: BackwardInputs<3>) -> [Matrix; 3] {
        let size = inputs[0].width / 4;
        vectorized!(size, |_| step_backward(inputs, saved, gradient, size))
    }
}

/// Eight units at a time, each read before any is written, so that the compiler need not prove the slices apart.
#[inline(always)]
fn fill(values: &mut [f32], value: impl Fn(usize, f32) -> f32) {
    let (chunks, rest) = values.as_chunks_mut::<8>();
    for (at, chunk) in chunks.iter_mut().enumerate() {
        let mut new = *chunk;
        for (lane, own) in new.iter_mut().enumerate() {
            *own = value(8 * at + lane, *own);
        }
        *chunk = new;
    }
    for (at, own) in rest.iter_mut().enumerate() {
        *own = value(8 * chunks.len() + at, *own);
    }
}

#[inline(always)]
fn step<S: Simd>(simd: S, [from_input, from_hidden, before]: [View; 3], size: usize) -> (Matrix, Vec<f32>) {
    let (from_input, from_hidden, before) = (from_input.at(4 * size), from_hidden.at(4 * size), before.at(2 * size));
    let (mut state, zeros, begun) = (Matrix::zeros(from_input.rows(), 2 * size), vec![0.0; size], before.rows());
    // By row: the four open gates, and the cell's tanh.
    let mut saved = vec![0.0; from_input.rows() * 5 * size];
    for (row, saved) in saved.chunks_exact_mut(5 * size).enumerate() {
        let (gates, cell_tanh) = saved.split_at_mut(4 * size);
        gates.copy_from_slice(from_input.row(row));
        let mut cell_before = &zeros[..size];
        if row < begun {
            add_scaled(simd, gates, 1.0, from_hidden.row(row));
            cell_before = &before.row(row)[size..];
        }
        fill(
            &mut gates[..2 * size],
            #[inline(always)]
            |_, gate| sigmoid(gate),
        );
        fill(
            &mut gates[2 * size..3 * size],
            #[inline(always)]
            |_, gate| tanh(gate),
        );
        fill(
            &mut gates[3 * size..],
            #[inline(always)]
            |_, gate| sigmoid(gate),
        );
        let part = |gate: usize| &gates[gate * size..][..size];
        let (input, forget, candidate, output) = (part(0), part(1), part(2), part(3));
        let (hidden, cell) = state.row(row).split_at_mut(size);
        fill(cell, |unit, _| forget[unit] * cell_before[unit] + input[unit] * candidate[unit]);
        fill(
            cell_tanh,
            #[inline(always)]
            |unit, _| tanh(cell[unit]),
        );
        fill(hidden, |unit, _| output[unit] * cell_tanh[unit]);
    }
    (state, saved)
}

#[inline(always)]
fn step_backward([from_input, _, before]: [View; 3], saved: &[f32], gradient: View, size: usize) -> [Matrix; 3] {
    let (before, gradient, begun) = (before.at(2 * size), gradient.at(2 * size), before.rows());
    let (mut input_gradient, mut hidden_gradient) =
        (from_input.at(4 * size).zeros_like(), Matrix::zeros(begun, 4 * size));
    let (mut before_gradient, zeros, mut cell_gradient) = (before.zeros_like(), vec![0.0; size], vec![0.0; size]);
    let cell_gradient = &mut cell_gradient[..size];
    for (row, saved) in saved.chunks_exact(5 * size).enumerate() {
        let part = |part: usize| &saved[part * size..][..size];
        let (input, forget, candidate, output, cell_tanh) = (part(0), part(1), part(2), part(3), part(4));
        let cell_before = if row < begun { &before.row(row)[size..] } else { &zeros[..size] };
        let ((from_above, from_later), gates) = (gradient.row(row).split_at(size), input_gradient.row(row));
        fill(cell_gradient, |at, _| from_later[at] + from_above[at] * output[at] * (1.0 - cell_tanh[at].powi(2)));
        fill(&mut gates[..size], |at, _| cell_gradient[at] * candidate[at] * input[at] * (1.0 - input[at]));
        fill(&mut gates[size..2 * size], |at, _| cell_gradient[at] * cell_before[at] * forget[at] * (1.0 - forget[at]));
        fill(&mut gates[2 * size..3 * size], |at, _| cell_gradient[at] * input[at] * (1.0 - candidate[at].powi(2)));
        fill(&mut gates[3 * size..], |at, _| from_above[at] * cell_tanh[at] * output[at] * (1.0 - output[at]));
        if row < begun {
            hidden_gradient.row(row).copy_from_slice(gates);
            fill(&mut before_gradient.row(row)[size..], |at, _| cell_gradient[at] * forget[at]);
        }
    }
    [input_gradient, hidden_gradient, before_gradient]
}
