//! A constant sparse matrix times a dense one.

use std::sync::Arc;

use burn::tensor::Tensor;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::vectors::{Vector, add_scaled, vectorized};
use super::{operation, portable};
use crate::graph::packed::{Entry, Sparse};

/// The first `rows` rows of the product.
pub fn multiply(matrix: &Arc<Sparse>, rows: usize, dense: Tensor<2>) -> Tensor<2> {
    if portable::is_needed() {
        return portable::multiply(matrix, rows, dense);
    }
    operation::unary(Product { matrix: matrix.clone(), rows }, dense)
}

pub fn times(matrix: &Arc<Sparse>, dense: Tensor<2>) -> Tensor<2> {
    multiply(matrix, matrix.rows(), dense)
}

/// These rows of a tensor, in this order.
pub fn pick(rows: impl IntoIterator<Item = usize>, from: Tensor<2>) -> Tensor<2> {
    times(&Arc::new(Sparse::picking(rows)), from)
}

#[derive(Debug)]
pub(super) struct Product {
    pub matrix: Arc<Sparse>,
    pub rows: usize,
}

impl Kernel<1> for Product {
    fn forward(&self, [dense]: [View; 1]) -> (Matrix, Vec<f32>) {
        let width = dense.width;
        (vectorized!(width, |simd| self.gather(simd, dense.at(width))), Vec::new())
    }

    fn backward(&self, BackwardInputs { inputs: [dense], gradient, .. }: BackwardInputs<1>) -> [Matrix; 1] {
        let width = dense.width;
        [vectorized!(width, |simd| self.scatter(simd, dense.rows(), gradient.at(width)))]
    }
}

impl Product {
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, dense: View) -> Matrix {
        let mut product = Matrix::with_capacity(self.rows, dense.width);
        for row in 0..self.rows {
            let (entries, sums) = (self.matrix.row(row), &mut product.values);
            let at = strips::<S, 4>(simd, entries, dense, 0, sums);
            let at = strips::<S, 2>(simd, entries, dense, at, sums);
            for at in strips::<S, 1>(simd, entries, dense, at, sums)..dense.width {
                sums.push(entries.iter().fold(0.0, |sum, own| sum + own.value * dense.row(own.column as usize)[at]));
            }
        }
        product
    }

    #[inline(always)]
    fn scatter<S: Simd>(&self, simd: S, columns: usize, gradient: View) -> Matrix {
        let mut dense_gradient = Matrix::zeros(columns, gradient.width);
        for row in 0..self.rows {
            let incoming = gradient.row(row);
            for entry in self.matrix.row(row) {
                add_scaled(simd, dense_gradient.row(entry.column as usize), entry.value, incoming);
            }
        }
        dense_gradient
    }
}

/// Adds a row's sums from column `at` on, `N` vectors at a time, which stay in registers. Gives the first column left.
#[inline(always)]
fn strips<S: Simd, const N: usize>(simd: S, entries: &[Entry], dense: View, mut at: usize, to: &mut Vec<f32>) -> usize {
    while at + 8 * N <= dense.width {
        let mut sums = [f32x8::splat(simd, 0.0); N];
        for entry in entries {
            let values = &dense.row(entry.column as usize)[at..][..8 * N];
            for (part, sum) in sums.iter_mut().enumerate() {
                *sum += f32x8::load(simd, values, 8 * part) * entry.value;
            }
        }
        for sum in &sums {
            to.extend_from_slice(sum.as_array());
        }
        at += 8 * N;
    }
    at
}
