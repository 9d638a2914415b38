//! The first rows and columns of a matrix. burn's slice passes over its gradient three times.

use burn::tensor::Tensor;

use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::{operation, portable};

pub fn corner(whole: Tensor<2>, rows: usize, width: usize) -> Tensor<2> {
    if portable::is_needed() {
        return whole.slice([0..rows, 0..width]);
    }
    operation::unary(TopLeftBlock { rows, width }, whole)
}

pub fn first_rows(whole: Tensor<2>, rows: usize) -> Tensor<2> {
    let width = whole.dims()[1];
    corner(whole, rows, width)
}

#[derive(Debug)]
struct TopLeftBlock {
    rows: usize,
    width: usize,
}

impl Kernel<1> for TopLeftBlock {
    fn forward(&self, [whole]: [View; 1]) -> (Matrix, Vec<f32>) {
        (resized(whole, self.rows, self.width), Vec::new())
    }

    fn backward(&self, BackwardInputs { inputs: [whole], gradient, .. }: BackwardInputs<1>) -> [Matrix; 1] {
        [resized(gradient, whole.rows(), whole.width)]
    }
}

/// Cut, or filled up with zeros.
fn resized(from: View, rows: usize, width: usize) -> Matrix {
    let (mut to, shared) = (Matrix::with_capacity(rows, width), rows.min(from.rows()));
    if width == from.width {
        to.values.extend_from_slice(&from.values[..shared * width]);
    } else {
        for row in 0..shared {
            to.values.extend_from_slice(&from.row(row)[..width.min(from.width)]);
            to.values.resize((row + 1) * width, 0.0);
        }
    }
    to.values.resize(rows * width, 0.0);
    to
}
