//! `firstfail` on builds: one model for a CI history, a commit and a working tree.
//!
//! A failure has a *cause*: one of the change's suspects, or something in the test's own record. `features.rs` names
//! what the model reads, `mixture.rs` turns that into chances, `learning.rs` fits the weights, and `ranker.rs` picks
//! the tests.

pub mod benchmark;
mod change_features;
mod features;
mod learning;
mod mixture;
mod pretraining;
mod ranker;
mod reasons;
mod record_features;
mod reference_walk;
mod suspects;
#[cfg(test)]
mod tests;
mod weights_file;

use anyhow::Result;
use itertools::Itertools;

use super::algorithm::{Algorithm, BuildLearner, BuildScorer};
use super::parameters::Parameters;
use crate::episode::{BuildEvidence, Builds};
use crate::learn::Weights;
use crate::subject::Cycle;
use change_features::ChangeReader;
use features::{BuildFeatures, WEIGHTS, WeightVector, initial_weights};
pub use learning::Adaptation;
use learning::{Damping, Outcomes};
use mixture::Mixture;
use ranker::GreedyRanker;
pub use weights_file::CommitWeights;

/// The best trial of `results/tuning-build-model`.
const CAUTION_ON_COMMITS: f64 = 3.0;

#[derive(Clone)]
struct BuildModel {
    /// Before the project's own builds.
    weights: WeightVector,
    adaptation: Adaptation,
    damping: Damping,
    ranker: GreedyRanker,
    /// `None` in the setting `history`.
    change_reader: Option<ChangeReader>,
    seed: u64,
}

struct CommitLearner(BuildModel);

pub fn on_history(parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::of_scorer(BuildModel {
        weights: initial_weights(),
        adaptation: Adaptation::default(),
        damping: Damping::new(parameters, 0.5)?,
        ranker: GreedyRanker::on_history(parameters)?,
        change_reader: None,
        seed: 0,
    }))
}

/// It is trained on other families first.
pub fn on_commit(parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::LearnedOnBuilds(Box::new(CommitLearner(BuildModel::on_commit(initial_weights(), parameters)?))))
}

/// It starts from the built-in weights, as `firstfail test` does.
pub fn pretrained(parameters: &mut Parameters) -> Result<Algorithm> {
    let model = BuildModel::on_commit(CommitWeights::pretrained().vector(), parameters)?;
    Ok(Algorithm::Builds(Box::new(move |seed| Box::new(BuildModel { seed, ..model.clone() }))))
}

impl BuildModel {
    fn on_commit(weights: WeightVector, parameters: &mut Parameters) -> Result<Self> {
        Ok(Self {
            weights,
            adaptation: Adaptation::default(),
            damping: Damping::new(parameters, CAUTION_ON_COMMITS)?,
            ranker: GreedyRanker::on_commit(parameters)?,
            change_reader: Some(ChangeReader::new()),
            seed: 0,
        })
    }

    fn features(&mut self, build: BuildEvidence) -> BuildFeatures {
        match &mut self.change_reader {
            Some(reader) => reader.features(build, true),
            None => BuildFeatures::of_records(build),
        }
    }

    fn current_weights(&self) -> WeightVector {
        self.adaptation.applied_to(self.weights)
    }
}

impl BuildScorer for BuildModel {
    fn scores(&mut self, build: BuildEvidence) -> Vec<f64> {
        let features = self.features(build);
        self.ranker.scores(&Mixture::new(&features, &self.current_weights()), build, self.seed)
    }

    fn learn(&mut self, build: BuildEvidence, outcome: &Cycle) {
        // Nothing tells which of the first build's failures its commit brought.
        if !outcome.runs.iter().any(|run| run.failed) || (self.change_reader.is_some() && build.past.cycles == 0) {
            return;
        }
        let outcomes = match self.change_reader {
            Some(_) => Outcomes::new_and_all(build, outcome),
            None => vec![Outcomes::all(build, outcome)],
        };
        let (features, weights) = (self.features(build), self.current_weights());
        self.adaptation.step(&features, &outcomes, &weights, self.damping);
    }

    fn reasons(&mut self, build: BuildEvidence, positions: &[usize]) -> Vec<String> {
        let features = self.features(build);
        let mixture = Mixture::new(&features, &self.current_weights());
        positions.iter().map(|&position| reasons::of_test(position, build, &features, &mixture)).collect()
    }

    fn adaptation(&mut self) -> Option<&mut Adaptation> {
        Some(&mut self.adaptation)
    }
}

/// No parameter decides the training, so every variant shares one.
impl std::fmt::Debug for CommitLearner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("CommitLearner")
    }
}

impl BuildLearner for CommitLearner {
    fn train(&self, projects: &[Builds], seed: u64) -> Result<Weights> {
        Ok(vec![pretraining::fit(projects, seed)?.map(|weight| weight as f32).into()])
    }

    fn scorer(&self, weights: Option<&Weights>, seed: u64) -> Option<Box<dyn BuildScorer>> {
        let weights = match weights {
            Some(stored) => stored.iter().flatten().map(|&weight| f64::from(weight)).collect_array::<WEIGHTS>()?,
            None => self.0.weights,
        };
        Some(Box::new(BuildModel { weights, seed, ..self.0.clone() }))
    }
}
