//! `firstfail`, and its rivals `mlp` and `boosted-trees`. They share features, lessons, loss and the greedy step, so
//! only the model differs.

use anyhow::Result;

use super::approach::{Answer, Approach, Learner, Reader};
use super::expected_gain::ExpectedGain;
use super::parameters::Parameters;
use super::rankers::Ranker;
use super::{Model, Ties, Trained};
use crate::episode::{Evidence, Training};
use crate::learn::exposure::{Boosting, Committee, Forecaster, Forest, Predictor, Recipe, Regimen, Shape};
use crate::learn::{Schedule, Weights};

pub const NAME: &str = "firstfail";

pub fn build(parameters: &mut Parameters) -> Result<Approach> {
    network(!parameters.ablation.no_graph, parameters)
}

pub fn network(passes_messages: bool, parameters: &mut Parameters) -> Result<Approach> {
    let recipe = Recipe {
        shape: Shape { hidden: parameters.count("hidden", 16, 4..=512, 1)?, passes_messages },
        regimen: regimen(0.01, parameters)?,
    };
    Ok(Approach::Learned(Box::new(recipe), Ranker::ExpectedGain(ExpectedGain::new(parameters)?)))
}

pub fn boosted_trees(parameters: &mut Parameters) -> Result<Approach> {
    let boosting = Boosting { depth: parameters.count("depth", 4, 1..=10, 1)?, regimen: regimen(0.2, parameters)? };
    Ok(Approach::Learned(Box::new(boosting), Ranker::ExpectedGain(ExpectedGain::new(parameters)?)))
}

fn regimen(rate: f64, parameters: &mut Parameters) -> Result<Regimen> {
    Ok(Regimen {
        members: parameters.count("members", 3, 1..=32, 1)?,
        alpha: parameters.real("alpha", 0.5, 0.0..=1.0)?,
        schedule: parameters.schedule(Schedule { rate, patience: 5, max_epochs: 200 })?,
    })
}

impl Learner for Recipe {
    fn train(&self, training: &Training) -> Trained {
        self.fit(training, None)
    }

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        Some(Box::new(Exposure(Committee::restore(self.shape, weights)?)))
    }

    fn judges<'a>(&self, training: &'a Training) -> Vec<&'a String> {
        self.regimen.judges(training)
    }

    fn recipe(&self) -> Option<Recipe> {
        Some(*self)
    }
}

impl Learner for Boosting {
    fn train(&self, training: &Training) -> Trained {
        self.fit(training)
    }

    fn judges<'a>(&self, training: &'a Training) -> Vec<&'a String> {
        self.regimen.judges(training)
    }

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        Some(Box::new(Exposure(Forest::restore(weights)?)))
    }
}

pub(super) struct Exposure<P>(pub P);

impl<P: Predictor> Model for Exposure<P> {
    fn read<'a>(&'a self, evidence: &'a Evidence, _: &'a Ties) -> Reader<'a, Answer> {
        let forecaster = Forecaster::new(&self.0, evidence);
        Box::new(move |diff| Answer::Forecast(forecaster.forecast(diff)))
    }
}
