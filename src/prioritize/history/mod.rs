//! The methods of the `history` setting, which know nothing but earlier CI cycles.

pub(super) mod decay;
pub(super) mod firstfail;
pub(super) mod learned;
pub(super) mod recent_failure;

use super::approach::Approach;
use crate::episode::{Past, TestRecord};
use crate::subject::{Cycle, TestIndex};

pub trait Forecaster {
    /// One for each of the tests; the highest runs first.
    fn scores(&self, past: &Past, tests: &[TestIndex]) -> Vec<f64>;

    /// Called once a cycle has been ordered and run, before `past` holds it.
    fn learn(&mut self, _past: &Past, _cycle: &Cycle) {}
}

struct Rule<F>(F);

impl<F: Fn(&TestRecord) -> f64> Forecaster for Rule<F> {
    fn scores(&self, past: &Past, tests: &[TestIndex]) -> Vec<f64> {
        tests.iter().map(|&test| self.0(past.of(test))).collect()
    }
}

/// A method that scores each test by its own record.
pub(super) fn by_record(score: impl Fn(&TestRecord) -> f64 + Copy + Send + Sync + 'static) -> Approach {
    Approach::History(Box::new(move |_| Box::new(Rule(score))))
}
