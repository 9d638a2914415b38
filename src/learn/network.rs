//! An encoder with a head that gives log-odds of failing: for a test, or for a test and an edit.

use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use itertools::Itertools;

use super::encoder::{Architecture, Encoder, Encoding, Input};
use super::kernels::{Activation, Dense, times};
use super::{Weights, tensors, weights};
use crate::episode::{Diff, Edit, Evidence};
use crate::graph::packed::{Entry, Sparse};
use crate::graph::{Layout, features, pairs};
use crate::subject::TestIndex;
use crate::support::seed::{self, Rng};

/// The head's first layer is split by input, so that the tests' part is computed once per project.
#[derive(Module, Debug)]
pub struct Network {
    pub(super) encoder: Encoder,
    tests: Linear,
    edits: Linear,
    pairs: Linear,
    output: Linear,
}

/// An edit with some of the `near` tests that reach its methods.
pub struct Probe<'a> {
    pub edit: &'a Edit,
    pub tests: Vec<TestIndex>,
    pub near: usize,
}

/// Probes as constants: a row for each test of each probe.
pub struct Pairs {
    pub(super) tests: Arc<Sparse>,
    pub(super) edits: Arc<Sparse>,
    pub(super) blocks: Arc<Sparse>,
    pub(super) methods: Arc<Sparse>,
    pub(super) features: Tensor<2>,
}

impl Pairs {
    /// `None` when no probe has a test.
    pub fn new(evidence: &Evidence, layout: &Layout, probes: &[Probe]) -> Option<Self> {
        let memo = &pairs::Memo::default();
        let rows =
            probes.iter().flat_map(|probe| pairs::features(evidence, probe.edit, &probe.tests, probe.near, memo));
        let rows = Some(rows.collect_vec()).filter(|rows| !rows.is_empty())?;
        let mean_of = |vertices: &dyn Fn(&Edit) -> Vec<usize>| {
            let row = |probe: &Probe| vertices(probe.edit).into_iter().map(|vertex| Entry::plain(vertex, 1.0));
            Arc::new(Sparse::from_rows(probes.iter().map(row)).averaging())
        };
        Some(Self {
            tests: Arc::new(Sparse::picking(probes.iter().flat_map(|probe| &probe.tests).map(|&test| test as usize))),
            edits: Arc::new(Sparse::picking(
                probes.iter().enumerate().flat_map(|(at, probe)| vec![at; probe.tests.len()]),
            )),
            blocks: mean_of(&|edit| edit.nodes.iter().map(|&node| layout.vertex(node)).collect()),
            methods: mean_of(&|edit| {
                evidence.methods_of(&edit.nodes).into_iter().map(|at| layout.method(at)).collect()
            }),
            features: tensors::from_rows(&rows),
        })
    }
}

impl Network {
    pub fn new(architecture: Architecture, hidden: usize, rng: &mut Rng) -> Self {
        let encoder = Encoder::new(architecture, hidden, rng);
        Self {
            tests: tensors::linear(features::WIDTH + hidden, hidden, rng),
            edits: tensors::unbiased(2 * encoder.code_width(hidden), hidden, rng),
            pairs: tensors::unbiased(pairs::WIDTH, hidden, rng),
            output: tensors::linear(hidden, 1, rng),
            encoder,
        }
    }

    pub fn weights(&self) -> Weights {
        weights::of(self)
    }

    pub fn restore(architecture: Architecture, hidden: usize, saved: &Weights) -> Option<Self> {
        weights::restore(Self::new(architecture, hidden, &mut seed::stream(0, &[])).valid(), saved)
    }

    /// A column with a row for each pair or, without pairs, for each test.
    pub(super) fn logits(&self, input: &Input, pairs: Option<&Pairs>) -> Tensor<2> {
        let encoding = self.encoder.encode(input);
        self.head(&encoding, self.test_part(&encoding), pairs)
    }

    fn test_part(&self, encoding: &Encoding) -> Tensor<2> {
        self.tests.apply(Tensor::cat(vec![encoding.own_features.clone(), encoding.tests.clone()], 1))
    }

    fn head(&self, encoding: &Encoding, test_part: Tensor<2>, pairs: Option<&Pairs>) -> Tensor<2> {
        let Some(pairs) = pairs else { return self.output.apply(relu(test_part)) };
        let code = vec![times(&pairs.blocks, encoding.blocks.clone()), times(&pairs.methods, encoding.methods.clone())];
        let edit_part = times(&pairs.edits, self.edits.apply(Tensor::cat(code, 1)));
        let both = times(&pairs.tests, test_part) + edit_part;
        self.output.apply(self.pairs.apply_onto(Some(both), pairs.features.clone(), Activation::Relu))
    }

    pub fn embeddings(&self, evidence: &Evidence) -> Vec<Vec<f32>> {
        let tests = self.encoder.encode(&self.encoder.input(evidence).1).tests;
        let width = tests.dims()[1];
        tensors::values(tests).chunks(width).map(Vec::from).collect()
    }

    /// Scores that rise with the chance of failing: of every test, or of those near a diff.
    pub fn scorer<'a>(&'a self, evidence: &'a Evidence) -> impl Fn(Option<&Diff>) -> Vec<(TestIndex, f64)> + 'a {
        let (layout, input) = self.encoder.input(evidence);
        let encoding = self.encoder.encode(&input);
        let test_part = self.test_part(&encoding);
        move |diff| {
            let logits =
                |pairs| tensors::values(self.head(&encoding, test_part.clone(), pairs)).into_iter().map(f64::from);
            let Some(diff) = diff else { return evidence.all_tests().zip(logits(None)).collect() };
            let probes = diff.edits().iter().map(|edit| {
                let tests = evidence.tests_near(&edit.nodes);
                Probe { edit, near: tests.len(), tests }
            });
            let probes = probes.collect_vec();
            let Some(pairs) = Pairs::new(evidence, &layout, &probes) else { return Vec::new() };
            // A test fails if any edit breaks it: the sum is minus the log of the chance that none does.
            let mut hazards = vec![None; evidence.tests];
            for (&test, logit) in probes.iter().flat_map(|probe| &probe.tests).zip(logits(Some(&pairs))) {
                *hazards[test as usize].get_or_insert(0.0) += logit.exp().ln_1p();
            }
            (0..).zip(hazards).filter_map(|(test, hazard)| Some((test, hazard?))).collect()
        }
    }
}
