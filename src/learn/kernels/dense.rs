//! A dense layer with its bias and activation, in one pass over a tall, thin matrix.
//!
//! It adds in the order that burn's product does, so both give the same bits.

use std::ops::Range;

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::Tensor;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::matrix::{BackwardInputs, Kernel, Matrix, View};
use super::vectors::{Activation, Vector, add_scaled, vectorized};
use super::{operation, portable};
use crate::learn::tensors;

/// Rows of a tile. With two vectors each, its sums fill twelve of sixteen registers.
const TILE: usize = 6;
/// Smaller products are left to burn, which has other ways for them.
const FEWEST_ROWS: usize = 96;
const FEWEST_OUTPUTS: usize = 3;
/// The most products that one sum takes at once.
const BLOCK: usize = 512;
/// Rows that fit the nearest cache with their gradients.
const CACHED_ROWS: usize = 72;

/// In place of `Linear::forward`.
pub trait Dense {
    fn apply_onto(&self, addend: Option<Tensor<2>>, input: Tensor<2>, activation: Activation) -> Tensor<2>;

    fn apply(&self, input: Tensor<2>) -> Tensor<2> {
        self.apply_onto(None, input, Activation::None)
    }

    fn rectify(&self, input: Tensor<2>) -> Tensor<2> {
        self.apply_onto(None, input, Activation::Relu)
    }
}

impl Dense for Linear {
    fn apply_onto(&self, addend: Option<Tensor<2>>, input: Tensor<2>, activation: Activation) -> Tensor<2> {
        affine(input, self.weight.val(), self.bias.as_ref().map(Param::val), addend, activation)
    }
}

/// The activation of `input × weights + bias + addend`.
pub fn affine(
    input: Tensor<2>,
    weights: Tensor<2>,
    bias: Option<Tensor<1>>,
    addend: Option<Tensor<2>>,
    activation: Activation,
) -> Tensor<2> {
    let (rows, [inputs, outputs]) = (input.dims()[0], weights.dims());
    let is_tall_and_thin =
        rows >= FEWEST_ROWS && (TILE..=BLOCK).contains(&inputs) && (FEWEST_OUTPUTS..=BLOCK).contains(&outputs);
    if portable::is_needed() || !is_tall_and_thin {
        return portable::affine(input, weights, bias, addend, activation);
    }
    let nothing = || tensors::constant(Vec::new(), outputs).into_dispatch();
    let bias = bias.map_or_else(nothing, Tensor::into_dispatch);
    let addend = addend.map_or_else(nothing, Tensor::into_dispatch);
    operation::quaternary(Affine(activation), [input.into_dispatch(), weights.into_dispatch(), bias, addend])
}

#[derive(Debug)]
pub(super) struct Affine(pub Activation);

impl Kernel<4> for Affine {
    fn forward(&self, inputs: [View; 4]) -> (Matrix, Vec<f32>) {
        let width = inputs[1].width;
        (vectorized!(width, |simd| self.layer(simd, inputs, width)), Vec::new())
    }

    fn backward(&self, backward: BackwardInputs<4>) -> [Matrix; 4] {
        let width = backward.gradient.width;
        vectorized!(width, |simd| self.layer_backward(simd, backward, width))
    }
}

impl Affine {
    #[inline(always)]
    fn layer<S: Simd>(&self, simd: S, [input, weights, bias, addend]: [View; 4], width: usize) -> Matrix {
        let weights = padded(input.width, width, |row, column| weights.row(row)[column]);
        let mut output = Matrix::with_capacity(input.rows(), width);
        product(
            simd,
            input,
            weights.view(),
            #[inline(always)]
            |row, sums| {
                let sums = &mut sums[..width];
                if !bias.values.is_empty() {
                    add_scaled(simd, sums, 1.0, bias.values);
                }
                if !addend.values.is_empty() {
                    add_scaled(simd, sums, 1.0, addend.at(width).row(row));
                }
                self.0.apply(simd, sums);
                output.values.extend_from_slice(sums);
            },
        );
        output
    }

    #[inline(always)]
    fn layer_backward<S: Simd>(&self, simd: S, backward: BackwardInputs<4>, width: usize) -> [Matrix; 4] {
        let BackwardInputs {
            inputs: [input, weights, ..], wanted: [input_learns, _, bias_learns, addend_learns], ..
        } = backward;
        let (rows, output, gradient) = (input.rows(), backward.output.at(width), backward.gradient.at(width));
        let transposed = padded(width, input.width, |row, column| weights.row(column)[row]);
        let mut input_gradient = Matrix::with_capacity(rows * usize::from(input_learns), input.width);
        let mut addend_gradient = Matrix::with_capacity(rows * usize::from(addend_learns), width);
        let (mut weights_gradient, mut bias_gradient) = (weights.at(width).zeros_like(), Matrix::zeros(1, width));
        // As burn cuts them.
        let block = if input.width.max(width) <= 64 { BLOCK.min(rows) } else { rows.div_ceil(rows.div_ceil(BLOCK)) };
        let mut deltas = Matrix::zeros(CACHED_ROWS, width.next_multiple_of(8));
        // The last tile overlaps the one before.
        let first_of = |tile: usize| (TILE * tile).min(input.width - TILE);
        let mut tiles_gradient = vec![Matrix::zeros(TILE, deltas.width); input.width.div_ceil(TILE)];
        for block in chunks(0..rows, block) {
            for cached in chunks(block, CACHED_ROWS) {
                for (at, row) in cached.clone().enumerate() {
                    let own = &mut deltas.row(at)[..width];
                    self.0.backward(simd, output.row(row), gradient.row(row), own);
                    if bias_learns {
                        add_scaled(simd, bias_gradient.row(0), 1.0, own);
                    }
                    if addend_learns {
                        addend_gradient.values.extend_from_slice(own);
                    }
                }
                let deltas = View { values: &deltas.values[..cached.len() * deltas.width], width: deltas.width };
                for (tile, sums) in tiles_gradient.iter_mut().enumerate() {
                    let left = &input.values[cached.start * input.width + first_of(tile)..];
                    tiles::<S, true>(
                        simd,
                        #[inline(always)]
                        |step, at| left[step * input.width..][..TILE][at],
                        deltas,
                        sums,
                    );
                }
                if input_learns {
                    product(
                        simd,
                        deltas,
                        transposed.view(),
                        #[inline(always)]
                        |_, sums| input_gradient.values.extend_from_slice(&sums[..input.width]),
                    );
                }
            }
            for row in 0..input.width {
                add_scaled(
                    simd,
                    weights_gradient.row(row),
                    1.0,
                    tiles_gradient[row / TILE].row(row - first_of(row / TILE)),
                );
            }
            tiles_gradient.iter_mut().for_each(|sums| sums.values.fill(0.0));
        }
        [input_gradient, weights_gradient, bias_gradient, addend_gradient]
    }
}

fn chunks(rows: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(most).map(move |start| start..rows.end.min(start + most))
}

/// With zeros that make each row whole vectors.
#[inline(always)]
fn padded(rows: usize, width: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    let mut matrix = Matrix::zeros(rows, width.next_multiple_of(8));
    for row in 0..rows {
        matrix.row(row)[..width].iter_mut().enumerate().for_each(|(column, own)| *own = value(row, column));
    }
    matrix
}

/// Hands over each row of `left × right`, with its number. `right` is padded, and `left` may be.
#[inline(always)]
fn product<S: Simd>(simd: S, left: View, right: View, mut take: impl FnMut(usize, &mut [f32])) {
    let (rows, depth, mut sums) = (left.rows(), right.rows(), Matrix::zeros(TILE, right.width));
    for start in (0..rows).step_by(TILE) {
        let mut lefts = [&left.values[..0]; TILE];
        for (at, own) in lefts.iter_mut().enumerate() {
            *own = &left.row((start + at).min(rows - 1))[..depth];
        }
        tiles::<S, false>(
            simd,
            #[inline(always)]
            |step, at| lefts[at][step],
            right,
            &mut sums,
        );
        for at in 0..TILE.min(rows - start) {
            take(start + at, sums.row(at));
        }
    }
}

/// For each factor of a step, the sum over the steps of it times that step's row of `right`. It `ADDS` to the
/// sums so far, or replaces them.
#[inline(always)]
fn tiles<S: Simd, const ADDS: bool>(
    simd: S,
    factor: impl Fn(usize, usize) -> f32 + Copy,
    right: View,
    sums: &mut Matrix,
) {
    for at in (0..right.width).step_by(16) {
        if at + 16 <= right.width {
            tile::<S, ADDS, 2>(simd, factor, right, at, sums);
        } else {
            tile::<S, ADDS, 1>(simd, factor, right, at, sums);
        }
    }
}

#[inline(always)]
fn tile<S: Simd, const ADDS: bool, const N: usize>(
    simd: S,
    factor: impl Fn(usize, usize) -> f32,
    right: View,
    at: usize,
    into: &mut Matrix,
) {
    let mut sums = [[f32x8::splat(simd, 0.0); N]; TILE];
    if ADDS {
        for (place, sums) in sums.iter_mut().enumerate() {
            for (part, sum) in sums.iter_mut().enumerate() {
                *sum = f32x8::load(simd, into.row(place), at + 8 * part);
            }
        }
    }
    for (step, row) in right.values.chunks_exact(right.width).enumerate() {
        let row = &row[at..][..8 * N];
        for (place, sums) in sums.iter_mut().enumerate() {
            let factor = factor(step, place);
            for (part, sum) in sums.iter_mut().enumerate() {
                *sum = f32x8::load(simd, row, 8 * part).mul_add(factor, *sum);
            }
        }
    }
    for (place, sums) in sums.iter().enumerate() {
        for (part, sum) in sums.iter().enumerate() {
            sum.store(into.row(place), at + 8 * part);
        }
    }
}
