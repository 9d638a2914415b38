//! A constant sparse matrix times a dense one.

use std::sync::Arc;

use burn::tensor::Tensor;

use super::add_scaled;
use super::operation::{self, Kernel, Matrix, View};
use crate::graph::packed::Sparse;

/// The first `rows` rows of the product.
pub fn multiply(matrix: &Arc<Sparse>, rows: usize, dense: Tensor<2>) -> Tensor<2> {
    operation::unary(Product { matrix: matrix.clone(), rows }, dense)
}

#[derive(Debug)]
struct Product {
    matrix: Arc<Sparse>,
    rows: usize,
}

impl Kernel<1> for Product {
    fn forward(&self, [dense]: [View; 1]) -> (Matrix, Vec<f32>) {
        let mut product = Matrix::zeros(self.rows, dense.width);
        for row in 0..self.rows {
            let sums = product.row(row);
            self.matrix
                .row(row)
                .iter()
                .for_each(|entry| add_scaled(sums, entry.value, dense.row(entry.column as usize)));
        }
        (product, Vec::new())
    }

    fn backward(&self, [dense]: [View; 1], _: &[f32], gradient: View) -> [Matrix; 1] {
        let mut of_dense = dense.zeros_like();
        for row in 0..self.rows {
            for entry in self.matrix.row(row) {
                add_scaled(of_dense.row(entry.column as usize), entry.value, gradient.row(row));
            }
        }
        [of_dense]
    }
}
