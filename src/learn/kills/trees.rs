//! Gradient-boosted trees on a mutant's and a test's features.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::index;

use super::{Lesson, Scorer, chance};
use crate::graph::survey::casebook::{Case, Casebook, MUTANT, PLAIN_MUTANT, PLAIN_TRIAL, TRIAL, Trial};
use crate::learn::exposure::Row;
use crate::learn::exposure::tree::{BINS, Plot, Tree};
use crate::support::seed::Rng;

// The best of four trials on the development projects, which lay within 0.01 of AUC.
const TREES: usize = 300;
const DEPTH: usize = 6;
const RATE: f32 = 0.05;
/// A trial's weight, against the shrinkage of a leaf.
const WEIGHT: f32 = 0.02;
/// Of one mutant.
const MOST_TRIALS: usize = 96;

pub struct Forest(Vec<Tree>);

fn columns<'a>(rows: impl Iterator<Item = (&'a Case, &'a Trial)>) -> Vec<Vec<f32>> {
    let mut columns = vec![Vec::new(); MUTANT + TRIAL];
    for (case, trial) in rows {
        columns.iter_mut().zip(case.row.iter().chain(&trial.row)).for_each(|(column, &value)| column.push(value));
    }
    columns
}

/// The upper bounds of all bins but the last.
fn edges(column: &[f32]) -> Vec<f32> {
    let sorted = column.iter().copied().sorted_by(f32::total_cmp).collect_vec();
    (0..BINS - 1).filter_map(|bin| sorted.get(bin * sorted.len() / (BINS - 1)).copied()).dedup().collect()
}

impl Forest {
    pub fn train(lessons: &[&Lesson], is_plain: bool, rng: &mut Rng) -> Self {
        let samples = lessons.iter().flat_map(|lesson| lesson.samples(MOST_TRIALS, rng)).collect_vec();
        let rows = || samples.iter().flat_map(|sample| sample.trials.iter().map(move |trial| (sample, trial)));
        let values = columns(rows().map(|(sample, trial)| (sample.case, trial.0)));
        let edges = values.iter().map(|column| edges(column)).collect_vec();
        let bin = |feature: usize, value: f32| edges[feature].partition_point(|&edge| edge < value) as u8;
        let binned = |(feature, column): (usize, &Vec<f32>)| column.iter().map(|&value| bin(feature, value)).collect();
        let columns: Vec<Vec<u8>> = values.iter().enumerate().map(binned).collect();
        let features = match is_plain {
            true => (0..PLAIN_MUTANT).chain(MUTANT..MUTANT + PLAIN_TRIAL).collect_vec(),
            false => (0..MUTANT + TRIAL).collect(),
        };
        let mut logits = vec![Row::default(); values[0].len()];
        let grow = |_| {
            // Whole mutants are left out, since the rows of one are much alike.
            let is_drawn = samples
                .iter()
                .flat_map(|own| std::iter::repeat_n(rng.random_bool(0.5), own.trials.len()))
                .collect_vec();
            let pull = |(at, (sample, trial)): (u32, (&super::Sample, &(&Trial, bool)))| {
                let (chance, weight) = (chance(logits[at as usize][0]), WEIGHT * sample.weight);
                (at, [[weight * (chance - f32::from(trial.1)), 0.0, 0.0], [weight * chance * (1.0 - chance), 0.0, 0.0]])
            };
            let pulls = (0..).zip(rows()).filter(|own| is_drawn[own.0 as usize]).map(pull).collect();
            let asked =
                index::sample(rng, features.len(), features.len() / 3).into_iter().map(|at| features[at]).collect_vec();
            let tree = Tree::grow(&[Plot { columns: &columns, pulls }], &edges, &asked, DEPTH, RATE);
            tree.apply(&columns, bin, &mut logits);
            tree
        };
        Self((0..TREES).map(grow).collect())
    }
}

impl Scorer for Forest {
    fn logits(&self, casebook: &Casebook) -> Vec<Vec<f32>> {
        let columns =
            columns(casebook.cases.iter().flat_map(|case| case.trials.iter().map(move |trial| (case, trial))));
        let mut sums = vec![Row::default(); columns[0].len()];
        self.0.iter().for_each(|tree| tree.apply(&columns, |_, value| value, &mut sums));
        let mut logits = sums.into_iter().map(|sum| sum[0]);
        casebook.cases.iter().map(|case| logits.by_ref().take(case.trials.len()).collect()).collect()
    }
}
