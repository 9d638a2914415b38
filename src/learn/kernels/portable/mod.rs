//! The kernels in burn's stock operations, for a device that cannot run ours.

mod linear_map;

use std::sync::Arc;

use burn::tensor::activation::{leaky_relu, relu, sigmoid};
use burn::tensor::{Tensor, module};

use super::heads::NEGATIVE_SLOPE;
use super::{Activation, HEADS};
use crate::graph::packed::{Entry, Sparse};
use crate::learn::device;
use linear_map::{LinearMap, MapKey};

pub fn is_needed() -> bool {
    device::is_foreign()
}

fn activated(values: Tensor<2>, activation: Activation) -> Tensor<2> {
    if activation == Activation::Relu { relu(values) } else { values }
}

pub fn affine(
    input: Tensor<2>,
    weights: Tensor<2>,
    bias: Option<Tensor<1>>,
    addend: Option<Tensor<2>>,
    activation: Activation,
) -> Tensor<2> {
    activated(addend.into_iter().fold(module::linear(input, weights, bias), |sum, addend| sum + addend), activation)
}

pub fn multiply(matrix: &Arc<Sparse>, rows: usize, dense: Tensor<2>) -> Tensor<2> {
    let columns = dense.dims()[0];
    let first = || Sparse::from_rows((0..rows).map(|row| matrix.row(row).iter().copied()));
    LinearMap::cached(matrix, MapKey { name: "product", rows, columns }, first).of(dense)
}

pub fn attend(graph: &Arc<Sparse>, rows: usize, inputs: [Tensor<2>; 4], activation: Activation) -> Tensor<2> {
    let [messages, scores, relations, bias] = inputs;
    let [vertices, width] = messages.dims();
    // Each has a row for every edge.
    let of_edges = |name, columns, entry: fn(usize, &Entry) -> Entry| {
        let edges = (0..rows).flat_map(|row| graph.row(row).iter().map(move |own| [entry(row, own)]));
        LinearMap::cached(graph, MapKey { name, rows, columns }, || Sparse::from_rows(edges))
    };
    let senders = of_edges("senders", vertices, |_, own| Entry { value: 1.0, ..*own });
    let receivers = of_edges("receivers", rows, |row, _| Entry::plain(row, 1.0));
    let kinds = of_edges("kinds", relations.dims()[0], |_, own| Entry::plain(own.relation.into(), own.value));
    let (sent, received) = (scores.clone().narrow(1, 0, HEADS), scores.narrow(0, 0, rows).narrow(1, HEADS, HEADS));
    let scores = leaky_relu(senders.of(sent) + receivers.of(received) + kinds.of(relations), NEGATIVE_SLOPE.into());
    let by_row = receivers.transposed();
    let odds = (scores.clone() - receivers.of(by_row.highest(scores))).exp();
    let (edges, shares) = (odds.dims()[0], odds.clone() / receivers.of(by_row.of(odds)));
    let heard = senders.of(messages).reshape([edges, HEADS, width / HEADS]) * shares.unsqueeze_dim::<3>(2);
    activated(by_row.of(heard.reshape([edges, width])) + bias, activation)
}

pub fn lstm_cell(from_input: Tensor<2>, from_hidden: Tensor<2>, before: Tensor<2>) -> Tensor<2> {
    let (rows, size) = (from_input.dims()[0], before.dims()[1] / 2);
    let lengthened = |values: Tensor<2>| match values.dims() {
        [begun, width] if begun < rows => {
            Tensor::cat(vec![values.clone(), Tensor::zeros([rows - begun, width], &values.device())], 0)
        }
        _ => values.narrow(0, 0, rows),
    };
    let gates = from_input + lengthened(from_hidden);
    let [input, forget, candidate, output] = [0, 1, 2, 3].map(|gate| gates.clone().narrow(1, gate * size, size));
    let cell = sigmoid(forget) * lengthened(before).narrow(1, size, size) + sigmoid(input) * candidate.tanh();
    Tensor::cat(vec![sigmoid(output) * cell.clone().tanh(), cell], 1)
}
