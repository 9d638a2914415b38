//! GraphSAGE (Hamilton, Ying and Leskovec) with the mean aggregator, which has no edge weights.

use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;

use crate::graph::packed::Sparse;
use crate::learn::kernels::{self, Activation, Dense};
use crate::learn::tensors;
use crate::support::seed::Rng;

#[derive(Module, Debug)]
pub struct Sage {
    pub(super) neighbours: Linear,
    pub(super) own: Linear,
}

impl Sage {
    pub fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        Self { neighbours: tensors::linear(inputs, outputs, rng), own: tensors::unbiased(inputs, outputs, rng) }
    }

    pub fn prepare(neighbours: &Sparse) -> Sparse {
        neighbours.averaging()
    }

    pub fn forward(&self, graph: &Arc<Sparse>, rows: usize, features: Tensor<2>, activation: Activation) -> Tensor<2> {
        self.combine(kernels::first_rows(features.clone(), rows), kernels::multiply(graph, rows, features), activation)
    }

    pub fn combine(&self, own: Tensor<2>, gathered: Tensor<2>, activation: Activation) -> Tensor<2> {
        self.neighbours.apply_onto(Some(self.own.apply(own)), gathered, activation)
    }
}
