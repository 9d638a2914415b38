//! `firstfail`, and its rivals `mlp` and `boosted-trees`. They share features, training data, loss and the greedy step, so
//! only the model differs.

use anyhow::Result;

use crate::episode::{Evidence, TrainingData};
use crate::learn::exposure::{
    BoostedTrees, BoostingConfig, Ensemble, EnsembleConfig, ExposureModel, Forecaster, NetworkShape, TrainingConfig,
};
use crate::learn::{Schedule, Weights};
use crate::prioritize::algorithm::{Algorithm, Learner, ModelOutput, PerDiff};
use crate::prioritize::expected_gain::ExpectedGain;
use crate::prioritize::parameters::Parameters;
use crate::prioritize::rankers::Ranker;
use crate::prioritize::{Model, Ties, TrainedWeights};

pub const NAME: &str = "firstfail";

pub fn build(parameters: &mut Parameters) -> Result<Algorithm> {
    let shape = shape(!parameters.ablation.no_graph, parameters)?;
    let max_links = parameters.limit("max_links", shape.max_links as u32)?;
    network(NetworkShape { max_links, ..shape }, parameters)
}

pub fn mlp(parameters: &mut Parameters) -> Result<Algorithm> {
    network(shape(false, parameters)?, parameters)
}

fn shape(passes_messages: bool, parameters: &mut Parameters) -> Result<NetworkShape> {
    let usual = NetworkShape::new(parameters.count("hidden", 16, 4..=512, 1)?, passes_messages);
    Ok(NetworkShape { depth: parameters.count("depth", usual.depth as u32, 1..=NetworkShape::MAX_DEPTH, 1)?, ..usual })
}

fn network(shape: NetworkShape, parameters: &mut Parameters) -> Result<Algorithm> {
    let model_config = EnsembleConfig { shape, training_config: training_config(0.01, parameters)? };
    Ok(Algorithm::Learned(Box::new(model_config), Ranker::ExpectedGain(ExpectedGain::with_churn(parameters)?)))
}

pub fn boosted_trees(parameters: &mut Parameters) -> Result<Algorithm> {
    let boosting = BoostingConfig {
        depth: parameters.count("depth", 4, 1..=10, 1)?,
        training_config: training_config(0.2, parameters)?,
    };
    Ok(Algorithm::Learned(Box::new(boosting), Ranker::ExpectedGain(ExpectedGain::with_churn(parameters)?)))
}

fn training_config(rate: f64, parameters: &mut Parameters) -> Result<TrainingConfig> {
    Ok(TrainingConfig {
        members: parameters.count("members", 3, 1..=32, 1)?,
        alpha: parameters.real("alpha", 0.5, 0.0..=1.0)?,
        schedule: parameters.schedule(Schedule { rate, patience: 5, max_epochs: 200 })?,
    })
}

impl Learner for EnsembleConfig {
    fn train(&self, training: &TrainingData) -> TrainedWeights {
        self.fit(training, None)
    }

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        Some(Box::new(ForecastModel(Ensemble::restore(self.shape, weights)?)))
    }

    fn validation_families<'a>(&self, training: &'a TrainingData) -> Vec<&'a String> {
        self.training_config.validation_families(training)
    }

    fn ensemble_config(&self) -> Option<EnsembleConfig> {
        Some(*self)
    }
}

impl Learner for BoostingConfig {
    fn train(&self, training: &TrainingData) -> TrainedWeights {
        self.fit(training)
    }

    fn validation_families<'a>(&self, training: &'a TrainingData) -> Vec<&'a String> {
        self.training_config.validation_families(training)
    }

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        Some(Box::new(ForecastModel(BoostedTrees::restore(weights)?)))
    }
}

/// Makes a [`Model`] of a predictor of which tests expose which faults.
pub struct ForecastModel<P>(pub P);

impl<P: ExposureModel> Model for ForecastModel<P> {
    fn prepare<'a>(&'a self, evidence: &'a Evidence, _: &'a Ties) -> PerDiff<'a, ModelOutput> {
        let forecaster = Forecaster::new(&self.0, evidence);
        Box::new(move |diff| ModelOutput::Forecast(forecaster.forecast(diff)))
    }
}
