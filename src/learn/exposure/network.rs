//! Two layers of relational GraphSAGE over tests and methods, with a head for units and one for pairs.

use std::ops::Range;
use std::sync::Arc;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use serde::{Deserialize, Serialize};

use super::{Corrections, Corrector, MANNERS, Predictor, Row, add_scaled};
use crate::graph::packed::Sparse;
use crate::graph::survey::{METHOD, PAIR, Relations, Sheet, Survey, TEST, UNIT};
use crate::learn::kernels::{Activation, Dense, pick, times};
use crate::learn::tensors::{self, from_rows, linear, unbiased};
use crate::learn::{Weights, weights};
use crate::support::seed::{self, Rng};

/// Pairs at a time in ranking, so that they stay in the cache.
const BATCH: usize = 4096;
/// The lists of weights in one network.
const PARAMETERS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub hidden: usize,
    /// Without it each vertex sees only its own features, and the network is an MLP.
    pub passes_messages: bool,
}

#[derive(Module, Debug)]
pub(super) struct Network {
    test_layers: Vec<Linear>,
    method_layers: Vec<Linear>,
    unit: Linear,
    prior: Linear,
    /// A pair's first layer, in three parts, so that units and tests are multiplied once each.
    pair: Linear,
    pair_from_unit: Linear,
    pair_from_test: Linear,
    deeper: Linear,
    exposure: Linear,
}

#[derive(Clone)]
pub(super) struct Vertices {
    tests: Tensor<2>,
    methods: Tensor<2>,
}

pub(super) struct Graph {
    relations: Option<Relations>,
    /// The first layer's input, which no weight changes.
    input: Vertices,
}

impl Graph {
    pub fn new(survey: &Survey, passes_messages: bool) -> Self {
        let relations = passes_messages.then(|| survey.relations());
        let own = Vertices { tests: from_rows(&survey.tests), methods: from_rows(&survey.methods) };
        Self { input: own.with_messages(relations.as_ref()), relations }
    }
}

impl Vertices {
    fn with_messages(self, relations: Option<&Relations>) -> Self {
        let Some(Relations { runs, run_by, callers, callees }) = relations else { return self };
        let along = |relation: &Arc<Sparse>, from: &Tensor<2>| times(relation, from.clone());
        let to_methods = [along(run_by, &self.tests), along(callers, &self.methods), along(callees, &self.methods)];
        Self {
            tests: Tensor::cat(vec![self.tests, along(runs, &self.methods)], 1),
            methods: Tensor::cat([self.methods].into_iter().chain(to_methods).collect(), 1),
        }
    }
}

pub(super) fn rows(tensor: Tensor<2>) -> Vec<Row> {
    tensors::values(tensor).as_chunks().0.to_vec()
}

impl Network {
    pub fn new(Shape { hidden, passes_messages }: Shape, rng: &mut Rng) -> Self {
        let heard = usize::from(passes_messages);
        // Zeros, so that training starts from the uncorrected model.
        let output = |rng: &mut Rng| Linear {
            weight: tensors::parameter(vec![0.0; hidden * MANNERS], [hidden, MANNERS]),
            ..linear(hidden, MANNERS, rng)
        };
        Self {
            test_layers: [TEST + heard * METHOD, (1 + heard) * hidden].map(|inputs| linear(inputs, hidden, rng)).into(),
            method_layers: [METHOD + heard * (TEST + 2 * METHOD), (1 + 3 * heard) * hidden]
                .map(|inputs| linear(inputs, hidden, rng))
                .into(),
            unit: linear(UNIT + hidden, hidden, rng),
            prior: output(rng),
            pair: unbiased(PAIR, hidden, rng),
            pair_from_unit: linear(UNIT + hidden, hidden, rng),
            pair_from_test: unbiased(hidden, hidden, rng),
            deeper: linear(hidden, hidden, rng),
            exposure: output(rng),
        }
    }

    pub fn restore(shape: Shape, stored: &Weights) -> Option<Self> {
        Some(weights::restore(Self::new(shape, &mut seed::stream(0, &[])), stored)?.valid())
    }

    pub(super) fn embed(&self, graph: &Graph) -> Vertices {
        let layer = |at: usize, input: Vertices| Vertices {
            tests: self.test_layers[at].rectify(input.tests),
            methods: self.method_layers[at].rectify(input.methods),
        };
        let first = layer(0, graph.input.clone());
        let second = layer(1, first.clone().with_messages(graph.relations.as_ref()));
        Vertices {
            tests: self.pair_from_test.apply(first.tests + second.tests),
            methods: first.methods + second.methods,
        }
    }

    /// The corrections of the units' priors, and what each unit adds to its pairs.
    pub(super) fn of_units(&self, embedded: &Vertices, sheet: &Sheet) -> (Tensor<2>, Tensor<2>) {
        let methods = pick(sheet.methods.iter().copied(), embedded.methods.clone());
        let units = Tensor::cat(vec![from_rows(&sheet.unit_rows), methods], 1);
        (self.prior.apply(self.unit.rectify(units.clone())), self.pair_from_unit.apply(units))
    }

    pub(super) fn of_pairs(
        &self,
        embedded: &Vertices,
        units: &Tensor<2>,
        sheet: &Sheet,
        range: Range<usize>,
    ) -> Tensor<2> {
        let pairs = || sheet.pairs[range.clone()].iter();
        let of_units = pick(pairs().map(|pair| pair.unit as usize), units.clone());
        let first = self.pair.apply_onto(Some(of_units), from_rows(&sheet.pair_rows[range.clone()]), Activation::None)
            + pick(pairs().map(|pair| pair.test as usize), embedded.tests.clone());
        self.exposure.apply(self.deeper.rectify(relu(first)))
    }

    pub(super) fn corrections(&self, embedded: &Vertices, sheet: &Sheet) -> Corrections {
        let ((priors, units), count) = (self.of_units(embedded, sheet), sheet.pairs.len());
        let batch = |start: usize| rows(self.of_pairs(embedded, &units, sheet, start..count.min(start + BATCH)));
        Corrections { units: rows(priors), pairs: (0..count).step_by(BATCH).flat_map(batch).collect() }
    }
}

/// Networks whose corrections are averaged.
pub struct Committee {
    shape: Shape,
    members: Vec<Network>,
}

/// The weights of each member, which are stored one after another.
pub(super) fn of_members(stored: &Weights) -> impl Iterator<Item = Weights> {
    stored.chunks(PARAMETERS).map(Weights::from)
}

impl Committee {
    pub fn restore(shape: Shape, stored: &Weights) -> Option<Self> {
        let members: Vec<Network> =
            of_members(stored).map(|own| Network::restore(shape, &own)).collect::<Option<_>>()?;
        (!members.is_empty()).then_some(Self { shape, members })
    }

    pub fn members(&self) -> usize {
        self.members.len()
    }
}

impl Predictor for Committee {
    fn read(&self, survey: &Survey) -> Corrector<'_> {
        let graph = Graph::new(survey, self.shape.passes_messages);
        let members: Vec<_> = self.members.iter().map(|network| (network, network.embed(&graph))).collect();
        Box::new(move |sheet| {
            let mut mean = Corrections::zeros(sheet);
            for own in members.iter().map(|(network, embedded)| network.corrections(embedded, sheet)) {
                let rows = mean.units.iter_mut().chain(&mut mean.pairs).zip(own.units.iter().chain(&own.pairs));
                rows.for_each(|(mean, own)| add_scaled(mean, 1.0 / members.len() as f32, own));
            }
            mean
        })
    }
}
