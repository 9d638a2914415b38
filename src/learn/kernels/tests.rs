//! Each kernel against the same operation in burn's own terms: outputs and all gradients.

use std::sync::Arc;

use burn::module::Param;
use burn::tensor::{Device, Tensor};
use itertools::{Itertools, iproduct};
use rand::RngExt;

use super::{Activation, HEADS, affine, attend, corner, lstm_cell, multiply};
use crate::graph::packed::{Entry, RELATIONS, Sparse};
use crate::learn::{device, tensors};
use crate::support::seed;

const VERTICES: usize = 150;
const ACTIVATIONS: [Activation; 2] = [Activation::None, Activation::Relu];

/// The first vertex hears from more senders than two stages sum, and some from none.
fn graph() -> Sparse {
    let rng = &mut seed::stream(1, &[]);
    let mut entry = || Entry {
        column: rng.random_range(0..VERTICES as u32),
        value: rng.random_range(0.5..2.0),
        relation: rng.random_range(0..RELATIONS as u8),
    };
    Sparse::from_rows(
        (0..VERTICES).map(|row| (0..if row == 0 { 100 } else { row % 11 }).map(|_| entry()).collect_vec()),
    )
}

fn output_and_gradients<const N: usize>(
    shapes: [[usize; 2]; N],
    operation: &impl Fn([Tensor<2>; N]) -> Tensor<2>,
) -> Vec<Vec<f32>> {
    let rng = &mut seed::stream(2, &[]);
    let mut values = |count: usize| (0..count).map(|_| rng.random_range(-1.0..1.0)).collect_vec();
    let inputs = shapes.map(|shape| tensors::parameter(values(shape[0] * shape[1]), shape));
    let output = operation(inputs.each_ref().map(Param::val));
    let [rows, width] = output.dims();
    let mut upstream = values(rows * width);
    // A row with no part in the loss.
    upstream[width..2 * width].fill(0.0);
    let gradients = (output.clone() * tensors::constant(upstream, width)).sum().backward();
    let gradients = inputs.iter().filter_map(|input| input.val().grad(&gradients));
    [output].into_iter().chain(gradients).map(tensors::values).collect()
}

#[track_caller]
fn agree<const N: usize>(other: &Device, shapes: [[usize; 2]; N], operation: impl Fn([Tensor<2>; N]) -> Tensor<2>) {
    let ours = output_and_gradients(shapes, &operation);
    let theirs = device::on(other.clone(), || output_and_gradients(shapes, &operation));
    for (part, (ours, theirs)) in ours.iter().zip_eq(&theirs).enumerate() {
        assert!(ours.iter().any(|value| value.abs() > 0.01), "part {part} of {shapes:?} checks nothing");
        for (ours, theirs) in ours.iter().zip_eq(theirs) {
            assert!((ours - theirs).abs() < 1e-4 * (1.0 + theirs.abs()), "part {part} of {shapes:?}: {ours}, {theirs}");
        }
    }
}

fn all_agree_with(other: &Device) {
    let (plain, looped) = (Arc::new(graph()), Arc::new(graph().with_loops()));
    for width in [1, 16, 32, 59] {
        agree(other, [[VERTICES, width]], |[dense]| multiply(&plain, 100, dense));
    }
    for (width, activation) in iproduct!([4, 16, 32, 84], ACTIVATIONS) {
        let shapes = [[VERTICES, width], [VERTICES, 2 * HEADS], [RELATIONS, HEADS], [1, width]];
        agree(other, shapes, |inputs| attend(&looped, 100, inputs, activation));
    }
    for ([rows, inputs, outputs], activation) in iproduct!([[96, 6, 3], [601, 26, 32], [1100, 70, 24]], ACTIVATIONS) {
        let shapes = [[rows, inputs], [inputs, outputs], [1, outputs], [rows, outputs]];
        agree(other, shapes, |[x, w, bias, addend]| affine(x, w, Some(bias.flatten(0, 1)), Some(addend), activation));
        agree(other, [shapes[0], shapes[1]], |[input, weights]| affine(input, weights, None, None, activation));
    }
    for width in [3, 5] {
        agree(other, [[9, 5]], |[whole]| corner(whole, 4, width));
    }
    for size in [5, 16] {
        agree(other, [[9, 4 * size], [6, 4 * size], [6, 2 * size]], |[a, b, before]| lstm_cell(a, b, before));
    }
}

#[test]
fn the_kernels_agree_with_stock_operations() {
    all_agree_with(&Device::flex());
}

#[cfg(feature = "wgpu")]
#[test]
#[ignore = "needs a GPU, or a software Vulkan driver"]
fn the_kernels_agree_with_a_gpu() {
    all_agree_with(&Device::wgpu(Default::default()));
}
