//! `decay`: by a running mean of failures that forgets quickly. `decay-per-cost` divides it by the usual duration.

use anyhow::Result;

use super::Forecaster;
use crate::episode::{Past, decayed};
use crate::prioritize::approach::Approach;
use crate::prioritize::parameters::Parameters;
use crate::subject::{Cycle, TestIndex};

/// These let tests that never failed differ by duration, and keep a new test's score finite.
const LEAST_CHANCE: f64 = 0.01;
const LEAST_SECONDS: f64 = 0.001;

#[derive(Clone)]
struct Decay {
    weight: f64,
    per_cost: bool,
    /// By test, as far as any has run.
    chances: Vec<f64>,
}

pub fn build(per_cost: bool, parameters: &mut Parameters) -> Result<Approach> {
    let decay = Decay { weight: parameters.real("weight", 0.8, 0.0..=1.0)?, per_cost, chances: Vec::new() };
    Ok(Approach::History(Box::new(move |_| Box::new(decay.clone()))))
}

impl Forecaster for Decay {
    fn scores(&self, past: &Past, tests: &[TestIndex]) -> Vec<f64> {
        let score = |&test: &TestIndex| match self.chances.get(test as usize).copied().unwrap_or(0.0) {
            chance if self.per_cost => (chance + LEAST_CHANCE) / (past.of(test).mean_seconds() + LEAST_SECONDS),
            chance => chance,
        };
        tests.iter().map(score).collect()
    }

    fn learn(&mut self, _: &Past, cycle: &Cycle) {
        for runs in cycle.runs_by_test().chunk_by(|a, b| a.test == b.test) {
            let test = runs[0].test as usize;
            self.chances.resize(self.chances.len().max(test + 1), 0.0);
            self.chances[test] = decayed(self.chances[test], runs.iter().any(|run| run.failed), self.weight);
        }
    }
}
