//! `decay`: by a running mean of failures that forgets quickly. `decay-rate` adds the smoothed rate of all failures.

use anyhow::Result;

use crate::episode::{BuildEvidence, QUICK_DECAY, decayed};
use crate::prioritize::algorithm::{Algorithm, BuildScorer};
use crate::prioritize::parameters::Parameters;
use crate::subject::{Cycle, TestIndex};

#[derive(Clone)]
struct Decay {
    weight: f64,
    rate: Option<FailureRate>,
    /// For each test, its running mean. The history keeps such means only for three fixed weights.
    chances: Vec<f64>,
}

/// Every test starts as if it had failed in `prior_failures` of `prior_cycles`.
#[derive(Clone, Copy)]
struct FailureRate {
    weight: f64,
    prior_failures: f64,
    prior_cycles: f64,
}

pub fn build(parameters: &mut Parameters) -> Result<Algorithm> {
    decay(None, parameters)
}

pub fn with_rate(parameters: &mut Parameters) -> Result<Algorithm> {
    let rate = FailureRate {
        weight: parameters.real("rate_weight", 1.0, 0.0..=100.0)?,
        prior_failures: parameters.real("prior_failures", 0.5, 0.0..=100.0)?,
        prior_cycles: parameters.real("prior_cycles", 2.0, 0.01..=1000.0)?,
    };
    decay(Some(rate), parameters)
}

fn decay(rate: Option<FailureRate>, parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::of_scorer(Decay {
        weight: parameters.real("weight", QUICK_DECAY, 0.0..=1.0)?,
        rate,
        chances: Vec::new(),
    }))
}

impl BuildScorer for Decay {
    fn scores(&mut self, BuildEvidence { past, tests, .. }: BuildEvidence) -> Vec<f64> {
        let score = |&test: &TestIndex| {
            let (failures, cycles) = (past.of(test).failures as f64, past.of(test).cycles as f64);
            let rate = self.rate.map(|own| own.weight * (failures + own.prior_failures) / (cycles + own.prior_cycles));
            let own = self.chances.get(test as usize).copied().unwrap_or(0.0);
            // `test` cannot play its earlier runs through `learn`, so the default weight reads the history's own mean.
            (if self.weight == QUICK_DECAY { past.of(test).decayed.quick } else { own }) + rate.unwrap_or(0.0)
        };
        tests.iter().map(score).collect()
    }

    fn learn(&mut self, _: BuildEvidence, cycle: &Cycle) {
        cycle.for_each_test(|test, runs| {
            let test = test as usize;
            self.chances.resize(self.chances.len().max(test + 1), 0.0);
            self.chances[test] = decayed(self.chances[test], runs.iter().any(|run| run.failed), self.weight);
        });
    }
}
