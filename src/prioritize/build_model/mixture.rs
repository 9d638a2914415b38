//! Each test's chance of failing, as a sum over the causes.
//!
//! The suspects share a chance of 1 by a softmax, and each one divides its part among the tests by another. A test's
//! own chance is log-linear, and is added to that. Only the ratios between the tests' chances have a meaning.

use itertools::{Itertools, izip};

use super::features::{BuildFeatures, OWN, PAIR, SUSPECT, TEST, TestRow, WEIGHTS, WeightVector};

/// A change may break a test that nothing links to it. All tests share this chance.
const UNLINKED_CHANCE: f64 = 0.1;
/// Keeps every chance finite and above zero, whatever the weights are.
const LARGEST_LOGIT: f64 = 200.0;

pub struct Mixture {
    /// For each suspect, the chance that it is the cause.
    pub priors: Vec<f64>,
    /// By suspect and test: the share of that chance which falls on the test.
    pub exposures: Vec<Vec<f32>>,
    /// For each test, the chance that it fails for a reason of its own.
    pub own: Vec<f64>,
    unlinked: f64,
}

fn logit(weights: &[f64], features: &[f32]) -> f64 {
    weights.iter().zip(features).map(|(weight, &value)| weight * f64::from(value)).sum()
}

fn add_scaled(sums: &mut [f64], factor: f64, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += factor * f64::from(value));
}

/// Each logit stands for `counts` equal ones, and gets the share of one of them.
fn weighted_softmax(logits: Vec<f64>, counts: impl Iterator<Item = f32>) -> Vec<f32> {
    let highest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut odds = logits.into_iter().map(|logit| ((logit - highest) as f32).exp()).collect_vec();
    let total: f64 = odds.iter().zip(counts).map(|(odds, count)| f64::from(odds * count)).sum();
    odds.iter_mut().for_each(|odds| *odds /= total as f32);
    odds
}

impl Mixture {
    pub fn new(BuildFeatures { tests, suspects }: &BuildFeatures, weights: &WeightVector) -> Self {
        let counts = || tests.iter().map(|test| test.count);
        let suite = f64::from(counts().sum::<f32>());
        let of_tests = tests.iter().map(|test| logit(&weights[TEST..], &test.exposing.values())).collect_vec();
        let of_suspects = suspects.iter().map(|row| logit(&weights[SUSPECT..], &row.features.values())).collect();
        let exposures = suspects.iter().map(|row| {
            let pairs = row.pairs.iter().zip(&of_tests);
            weighted_softmax(pairs.map(|(pair, own)| own + logit(&weights[PAIR..], &pair.values())).collect(), counts())
        });
        let own_chance = |test: &TestRow| {
            let own = logit(weights, &test.record.values()) + logit(&weights[OWN..], &test.own.values());
            // A failing test fails again with a chance that does not depend on how many other tests there are.
            own.clamp(-LARGEST_LOGIT, LARGEST_LOGIT).exp() / if test.is_failing { 1.0 } else { suite }
        };
        Self {
            priors: weighted_softmax(of_suspects, std::iter::repeat(1.0)).into_iter().map(f64::from).collect(),
            exposures: exposures.collect(),
            own: tests.iter().map(own_chance).collect(),
            unlinked: if suspects.is_empty() { 0.0 } else { UNLINKED_CHANCE / suite },
        }
    }

    pub fn chances(&self) -> Vec<f64> {
        self.chances_under(&self.priors)
    }

    /// With these in place of the suspects' priors.
    pub fn chances_under(&self, priors: &[f64]) -> Vec<f64> {
        let mut chances = self.own.iter().map(|own| own + self.unlinked).collect_vec();
        priors.iter().zip(&self.exposures).for_each(|(&prior, shares)| add_scaled(&mut chances, prior, shares));
        chances
    }

    /// For each test, the derivatives of the logarithm of its chance by the weights.
    pub fn gradients(&self, BuildFeatures { tests, suspects }: &BuildFeatures) -> Vec<WeightVector> {
        let (chances, mut gradients) = (self.chances(), vec![[0.0; WEIGHTS]; tests.len()]);
        for (gradient, test, own, chance) in izip!(&mut gradients, tests, &self.own, &chances) {
            add_scaled(gradient, own / chance, &test.record.values());
            add_scaled(&mut gradient[OWN..], own / chance, &test.own.values());
        }
        // The derivative of a softmax's logarithm is a feature less its mean under that softmax.
        let mut of_all_suspects = [0.0; WEIGHTS];
        for (row, &prior) in suspects.iter().zip(&self.priors) {
            add_scaled(&mut of_all_suspects[SUSPECT..], prior, &row.features.values());
        }
        for (row, prior, exposures) in izip!(suspects, &self.priors, &self.exposures) {
            let mut means = of_all_suspects;
            for (test, pair, exposure) in izip!(tests, &row.pairs, exposures) {
                add_scaled(&mut means[TEST..], f64::from(exposure * test.count), &test.exposing.values());
                add_scaled(&mut means[PAIR..], f64::from(exposure * test.count), &pair.values());
            }
            for (gradient, test, pair, &exposure, chance) in
                izip!(&mut gradients, tests, &row.pairs, exposures, &chances)
            {
                let share = prior * f64::from(exposure) / chance;
                add_scaled(&mut gradient[SUSPECT..], share, &row.features.values());
                add_scaled(&mut gradient[TEST..], share, &test.exposing.values());
                add_scaled(&mut gradient[PAIR..], share, &pair.values());
                izip!(&mut gradient[SUSPECT..], &means[SUSPECT..]).for_each(|(sum, mean)| *sum -= share * mean);
            }
        }
        gradients
    }
}
