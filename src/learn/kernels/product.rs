//! A constant sparse matrix times a dense one.

use std::sync::Arc;

use burn::tensor::Tensor;

use super::operation::{self, Kernel, Matrix, View};
use super::{add_scaled, vectorized};
use crate::graph::packed::Sparse;

/// The first `rows` rows of the product.
pub fn multiply(matrix: &Arc<Sparse>, rows: usize, dense: Tensor<2>) -> Tensor<2> {
    operation::unary(Product { matrix: matrix.clone(), rows }, dense)
}

/// These rows of a tensor, in this order.
pub fn pick(rows: impl IntoIterator<Item = usize>, from: Tensor<2>) -> Tensor<2> {
    let picking = Arc::new(Sparse::picking(rows));
    multiply(&picking, picking.rows(), from)
}

#[derive(Debug)]
struct Product {
    matrix: Arc<Sparse>,
    rows: usize,
}

impl Kernel<1> for Product {
    fn forward(&self, [dense]: [View; 1]) -> (Matrix, Vec<f32>) {
        (
            vectorized(
                dense.width,
                #[inline(always)]
                |width| self.gather(dense.at(width)),
            ),
            Vec::new(),
        )
    }

    fn backward(&self, [dense]: [View; 1], _: &[f32], gradient: View) -> [Matrix; 1] {
        [vectorized(
            dense.width,
            #[inline(always)]
            |width| self.scatter(dense.rows(), gradient.at(width)),
        )]
    }
}

impl Product {
    #[inline(always)]
    fn gather(&self, dense: View) -> Matrix {
        let mut product = Matrix::zeros(self.rows, dense.width);
        for row in 0..self.rows {
            let sums = product.row(row);
            for entry in self.matrix.row(row) {
                add_scaled(sums, entry.value, dense.row(entry.column as usize));
            }
        }
        product
    }

    #[inline(always)]
    fn scatter(&self, columns: usize, gradient: View) -> Matrix {
        let mut of_dense = Matrix::zeros(columns, gradient.width);
        for row in 0..self.rows {
            let incoming = gradient.row(row);
            for entry in self.matrix.row(row) {
                add_scaled(of_dense.row(entry.column as usize), entry.value, incoming);
            }
        }
        of_dense
    }
}
