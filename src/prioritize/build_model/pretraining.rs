//! Fits the weights to other projects' builds.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::IndexedRandom;

use super::change_features::ChangeReader;
use super::features::{BuildFeatures, SuspectRow, TestRow, WeightVector, initial_weights};
use super::learning::{Derivatives, Outcomes};
use crate::episode::Builds;
use crate::prioritize::commit_signals::training_builds::TrainingBuilds;
use crate::support::seed::{self, Rng};

/// How many builds the initial weights count for.
const L2_PENALTY: f64 = 2.0;
/// A family with this many builds with a new failure weighs as they do. Others weigh as the square root of theirs, so
/// that one long history does not decide all.
const USUAL_BUILDS: f64 = 9.0;
/// The most passing tests that are kept of a build.
const SAMPLED_PASSES: usize = 150;
const MOST_STEPS: usize = 30;
/// Training ends when a step gains less log-likelihood than this.
const LEAST_GAIN: f64 = 0.05;

struct Example {
    features: BuildFeatures,
    outcomes: Vec<Outcomes>,
}

#[derive(Default)]
struct Family {
    examples: Vec<Example>,
    builds: TrainingBuilds,
}

impl Example {
    /// Keeps the tests that failed now or last time, and a sample of the others.
    fn sampled(all: &BuildFeatures, outcomes: &[Outcomes], weight: f64, rng: &mut Rng) -> Self {
        let has_failed = |&at: &usize| {
            all.tests[at].record.last_cycle_failed_share > 0.0
                || outcomes.iter().any(|own| own.by_test[at].failures > 0.0)
        };
        let (failed, passed): (Vec<usize>, Vec<usize>) = (0..all.tests.len()).partition(has_failed);
        let count = (passed.len() as f32 / SAMPLED_PASSES as f32).max(1.0);
        let sample = passed.sample(rng, SAMPLED_PASSES).map(|&at| (at, count));
        let kept = failed.into_iter().map(|at| (at, 1.0)).chain(sample).collect_vec();
        let suspect = |row: &SuspectRow| SuspectRow {
            suspect: row.suspect.clone(),
            features: row.features,
            pairs: kept.iter().map(|&(at, _)| row.pairs[at]).collect(),
        };
        let outcome = |own: &Outcomes| Outcomes {
            by_test: kept.iter().map(|&(at, _)| own.by_test[at]).collect(),
            weight: weight * own.weight,
        };
        let tests = kept.iter().map(|&(at, count)| TestRow { count, ..all.tests[at].clone() }).collect();
        Self {
            features: BuildFeatures { tests, suspects: all.suspects.iter().map(suspect).collect() },
            outcomes: outcomes.iter().map(outcome).collect(),
        }
    }
}

impl Family {
    fn add(&mut self, project: &Builds, rng: &mut Rng) -> Result<()> {
        let mut reader = ChangeReader::new();
        project.replay(&mut |_, build, cycle| {
            if !self.builds.take(build, cycle) {
                return Ok(());
            }
            let outcomes = Outcomes::new_and_all(build, cycle);
            // Most projects have no coverage, so a build that has is shown without it too. The two forms are alike,
            // so together they weigh less than two builds.
            let forms: &[bool] = if build.commit.functions.is_empty() { &[false] } else { &[false, true] };
            for &with_coverage in forms {
                let features = reader.features(build, with_coverage);
                self.examples.push(Example::sampled(&features, &outcomes, (forms.len() as f64).sqrt().recip(), rng));
            }
            Ok(())
        })?;
        Ok(())
    }

    fn weighted_examples(mut self) -> Vec<Example> {
        let factor = (USUAL_BUILDS / self.builds.with_new_failure as f64).sqrt();
        self.examples.iter_mut().flat_map(|example| &mut example.outcomes).for_each(|own| own.weight *= factor);
        self.examples
    }
}

/// With the penalty.
fn derivatives_at(weights: &WeightVector, examples: &[Example]) -> Derivatives {
    let mut derivatives = Derivatives::new();
    examples.iter().for_each(|example| derivatives.add(&example.features, &example.outcomes, weights));
    for ((gradient, weight), initial) in derivatives.gradient.iter_mut().zip(weights).zip(initial_weights()) {
        *gradient -= L2_PENALTY * (weight - initial);
        derivatives.log_likelihood -= L2_PENALTY * (weight - initial).powi(2) / 2.0;
    }
    derivatives
}

pub fn fit(projects: &[Builds], seed: u64) -> Result<WeightVector> {
    let (mut families, rng) = (BTreeMap::<&str, Family>::new(), &mut seed::stream(seed, &["sampled passes"]));
    for project in projects {
        families.entry(project.family).or_default().add(project, rng)?;
    }
    let examples = families.into_values().flat_map(Family::weighted_examples).collect_vec();
    let (mut weights, mut length) = (initial_weights(), 1.0);
    let mut best = derivatives_at(&weights, &examples);
    for _ in 0..MOST_STEPS {
        let step = best.step(L2_PENALTY);
        let moved = std::array::from_fn(|at| weights[at] + length * step[at]);
        let tried = derivatives_at(&moved, &examples);
        let gain = tried.log_likelihood - best.log_likelihood;
        // The likelihood of a mixture is not concave, so a whole step may overshoot.
        if gain > 0.0 {
            (weights, best, length) = (moved, tried, (2.0 * length).min(1.0));
        } else {
            length /= 2.0;
        }
        if gain.abs() < LEAST_GAIN {
            break;
        }
    }
    Ok(weights)
}
