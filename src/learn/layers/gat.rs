//! Graph attention (Veličković and others) with four heads. An edge's relation and weight enter its score.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::Tensor;

use crate::graph::packed::{RELATIONS, Sparse};
use crate::learn::kernels::{self, Activation, HEADS};
use crate::learn::tensors;
use crate::support::seed::Rng;

#[derive(Module, Debug)]
pub struct Gat {
    pub(super) message: Param<Tensor<2>>,
    pub(super) edge: Param<Tensor<2>>,
    /// A column each for the sender, the receiver and the edge.
    pub(super) attention: Param<Tensor<2>>,
    pub(super) bias: Param<Tensor<2>>,
}

impl Gat {
    pub fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        Self {
            message: tensors::weights(inputs, outputs, rng),
            edge: tensors::weights(RELATIONS, outputs, rng),
            attention: tensors::weights(outputs, 3, rng),
            bias: tensors::parameter(vec![0.0; outputs], [1, outputs]),
        }
    }

    pub fn prepare(neighbours: &Sparse) -> Sparse {
        neighbours.with_loops()
    }

    pub fn forward(&self, graph: &Arc<Sparse>, rows: usize, features: Tensor<2>, activation: Activation) -> Tensor<2> {
        let width = self.bias.val().dims()[1];
        let in_head =
            (0..width).flat_map(|channel| (0..HEADS).map(move |head| f32::from(channel / (width / HEADS) == head)));
        let in_head = tensors::constant(in_head.collect(), HEADS);
        let [sender, receiver, edge] = [0, 1, 2].map(|role| self.attention.val().narrow(1, role, 1) * in_head.clone());
        let product = |left, right| kernels::affine(left, right, None, None, Activation::None);
        let messages = product(features, self.message.val());
        let scores = product(messages.clone(), Tensor::cat(vec![sender, receiver], 1));
        kernels::attend(graph, rows, [messages, scores, self.edge.val().matmul(edge), self.bias.val()], activation)
    }
}
