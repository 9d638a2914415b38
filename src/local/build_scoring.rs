//! Tells how soon each method would have met a build's failures, from what was known before the build.

use itertools::Itertools;

use super::confidence;
use super::method::{Orderer, RANDOM};
use crate::episode::BuildEvidence;
use crate::prioritize::ORIGINAL;
use crate::record::backtest::{FirstFailure, ScoredBuild};
use crate::subject::TestIndex;

/// `random` is the mean of this many orders.
pub const RANDOM_DRAWS: u64 = 20;

#[derive(Clone, Copy)]
pub struct TestOutcome {
    pub seconds: f64,
    pub has_failed: bool,
}

pub struct BuildOutcome {
    pub time: Option<i64>,
    /// For each of the build's tests. It is `None` for one that the command does not select. One that was selected
    /// but did not run counts as passing, in its usual time.
    pub tests: Vec<Option<TestOutcome>>,
    /// The positions of the tests in the project's present order.
    pub present_order: Vec<TestIndex>,
    pub is_partial: bool,
    /// Its failures would have been seen wherever they were in the order, so `--confidence` may learn from them.
    pub is_fair_sample: bool,
}

impl BuildOutcome {
    fn failed_positions(&self) -> impl Iterator<Item = usize> {
        self.tests.iter().positions(|test| test.is_some_and(|test| test.has_failed))
    }

    /// The least share of the order that holds a new failure, if the build is a fair sample of that.
    pub fn needed_share(&self, order: &[TestIndex], build: BuildEvidence) -> Option<f64> {
        let shares = confidence::needed_shares(order, build);
        let new = self.failed_positions().filter(|&at| !build.past.of(build.tests[at]).is_failing());
        // Nothing tells which failures of the first build are new.
        new.map(|at| shares[at]).min_by(f64::total_cmp).filter(|_| self.is_fair_sample && build.past.cycles > 0)
    }

    fn first_failure(&self, order: &[TestIndex], build: BuildEvidence) -> Option<FirstFailure> {
        let tests = order.iter().filter_map(|&position| self.tests[position as usize]);
        Some(FirstFailure { needed_share: self.needed_share(order, build), ..first_failure(tests)? })
    }

    /// The methods are asked only about a build that failed.
    pub fn score(&self, build: BuildEvidence, methods: &mut [Orderer]) -> ScoredBuild {
        let of_method = |method: &mut Orderer| {
            let first = match method.name.as_str() {
                // The present order need not be the one that `--confidence` would cut.
                ORIGINAL => FirstFailure { needed_share: None, ..self.first_failure(&self.present_order, build)? },
                RANDOM => {
                    let draws = (0..RANDOM_DRAWS).map(|draw| self.first_failure(&method.order(build, draw), build));
                    mean_of(&draws.collect::<Option<Vec<_>>>()?)
                }
                _ => self.first_failure(&method.order(build, 0), build)?,
            };
            Some((method.name.clone(), first))
        };
        let has_failed = self.failed_positions().next().is_some();
        ScoredBuild {
            time: self.time,
            seconds: self.tests.iter().flatten().map(|test| test.seconds).sum(),
            is_partial: self.is_partial,
            fails_again: self.failed_positions().any(|at| build.past.of(build.tests[at]).is_failing()),
            first_failures: methods.iter_mut().filter(|_| has_failed).filter_map(of_method).collect(),
        }
    }
}

/// The tests are in the order in which they run.
pub fn first_failure(tests: impl Iterator<Item = TestOutcome> + Clone) -> Option<FirstFailure> {
    let (before, failed) = tests.clone().find_position(|test| test.has_failed)?;
    let start = tests.take(before).fold(0.0, |sum, test| sum + test.seconds);
    Some(FirstFailure { rank: (before + 1) as f64, seconds: start + failed.seconds, start, needed_share: None })
}

/// The needed share is that of the first order, since a mean would hide its spread.
pub fn mean_of(draws: &[FirstFailure]) -> FirstFailure {
    let mean = |part: fn(&FirstFailure) -> f64| draws.iter().map(part).sum::<f64>() / draws.len() as f64;
    FirstFailure {
        rank: mean(|own| own.rank),
        seconds: mean(|own| own.seconds),
        start: mean(|own| own.start),
        ..draws[0]
    }
}
