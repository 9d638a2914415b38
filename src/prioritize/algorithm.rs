//! The kinds of prioritizer, and what one of each kind implements.

use std::fmt::Debug;

use anyhow::Result;

use super::build_model::Adaptation;
use super::external::ExternalMethod;
use super::rankers::Ranker;
use super::{Order, Ties};
use crate::episode::{BuildEvidence, Builds, Diff, Evidence, TrainingData};
use crate::learn::exposure::{EnsembleConfig, Forecast};
use crate::learn::{Checkpoints, Weights};
use crate::subject::{Cycle, TestIndex};

pub enum Algorithm {
    /// Orders all tests, without the diff.
    Blind(fn(&Evidence, &Ties) -> Order),
    /// Orders the tests near the diff.
    Change(fn(&Evidence, &Diff, &Ties) -> Order),
    /// Either of those, with parameters or with work that episodes share.
    Heuristic(Box<dyn Heuristic>),
    Learned(Box<dyn Learner>, Ranker),
    /// Uses the built-in model.
    Pretrained(Ranker),
    /// Orders builds, with a scorer that it makes from a seed.
    Builds(Box<dyn Fn(u64) -> Box<dyn BuildScorer> + Send + Sync>),
    LearnedOnBuilds(Box<dyn BuildLearner>),
    /// A reference row that the scorer makes from the outcome.
    Optimal,
    /// Not built in. It may fail, so the study runs it itself.
    External {
        external: ExternalMethod,
        trains: bool,
        /// For a program that answers with scores.
        ranker: Option<Ranker>,
    },
}

impl Algorithm {
    /// Gives each project a copy of the scorer.
    pub fn of_scorer(scorer: impl BuildScorer + Clone + Send + Sync + 'static) -> Self {
        Self::Builds(Box::new(move |_| Box::new(scorer.clone())))
    }

    /// For a rule that gives a build's scores from its evidence, and learns nothing.
    pub fn of_rule(rule: impl FnMut(BuildEvidence) -> Vec<f64> + Clone + Send + Sync + 'static) -> Self {
        Self::of_scorer(Rule(rule))
    }
}

#[derive(Clone)]
struct Rule<F>(F);

impl<F: FnMut(BuildEvidence) -> Vec<f64>> BuildScorer for Rule<F> {
    fn scores(&mut self, build: BuildEvidence) -> Vec<f64> {
        self.0(build)
    }
}

pub trait BuildScorer {
    /// One score for each of the build's tests; the highest runs first. It is called only for the builds that are
    /// scored, so it may keep what saves work, but nothing that changes a later score.
    fn scores(&mut self, build: BuildEvidence) -> Vec<f64>;

    /// Called for every build once it has run, with the evidence from before it.
    fn learn(&mut self, _build: BuildEvidence, _outcome: &Cycle) {}

    /// Why the tests at these positions among the build's are where they are. It is empty if the scorer cannot say.
    fn reasons(&mut self, _build: BuildEvidence, _positions: &[usize]) -> Vec<String> {
        Vec::new()
    }

    /// What it has learnt from the project's own builds, if that can be stored between runs.
    fn adaptation(&mut self) -> Option<&mut Adaptation> {
        None
    }
}

/// Learns from other families' builds before it meets a project. Its debug form must tell apart learners that would
/// train differently.
pub trait BuildLearner: Debug + Send + Sync {
    fn train(&self, projects: &[Builds], seed: u64) -> Result<Weights>;

    /// Without weights, it has only the project's own earlier builds to learn from. `None` for weights that do not fit.
    fn scorer(&self, weights: Option<&Weights>, seed: u64) -> Option<Box<dyn BuildScorer>>;
}

/// A method that is not trained, but has parameters or does work that all of a project's episodes share.
pub trait Heuristic: Send + Sync {
    /// If true, it orders only the tests near the diff.
    fn reads_diff(&self) -> bool;

    /// Whether it uses the built-in model.
    fn is_pretrained(&self) -> bool {
        false
    }

    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, Order>;
}

/// Its debug form must tell apart learners that would train differently.
pub trait Learner: Debug + Send + Sync {
    fn train(&self, training: &TrainingData) -> TrainedWeights;

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>>;

    /// The weights that training under that seed starts from. They are the control for a model's embeddings.
    fn initial_weights(&self, _seed: u64) -> Option<Weights> {
        None
    }

    /// For each of its models, the family that only decides when training stops.
    fn validation_families<'a>(&self, training: &'a TrainingData) -> Vec<&'a String> {
        vec![&training.validation[0].family]
    }

    fn can_use_gpu(&self) -> bool {
        self.ensemble_config().is_some()
    }

    /// For a network that a model file can hold.
    fn ensemble_config(&self) -> Option<EnsembleConfig> {
        None
    }
}

pub type TrainedWeights = Checkpoints<Weights>;

pub enum ModelOutput {
    Order(Order),
    /// Higher is likelier to fail; the method's ranker makes the order.
    Scores(Vec<(TestIndex, f64)>),
    Forecast(Forecast),
}

/// A function of an episode's diff, which holds the work that all of a project's episodes share.
pub type PerDiff<'a, T> = Box<dyn Fn(Option<&Diff>) -> T + 'a>;

pub trait Model: Send + Sync {
    /// Does the work that all of a project's episodes share.
    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, ModelOutput>;

    fn embeddings(&self, _evidence: &Evidence) -> Option<Vec<Vec<f32>>> {
        None
    }
}
