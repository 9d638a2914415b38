//! `lstm`, `rl` and `deeporder` over earlier cycles.

use anyhow::Result;

use crate::episode::CiHistory;
use crate::learn::online::{Kind, Online, Recipe};
use crate::prioritize::algorithm::{Algorithm, HistoryScorer};
use crate::prioritize::parameters::Parameters;
use crate::subject::{Cycle, TestIndex};

pub fn build(kind: Kind, parameters: &mut Parameters) -> Result<Algorithm> {
    let recipe = Recipe {
        kind,
        hidden: parameters.count("hidden", 16, 4..=512, 4)?,
        rate: parameters.real("rate", 0.005, 1e-6..=0.5)?,
        updates: parameters.count("updates", 8, 1..=10_000, 1)?,
    };
    Ok(Algorithm::History(Box::new(move |seed| Box::new(Online::new(recipe, seed)))))
}

impl HistoryScorer for Online {
    fn scores(&self, past: &CiHistory, tests: &[TestIndex]) -> Vec<f64> {
        Online::scores(self, past, tests)
    }

    fn learn(&mut self, past: &CiHistory, cycle: &Cycle) {
        Online::learn(self, past, cycle);
    }
}
