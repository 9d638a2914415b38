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

pub const NODE: usize = 10;
pub const PAIR: usize = 16;
pub const EMBEDDING: usize = 64;
const HIDDEN: usize = 16;
const STEPS: usize = 400;
const BATCH: usize = 4;
const RATE: f64 = 0.01;
/// Few projects teach it, so the embeddings count for less than the pair's own features.
const DAMPING: f32 = 0.03;

#[derive(Clone)]
pub struct Map {
    nodes: Vec<[f32; NODE]>,
    neighbours: Arc<Sparse>,
}

/// A failed test, with the tests that may be to blame.
#[derive(Clone)]
pub struct Question {
    pub test: usize,
    pub suspects: Vec<(usize, [f32; PAIR])>,
    /// Otherwise it asks for a polluter.
    pub is_of_setter: bool,
}

pub struct Lesson {
    pub map: Map,
    pub question: Question,
    /// By suspect. At least one is.
    pub is_culprit: Vec<bool>,
}

#[derive(Module, Debug)]
pub struct Mapper {
    first: Gcn,
    second: Gcn,
    joint: Linear,
    from_graph: Linear,
    from_pair: Linear,
}

pub struct Embeddings(Tensor<2>);

impl Map {
    pub fn new(nodes: Vec<[f32; NODE]>, neighbours: &Sparse) -> Self {
        Self { nodes, neighbours: Arc::new(Gcn::prepare(neighbours)) }
    }
}

impl Embeddings {
    fn rows(&self, tests: impl IntoIterator<Item = usize>) -> Tensor<2> {
        kernels::pick(tests, self.0.clone())
    }

    pub fn of(&self, test: usize) -> Vec<f32> {
        values(self.rows([test]))
    }
}

fn shares(logits: &[f32]) -> Vec<f32> {
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
    logits.iter().map(|logit| (logit - top).exp() / total).collect()
}

impl Mapper {
    fn new(rng: &mut Rng) -> Self {
        Self {
            first: Gcn::new(NODE, EMBEDDING, rng),
            second: Gcn::new(EMBEDDING, EMBEDDING, rng),
            joint: linear(2 * EMBEDDING, HIDDEN, rng),
            from_graph: unbiased(HIDDEN, 2, rng),
            from_pair: unbiased(PAIR, 2, rng),
        }
    }

    pub fn restore(weights: &Weights) -> Option<Self> {
        weights::restore(Self::new(&mut seed::stream(0, &[])), weights).map(|own| own.valid())
    }

    pub fn embed(&self, Map { nodes, neighbours }: &Map) -> Embeddings {
        let hidden = self.first.forward(neighbours, nodes.len(), from_rows(nodes), Activation::Relu);
        Embeddings(self.second.forward(neighbours, nodes.len(), hidden, Activation::None).tanh())
    }

    fn logits(&self, embeddings: &Embeddings, Question { test, suspects, is_of_setter }: &Question) -> Tensor<2> {
        let theirs = embeddings.rows(suspects.iter().map(|own| own.0));
        let both = Tensor::cat(vec![theirs.clone() * embeddings.rows(suspects.iter().map(|_| *test)), theirs], 1);
        let own = self.from_pair.forward(from_rows(&suspects.iter().map(|own| own.1).collect_vec()));
        let all = own + self.from_graph.forward(self.joint.forward(both).tanh()) * DAMPING;
        all.matmul(constant(vec![f32::from(!is_of_setter), f32::from(*is_of_setter)], 1))
    }

    /// By suspect; they add up to 1.
    pub fn chances(&self, embeddings: &Embeddings, question: &Question) -> Vec<f32> {
        if question.suspects.is_empty() { Vec::new() } else { shares(&values(self.logits(embeddings, question))) }
    }

    /// It raises the chance that the suspect drawn is a culprit. Each project is drawn as often as another.
    pub fn train(projects: &[Vec<Lesson>], rng: &mut Rng) -> Weights {
        let (mut mapper, mut optimizer) = (Self::new(rng), adam());
        let projects = projects.iter().filter(|lessons| !lessons.is_empty()).collect_vec();
        for _ in 0..STEPS {
            let pulls = (0..BATCH).filter_map(|_| Some(mapper.pull(projects.choose(rng)?.choose(rng)?)));
            let Some(pull) = pulls.reduce(|a, b| a + b) else { break };
            let gradients = GradientsParams::from_grads(pull.backward(), &mapper);
            mapper = optimizer.step(RATE, mapper, gradients);
        }
        weights::of(&mapper)
    }

    /// A number whose gradient is that of the lesson's loss.
    fn pull(&self, lesson: &Lesson) -> Tensor<1> {
        let logits = self.logits(&self.embed(&lesson.map), &lesson.question);
        let plain = values(logits.clone());
        let guilty = plain.iter().zip(&lesson.is_culprit).map(|(&logit, &is)| if is { logit } else { f32::MIN });
        let slopes = shares(&plain).into_iter().zip(shares(&guilty.collect_vec())).map(|(all, guilty)| all - guilty);
        (logits * constant(slopes.collect(), 1)).sum()
    }
}
