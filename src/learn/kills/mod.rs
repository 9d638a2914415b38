//! Predictive mutation testing: models of whether a test kills a mutant that it covers.

mod calibration;
mod network;
#[cfg(test)]
mod tests;
mod trees;

use clap::ValueEnum;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::survey::casebook::{Case, Casebook, Trial};
use crate::subject::Mutant;
use crate::support::seed::{self, Rng};
use calibration::Calibration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "KillModel")]
pub enum Kind {
    /// Messages between the statements around a mutant, and between its tests
    Gnn,
    /// The same features with no messages
    Mlp,
    /// Boosted trees on the same features
    Trees,
    /// Boosted trees on counts, operators and names alone
    PlainTrees,
}

/// A project with its kills.
pub struct Lesson {
    pub casebook: Casebook,
    pub mutants: Vec<Mutant>,
}

/// Some of one mutant's trials, each with whether the test kills.
struct Sample<'a> {
    case: &'a Case,
    trials: Vec<(&'a Trial, bool)>,
    /// Of each trial. Their mean over a project is about 1.
    weight: f32,
}

trait Scorer: Send + Sync {
    /// By case and trial: the log-odds of a kill.
    fn logits(&self, casebook: &Casebook) -> Vec<Vec<f32>>;
}

pub struct Predictor {
    scorer: Box<dyn Scorer>,
    calibration: Calibration,
}

/// Of one mutant.
pub struct Forecast {
    /// By covering test: the chance that it kills.
    pub by_test: Vec<f64>,
    /// The chance that any does.
    pub killed: f64,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["gnn", "mlp", "trees", "plain-trees"][self as usize]
    }
}

impl Lesson {
    /// With at most `most` tests of each mutant, drawn at random.
    fn samples(&self, most: usize, rng: &mut Rng) -> Vec<Sample<'_>> {
        let mut samples = Vec::new();
        for (case, mutant) in self.casebook.cases.iter().zip(&self.mutants).filter(|own| !own.0.trials.is_empty()) {
            let Some(killers) = &mutant.killers else { continue };
            let drawn = case.trials.sample(rng, most);
            let trials = drawn.map(|trial| (trial, killers.binary_search(&trial.test).is_ok())).collect_vec();
            // Halfway between a vote for each pair and one for each mutant.
            samples.push(Sample { case, weight: (case.trials.len() as f32).sqrt() / trials.len() as f32, trials });
        }
        let (count, total) = samples.iter().fold((0.0, 0.0), |(count, total), own| {
            (count + own.trials.len() as f32, total + own.weight * own.trials.len() as f32)
        });
        samples.iter_mut().for_each(|own| own.weight *= count / total);
        samples
    }
}

impl Predictor {
    pub fn train(kind: Kind, lessons: &[&Lesson], seed: u64) -> Self {
        let rng = &mut seed::stream(seed, &["kills"]);
        let scorer: Box<dyn Scorer> = match kind {
            Kind::Gnn | Kind::Mlp => Box::new(network::Trained::new(lessons, kind == Kind::Gnn, rng)),
            Kind::Trees | Kind::PlainTrees => Box::new(trees::Forest::train(lessons, kind == Kind::PlainTrees, rng)),
        };
        let outcomes = lessons.iter().flat_map(|lesson| {
            let logits = scorer.logits(&lesson.casebook).into_iter().zip(&lesson.mutants);
            logits.filter_map(|(logits, mutant)| Some((logits, !mutant.killers.as_ref()?.is_empty())))
        });
        Self { calibration: Calibration::fit(outcomes), scorer }
    }

    /// By case.
    pub fn forecast(&self, casebook: &Casebook) -> Vec<Forecast> {
        let forecast = |logits: Vec<f32>| Forecast {
            killed: self.calibration.chance(&logits),
            by_test: logits.into_iter().map(|logit| chance(logit).into()).collect(),
        };
        self.scorer.logits(casebook).into_iter().map(forecast).collect()
    }
}

fn chance(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
