//! Graph convolution (Kipf and Welling), with edge weights.

use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;

use crate::graph::packed::Sparse;
use crate::learn::kernels::{self, Activation, Dense};
use crate::learn::tensors;
use crate::support::seed::Rng;

#[derive(Module, Debug)]
pub struct Gcn {
    pub(super) linear: Linear,
}

impl Gcn {
    pub fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        Self { linear: tensors::linear(inputs, outputs, rng) }
    }

    pub fn prepare(neighbours: &Sparse) -> Sparse {
        neighbours.with_loops().degree_normalized()
    }

    pub fn forward(&self, graph: &Arc<Sparse>, rows: usize, features: Tensor<2>, activation: Activation) -> Tensor<2> {
        self.combine(kernels::multiply(graph, rows, features), activation)
    }

    pub fn combine(&self, gathered: Tensor<2>, activation: Activation) -> Tensor<2> {
        self.linear.apply_onto(None, gathered, activation)
    }
}
