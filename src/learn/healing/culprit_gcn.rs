//! A two-layer GCN over the graph of tests, trained to pick out a failure's culprit.

use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::optim::GradientsParams;
use burn::tensor::Tensor;
use itertools::Itertools;
use rand::seq::IndexedRandom;

use crate::graph::packed::Sparse;
use crate::learn::kernels::Activation;
use crate::learn::layers::Gcn;
use crate::learn::schedule::adam;
use crate::learn::tensors::{constant, from_rows, linear, unbiased, values};
use crate::learn::{Weights, kernels, weights};
use crate::support::seed::{self, Rng};

pub const NODE_FEATURES: usize = 10;
pub const PAIR_FEATURES: usize = 16;
pub const EMBEDDING: usize = 64;
const HIDDEN: usize = 16;
const STEPS: usize = 400;
const BATCH: usize = 4;
const RATE: f64 = 0.01;
/// There are few training projects, so the embeddings are made to count for less than the pair's own features.
const GRAPH_WEIGHT: f32 = 0.03;

#[derive(Clone)]
pub struct CulpritGraph {
    nodes: Vec<[f32; NODE_FEATURES]>,
    neighbours: Arc<Sparse>,
}

/// A failed test, with the tests that may be to blame.
#[derive(Clone)]
pub struct CulpritQuery {
    pub test: usize,
    /// Each with the features of it and the failed test together.
    pub suspects: Vec<(usize, [f32; PAIR_FEATURES])>,
    /// Whether the culprit sought is a state setter. Otherwise it is a polluter.
    pub seeks_setter: bool,
}

pub struct CulpritExample {
    pub graph: CulpritGraph,
    pub query: CulpritQuery,
    /// By suspect. At least one is true.
    pub is_culprit: Vec<bool>,
}

#[derive(Module, Debug)]
pub struct CulpritGcn {
    first: Gcn,
    second: Gcn,
    joint: Linear,
    from_graph: Linear,
    from_pair: Linear,
}

pub struct NodeEmbeddings(Tensor<2>);

impl CulpritGraph {
    pub fn new(nodes: Vec<[f32; NODE_FEATURES]>, neighbours: &Sparse) -> Self {
        Self { nodes, neighbours: Arc::new(Gcn::prepare(neighbours)) }
    }
}

impl NodeEmbeddings {
    fn rows(&self, tests: impl IntoIterator<Item = usize>) -> Tensor<2> {
        kernels::pick(tests, self.0.clone())
    }

    pub fn of(&self, test: usize) -> Vec<f32> {
        values(self.rows([test]))
    }
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
}

impl CulpritGcn {
    fn new(rng: &mut Rng) -> Self {
        Self {
            first: Gcn::new(NODE_FEATURES, EMBEDDING, rng),
            second: Gcn::new(EMBEDDING, EMBEDDING, rng),
            joint: linear(2 * EMBEDDING, HIDDEN, rng),
            from_graph: unbiased(HIDDEN, 2, rng),
            from_pair: unbiased(PAIR_FEATURES, 2, rng),
        }
    }

    pub fn restore(weights: &Weights) -> Option<Self> {
        weights::restore(Self::new(&mut seed::stream(0, &[])), weights).map(|network| network.valid())
    }

    pub fn embed(&self, CulpritGraph { nodes, neighbours }: &CulpritGraph) -> NodeEmbeddings {
        let hidden = self.first.forward(neighbours, nodes.len(), from_rows(nodes), Activation::Relu);
        NodeEmbeddings(self.second.forward(neighbours, nodes.len(), hidden, Activation::None).tanh())
    }

    fn logits(
        &self,
        embeddings: &NodeEmbeddings,
        CulpritQuery { test, suspects, seeks_setter }: &CulpritQuery,
    ) -> Tensor<2> {
        let of_suspects = embeddings.rows(suspects.iter().map(|&(suspect, _)| suspect));
        let both =
            Tensor::cat(vec![of_suspects.clone() * embeddings.rows(suspects.iter().map(|_| *test)), of_suspects], 1);
        let from_pair =
            self.from_pair.forward(from_rows(&suspects.iter().map(|&(_, features)| features).collect_vec()));
        let by_role = from_pair + self.from_graph.forward(self.joint.forward(both).tanh()) * GRAPH_WEIGHT;
        by_role.matmul(constant(vec![f32::from(!seeks_setter), f32::from(*seeks_setter)], 1))
    }

    /// By suspect: the probability that it is the culprit. They add up to 1.
    pub fn chances(&self, embeddings: &NodeEmbeddings, query: &CulpritQuery) -> Vec<f32> {
        if query.suspects.is_empty() { Vec::new() } else { softmax(&values(self.logits(embeddings, query))) }
    }

    /// Maximizes the total probability of each example's culprits. All projects are drawn equally often.
    pub fn train(projects: &[Vec<CulpritExample>], rng: &mut Rng) -> Weights {
        let (mut network, mut optimizer) = (Self::new(rng), adam());
        let projects = projects.iter().filter(|examples| !examples.is_empty()).collect_vec();
        for _ in 0..STEPS {
            let losses = (0..BATCH).filter_map(|_| Some(network.surrogate_loss(projects.choose(rng)?.choose(rng)?)));
            let Some(loss) = losses.reduce(|a, b| a + b) else { break };
            let gradients = GradientsParams::from_grads(loss.backward(), &network);
            network = optimizer.step(RATE, network, gradients);
        }
        weights::of(&network)
    }

    /// A number whose gradient is that of the example's loss.
    fn surrogate_loss(&self, example: &CulpritExample) -> Tensor<1> {
        let logits = self.logits(&self.embed(&example.graph), &example.query);
        let logit_values = values(logits.clone());
        let culprits = logit_values
            .iter()
            .zip(&example.is_culprit)
            .map(|(&logit, &is_culprit)| if is_culprit { logit } else { f32::MIN });
        let gradient = softmax(&logit_values)
            .into_iter()
            .zip(softmax(&culprits.collect_vec()))
            .map(|(all, culprits)| all - culprits);
        (logits * constant(gradient.collect(), 1)).sum()
    }
}
