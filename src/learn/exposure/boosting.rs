//! Gradient-boosted trees in place of the network: one forest for units and one for pairs, on the same training sets.

use std::cell::RefCell;

use itertools::{Itertools, iproduct, izip};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::folds::{Folds, TrainingConfig};
use super::likelihood::Likelihood;
use super::model::{ByFaultKind, Corrections, Corrector, ExposureModel};
use super::training_set::TrainingSet;
use crate::episode::TrainingData;
use crate::graph::features::{
    FeatureTable, METHOD_FEATURES, MethodRow, PAIR_FEATURES, ProjectFeatures, TEST_FEATURES, TestRow, UNIT_FEATURES,
};
use crate::learn::trees::{self, BINS, BinnedSample, Derivatives, Forest, Tree};
use crate::learn::{Checkpoints, Weights};
use crate::support::seed::{self, Rng};

const ROUNDS_PER_EPOCH: usize = 3;
/// About how many rows a tree is grown on.
const SAMPLED_ROWS: f32 = 20_000.0;
const BATCH: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct BoostingConfig {
    pub depth: usize,
    pub training_config: TrainingConfig,
}

/// A forest for each [`RowKind`].
#[derive(Default)]
pub struct BoostedTrees([Forest; 2]);

/// What the rows of a forest are.
#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    Units,
    Pairs,
}

impl RowKind {
    const ALL: [Self; 2] = [Self::Units, Self::Pairs];

    fn features(self) -> usize {
        match self {
            Self::Units => UNIT_FEATURES + METHOD_FEATURES,
            Self::Pairs => UNIT_FEATURES + METHOD_FEATURES + PAIR_FEATURES + TEST_FEATURES,
        }
    }

    fn count(self, table: &FeatureTable) -> usize {
        if self == Self::Units { table.unit_count() } else { table.pairs.len() }
    }

    fn of(self, corrections: &Corrections) -> &[ByFaultKind] {
        if self == Self::Units { &corrections.units } else { &corrections.pairs }
    }

    fn of_mut(self, corrections: &mut Corrections) -> &mut [ByFaultKind] {
        if self == Self::Units { &mut corrections.units } else { &mut corrections.pairs }
    }
}

struct VertexRows {
    tests: Vec<TestRow>,
    methods: Vec<MethodRow>,
}

impl VertexRows {
    fn of(project: &ProjectFeatures) -> Self {
        Self { tests: project.tests.clone(), methods: project.methods.clone() }
    }

    /// A column for each feature of these rows of the table.
    fn columns(
        &self,
        table: &FeatureTable,
        kind: RowKind,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Vec<Vec<f32>> {
        let mut columns = (0..kind.features()).map(|_| Vec::with_capacity(rows.len())).collect_vec();
        for row in rows {
            let (unit, pair_row, test_row): (usize, &[f32], &[f32]) = match kind {
                RowKind::Units => (row, &[], &[]),
                RowKind::Pairs => {
                    let pair = table.pairs[row];
                    (pair.unit as usize, &table.pair_rows[row], &self.tests[pair.test as usize])
                }
            };
            let mut unfilled = columns.iter_mut();
            for part in [&table.unit_rows[unit][..], &self.methods[table.methods[unit]], pair_row, test_row] {
                part.iter().zip(&mut unfilled).for_each(|(&value, column)| column.push(value));
            }
        }
        columns
    }
}

struct BinnedSet {
    set: TrainingSet,
    /// By [`RowKind`] and feature.
    columns: [Vec<Vec<u8>>; 2],
    /// By member: the sum of its trees so far.
    corrections: RefCell<Vec<Corrections>>,
}

impl BinnedSet {
    fn likelihood(&self, member: usize) -> Likelihood {
        Likelihood::of(&self.set, &self.corrections.borrow()[member])
    }
}

/// For each feature, quantiles of a sample of the rows.
fn bin_edges(folds: &Folds<(VertexRows, TrainingSet)>, kind: RowKind) -> Vec<Vec<f32>> {
    let mut values = vec![Vec::new(); kind.features()];
    for (vertices, set) in folds.all_sets() {
        let count = kind.count(&set.table);
        let sample = vertices.columns(&set.table, kind, (0..count).step_by(1 + count / 200));
        values.iter_mut().zip(sample).for_each(|(all, sampled)| all.extend(sampled));
    }
    let quantiles = |mut values: Vec<f32>| {
        values.sort_by(f32::total_cmp);
        (1..BINS).filter_map(|step| values.get(step * values.len() / BINS).copied()).dedup().collect()
    };
    values.into_iter().map(quantiles).collect()
}

impl BoostingConfig {
    pub fn fit(self, training: &TrainingData) -> Checkpoints<Weights> {
        let TrainingConfig { members, schedule, .. } = self.training_config;
        let folds = Folds::new(self.training_config, training, |project, set| (VertexRows::of(project), set));
        let edges = RowKind::ALL.map(|kind| bin_edges(&folds, kind));
        let folds = folds.map(|(vertices, set)| {
            let columns = RowKind::ALL.map(|kind| {
                trees::binned(&vertices.columns(&set.table, kind, 0..kind.count(&set.table)), &edges[kind as usize])
            });
            BinnedSet { columns, corrections: vec![Corrections::zeros(&set.table); members].into(), set }
        });

        let (mut weights, rng) = (Weights::new(), &mut seed::stream(training.seed, &["boosting"]));
        schedule.run(|epoch| {
            for (round, member) in iproduct!(ROUNDS_PER_EPOCH * epoch..ROUNDS_PER_EPOCH * (epoch + 1), 0..members) {
                let sets = folds.training_sets(member, round).collect_vec();
                let likelihoods = sets.iter().map(|set| set.likelihood(member)).collect_vec();
                for (kind, edges) in RowKind::ALL.into_iter().zip(&edges) {
                    let samples = sample_rows(&sets, &likelihoods, kind, rng);
                    let features = (0..edges.len()).collect_vec().sample(rng, edges.len() / 2).copied().collect_vec();
                    let tree = Tree::grow(&samples, edges, &features, self.depth, schedule.rate as f32);
                    for set in folds.all_sets() {
                        let corrections = &mut set.corrections.borrow_mut()[member];
                        tree.add_binned_outputs(&set.columns[kind as usize], edges, kind.of_mut(corrections));
                    }
                    weights.extend(tree.to_weights(1.0 / members as f32));
                }
            }
            let losses = (0..members)
                .flat_map(|member| folds.validation_sets(member).map(move |set| set.likelihood(member).loss));
            (weights.clone(), -losses.sum::<f64>())
        })
    }
}

/// A systematic sample of rows in proportion to their Hessians, weighted by the inverse of their chances.
fn sample_rows<'a>(
    sets: &[&'a BinnedSet],
    likelihoods: &[Likelihood],
    kind: RowKind,
    rng: &mut Rng,
) -> Vec<BinnedSample<'a>> {
    let hessian_sum = |likelihood: &Likelihood| kind.of(&likelihood.hessian).as_flattened().iter().sum::<f32>();
    let total: f32 = likelihoods.iter().map(hessian_sum).sum();
    let sample = |(set, likelihood): (&&'a BinnedSet, &Likelihood)| {
        let (mut rows, mut until_next) = (Vec::new(), rng.random::<f32>());
        for (row, gradient, hessian) in izip!(0.., kind.of(&likelihood.gradient), kind.of(&likelihood.hessian)) {
            let chance = (SAMPLED_ROWS * hessian.iter().sum::<f32>() / total).min(1.0);
            until_next -= chance;
            if until_next < 0.0 {
                until_next += 1.0;
                let [gradient, hessian] = [gradient, hessian].map(|values| values.map(|value| value / chance));
                rows.push((row, Derivatives { gradient, hessian }));
            }
        }
        BinnedSample { columns: &set.columns[kind as usize], rows }
    };
    sets.iter().zip(likelihoods).map(sample).collect()
}

impl BoostedTrees {
    /// Trees for units and trees for pairs alternate in the weights.
    pub fn restore(weights: &Weights) -> Option<Self> {
        let mut forests = <[Forest; 2]>::default();
        for ((splits, leaves), kind) in weights.iter().tuples().zip(RowKind::ALL.into_iter().cycle()) {
            forests[kind as usize].trees.push(Tree::restore(splits, leaves, kind.features())?);
        }
        Some(Self(forests))
    }
}

impl ExposureModel for BoostedTrees {
    fn prepare(&self, project: &ProjectFeatures) -> Corrector<'_> {
        let (Self(forests), vertices) = (self, VertexRows::of(project));
        Box::new(move |table| {
            let mut corrections = Corrections::zeros(table);
            for (kind, forest) in RowKind::ALL.into_iter().zip(forests) {
                for (start, sums) in (0..).step_by(BATCH).zip(kind.of_mut(&mut corrections).chunks_mut(BATCH)) {
                    forest.add_outputs(&vertices.columns(table, kind, start..start + sums.len()), sums);
                }
            }
            corrections
        })
    }
}
