//! Newton's method on the likelihood of which tests failed, given that some did.

use anyhow::Result;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::features::{BuildFeatures, WEIGHTS, WeightVector, weight_names};
use super::mixture::Mixture;
use crate::episode::BuildEvidence;
use crate::evaluate::dot;
use crate::prioritize::parameters::Parameters;
use crate::subject::Cycle;

const GAUSS_SEIDEL_SWEEPS: usize = 50;
/// Learning moves a weight by a few units at most.
const LARGEST_SHIFT: f64 = 100.0;
/// The weight of all a build's failures, where its new ones weigh 1. A test that stays broken teaches little.
const ALL_FAILURES_WEIGHT: f64 = 0.25;

/// How one of a build's tests fared. A test without runs is left out of the comparison.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub runs: f64,
    pub failures: f64,
}

pub struct Outcomes {
    pub by_test: Vec<Tally>,
    pub weight: f64,
}

/// The log-likelihood at some weights, with its gradient and its Fisher information.
pub struct Derivatives {
    pub log_likelihood: f64,
    pub gradient: WeightVector,
    /// The matrix is symmetric, so only its lower half is filled.
    information: Vec<WeightVector>,
}

#[derive(Clone, Copy)]
pub struct Damping {
    /// How many builds with a failure the first weights count for.
    caution: f64,
    /// The share of the information that is kept from one step to the next.
    memory: f64,
}

/// What a project's own builds have taught. It is empty before the first failure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adaptation {
    names: Vec<String>,
    /// What each weight has moved by, so that it still holds when the first weights improve.
    shifts: Vec<f64>,
    /// The rows of the Fisher information's lower half.
    information: Vec<Vec<f64>>,
}

impl Outcomes {
    pub fn all(build: BuildEvidence, cycle: &Cycle) -> Self {
        let mut by_test = vec![Tally::default(); build.tests.len()];
        for run in &cycle.runs {
            let tally = &mut by_test[build.tests.partition_point(|&test| test < run.test)];
            (tally.runs, tally.failures) = (tally.runs + 1.0, tally.failures + f64::from(run.failed));
        }
        Self { by_test, weight: 1.0 }
    }

    /// Among the tests that were not failing already, and among all.
    pub fn new_and_all(build: BuildEvidence, cycle: &Cycle) -> Vec<Self> {
        let all = Self { weight: ALL_FAILURES_WEIGHT, ..Self::all(build, cycle) };
        let unless_failing = |(&test, &tally)| if build.past.of(test).is_failing() { Tally::default() } else { tally };
        let new = Self { by_test: build.tests.iter().zip(&all.by_test).map(unless_failing).collect(), weight: 1.0 };
        // Nothing tells which of the first build's failures its commit brought.
        [new, all].into_iter().filter(|own| build.past.cycles > 0 && own.failures() > 0.0).collect()
    }

    pub fn failures(&self) -> f64 {
        self.by_test.iter().map(|tally| tally.failures).sum()
    }
}

impl Derivatives {
    pub fn new() -> Self {
        Self { log_likelihood: 0.0, gradient: [0.0; WEIGHTS], information: vec![[0.0; WEIGHTS]; WEIGHTS] }
    }

    pub fn add(&mut self, features: &BuildFeatures, outcomes: &[Outcomes], weights: &WeightVector) {
        let mixture = Mixture::new(features, weights);
        let (chances, gradients) = (mixture.chances(), mixture.gradients(features));
        for own @ Outcomes { by_test, weight } in outcomes {
            let odds = izip!(&chances, by_test, &features.tests);
            let odds = odds.map(|(chance, tally, test)| chance * tally.runs * f64::from(test.count)).collect_vec();
            let (total, failures) = (odds.iter().sum::<f64>(), own.failures());
            let mut expected = [0.0; WEIGHTS];
            for (row, odds) in gradients.iter().zip(&odds) {
                expected.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * odds / total);
            }
            for (row, odds, chance, tally) in izip!(&gradients, odds, &chances, by_test) {
                let (observed, predicted) = (weight * tally.failures / failures, weight * odds / total);
                let centred: WeightVector = std::array::from_fn(|at| row[at] - expected[at]);
                self.log_likelihood += observed * (chance / total).ln();
                for (at, own) in centred.into_iter().enumerate().filter(|&(_, own)| own != 0.0) {
                    self.gradient[at] += observed * own;
                    izip!(&mut self.information[at][..=at], &centred)
                        .for_each(|(cell, other)| *cell += predicted * own * other);
                }
            }
        }
    }

    /// Newton's step, with `damping` added to the information's diagonal.
    pub fn step(&self, damping: f64) -> WeightVector {
        let (mut information, mut step) = (self.information.clone(), [0.0; WEIGHTS]);
        for [row, column] in (0..WEIGHTS).array_combinations() {
            information[row][column] = information[column][row];
        }
        // Gauss-Seidel, which converges since the matrix is positive definite.
        let moving = (0..WEIGHTS).filter(|&at| information[at][at] > 0.0 || self.gradient[at] != 0.0).collect_vec();
        for &at in moving.iter().cycle().take(GAUSS_SEIDEL_SWEEPS * moving.len()) {
            let rest = self.gradient[at] - dot(&information[at], &step) - damping * step[at];
            step[at] += rest / (information[at][at] + damping);
        }
        step
    }
}

impl Damping {
    pub fn new(parameters: &mut Parameters, caution: f64) -> Result<Self> {
        Ok(Self {
            caution: parameters.real("caution", caution, 0.01..=1e9)?,
            memory: parameters.real("memory", 1.0, 0.0..=1.0)?,
        })
    }
}

impl Adaptation {
    /// Whether it is empty, or was learnt with the present features and holds nothing absurd.
    pub fn fits(&self) -> bool {
        let has_shape = self.shifts.len() == WEIGHTS && self.information.iter().map(Vec::len).eq(1..=WEIGHTS);
        let is_sound = self.shifts.iter().all(|shift| shift.abs() < LARGEST_SHIFT)
            && self.information.iter().all(|row| row.iter().all(|cell| cell.is_finite()) && row.last() >= Some(&0.0));
        *self == Self::default() || (has_shape && is_sound && self.names == weight_names())
    }

    pub(super) fn applied_to(&self, mut weights: WeightVector) -> WeightVector {
        weights.iter_mut().zip(&self.shifts).for_each(|(weight, shift)| *weight += shift);
        weights
    }

    /// Learns from one build. `weights` have the earlier shifts in them.
    pub(super) fn step(
        &mut self,
        features: &BuildFeatures,
        outcomes: &[Outcomes],
        weights: &WeightVector,
        damping: Damping,
    ) {
        let mut derivatives = Derivatives::new();
        for (row, kept) in derivatives.information.iter_mut().zip(&self.information) {
            row.iter_mut().zip(kept).for_each(|(cell, kept)| *cell = damping.memory * kept);
        }
        derivatives.add(features, outcomes, weights);
        self.shifts = self.applied_to(derivatives.step(damping.caution)).into();
        self.information = derivatives.information.iter().enumerate().map(|(at, row)| row[..=at].into()).collect();
        if self.names.is_empty() {
            self.names = weight_names();
        }
    }
}
