//! The paper's four ways from a network's scores to an order.

mod pareto;
mod weighted;

use anyhow::Result;

use super::expected_gain::ExpectedGain;
use super::parameters::Parameters;
use super::{Order, Ties};
use crate::episode::Evidence;
use crate::subject::TestIndex;

pub enum Ranker {
    Probability,
    Weighted(weighted::Weights),
    /// Sorts like `Probability`, but its network is trained on pairs of tests.
    LearningToRank,
    Pareto,
    /// For models that answer with a forecast.
    ExpectedGain(ExpectedGain),
}

impl Ranker {
    pub const NAMES: [&str; 4] = ["probability", "weighted", "learning-to-rank", "pareto"];

    pub fn new(parameters: &mut Parameters) -> Result<Self> {
        let weights = weighted::Weights {
            cost: parameters.real("cost_weight", 0.1, 0.0..=100.0)?,
            mutation: parameters.real("mutation_weight", 0.1, 0.0..=100.0)?,
        };
        Ok(match parameters.choice("ranker", "weighted", &Self::NAMES)? {
            "probability" => Self::Probability,
            "learning-to-rank" => Self::LearningToRank,
            "pareto" => Self::Pareto,
            _ => Self::Weighted(weights),
        })
    }

    pub fn order(&self, scores: &[(TestIndex, f64)], evidence: &Evidence, ties: &Ties) -> Order {
        match self {
            Self::Probability | Self::LearningToRank | Self::ExpectedGain(_) => {
                ties.highest_first(scores.iter().copied())
            }
            Self::Weighted(weights) => weighted::order(*weights, scores, evidence, ties),
            Self::Pareto => pareto::order(scores, evidence, ties),
        }
    }
}
