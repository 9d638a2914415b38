//! The pointwise half of an LSTM step.

use burn::tensor::Tensor;

use super::exponential;
use super::operation::{self, Kernel, Matrix, View};

/// Each row's hidden values followed by its cell, from the gates (input, forget, candidate, output)
/// as the sum of two parts and from the state before. Rows beyond that state's begin from zero.
pub fn lstm_cell(from_input: Tensor<2>, from_hidden: Tensor<2>, before: Tensor<2>) -> Tensor<2> {
    operation::ternary(Cell, [from_input, from_hidden, before])
}

#[derive(Debug)]
struct Cell;

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exponential(-x))
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    2.0 * sigmoid(2.0 * x) - 1.0
}

impl Kernel<3> for Cell {
    fn forward(&self, [from_input, from_hidden, before]: [View; 3]) -> (Matrix, Vec<f32>) {
        let (size, rows) = (from_input.width / 4, from_input.rows());
        let (mut state, zeros) = (Matrix::zeros(rows, 2 * size), vec![0.0; size]);
        // By row: the four open gates, and the cell's tanh.
        let mut saved = vec![0.0; rows * 5 * size];
        for (row, saved) in saved.chunks_exact_mut(5 * size).enumerate() {
            let (gates, squashed) = saved.split_at_mut(4 * size);
            gates.copy_from_slice(from_input.row(row));
            let mut cell_before = &zeros[..];
            if row < before.rows() {
                super::add_scaled(gates, 1.0, from_hidden.row(row));
                cell_before = &before.row(row)[size..];
            }
            gates[..2 * size].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
            gates[2 * size..3 * size].iter_mut().for_each(|gate| *gate = tanh(*gate));
            gates[3 * size..].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
            let [input, forget, candidate, output] = std::array::from_fn(|gate| &gates[gate * size..][..size]);
            let (hidden, cell) = state.row(row).split_at_mut(size);
            for unit in 0..size {
                cell[unit] = forget[unit] * cell_before[unit] + input[unit] * candidate[unit];
                squashed[unit] = tanh(cell[unit]);
                hidden[unit] = output[unit] * squashed[unit];
            }
        }
        (state, saved)
    }

    fn backward(&self, [from_input, from_hidden, before]: [View; 3], saved: &[f32], gradient: View) -> [Matrix; 3] {
        let size = from_input.width / 4;
        let [mut of_input, mut of_hidden, mut of_before] = [from_input, from_hidden, before].map(View::zeros_like);
        let (zeros, mut carried) = (vec![0.0; size], vec![0.0; size]);
        for (row, saved) in saved.chunks_exact(5 * size).enumerate() {
            let [input, forget, candidate, output, squashed] =
                std::array::from_fn(|part| &saved[part * size..][..size]);
            let cell_before = if row < before.rows() { &before.row(row)[size..] } else { &zeros };
            let ((from_above, from_later), gates) = (gradient.row(row).split_at(size), of_input.row(row));
            for unit in 0..size {
                let of_cell = from_later[unit] + from_above[unit] * output[unit] * (1.0 - squashed[unit].powi(2));
                gates[unit] = of_cell * candidate[unit] * input[unit] * (1.0 - input[unit]);
                gates[size + unit] = of_cell * cell_before[unit] * forget[unit] * (1.0 - forget[unit]);
                gates[2 * size + unit] = of_cell * input[unit] * (1.0 - candidate[unit].powi(2));
                gates[3 * size + unit] = from_above[unit] * squashed[unit] * output[unit] * (1.0 - output[unit]);
                carried[unit] = of_cell * forget[unit];
            }
            if row < before.rows() {
                of_hidden.row(row).copy_from_slice(gates);
                of_before.row(row)[size..].copy_from_slice(&carried);
            }
        }
        [of_input, of_hidden, of_before]
    }
}
