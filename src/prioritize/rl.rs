//! `rl`: a DQN agent that picks one test after another.

use anyhow::Result;

use super::approach::{Answer, Approach, Learner, Reader};
use super::parameters::Parameters;
use super::rankers::Ranker;
use super::{Model, Ties, Trained, neural};
use crate::episode::{Evidence, Training};
use crate::learn::Weights;
use crate::learn::dqn::{self, Policy, Recipe, Terrain};

pub fn build(parameters: &mut Parameters) -> Result<Approach> {
    let recipe = Recipe {
        hidden: parameters.count("hidden", 32, 4..=512, 1)?,
        alpha: parameters.real("alpha", 0.5, 0.0..=1.0)?,
        discount: parameters.real("discount", 0.5, 0.0..=0.999)?,
        exploration: parameters.real("exploration", 0.2, 0.0..=1.0)?,
        schedule: parameters.schedule(neural::SCHEDULE)?,
    };
    // The agent answers with an order, so no ranker comes into play.
    Ok(Approach::Learned(Box::new(recipe), Ranker::Probability))
}

impl Learner for Recipe {
    fn train(&self, training: &Training) -> Trained {
        dqn::fit(*self, training).map(|policy| policy.weights())
    }

    fn restore(&self, weights: &Weights) -> Option<Box<dyn Model>> {
        Some(Box::new(Policy::restore(self.hidden, weights)?))
    }
}

impl Model for Policy {
    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Answer> {
        let terrain = Terrain::new(evidence);
        Box::new(move |diff| Answer::Order(self.order(&terrain, diff, &ties.0).collect()))
    }
}
