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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::Setting;
    use crate::prioritize::fixtures::{assert_close, cycle, method};

    #[test]
    fn each_rule_scores_a_record_by_its_formula() {
        // Test 0 failed twice and then passed, test 1 only passed, and test 2 is new.
        let (cycles, mut past) = ([true, true, false].map(|failed| cycle(&[(0, failed), (1, false)])), Past::new(3));
        cycles.iter().for_each(|cycle| past.add(cycle));
        let decayed = |weight: f64| (weight + (1.0 - weight) * weight) * (1.0 - weight);
        for (name, expected) in [
            ("cost", [-3.0, -3.0, 0.0]),
            ("recent-failure", [1.0, -1.0, -1.0]),
            ("decay", [0.192, 0.0, 0.0]),
            ("decay-per-cost", [0.202 / 3.001, 0.01 / 3.001, 10.0]),
            ("firstfail", [0.192 + decayed(0.2) + decayed(0.05) + 0.5_f64.sqrt(), 0.0, 0.0]),
        ] {
            let mut forecaster = method(name, Setting::History).forecaster(0).unwrap();
            // `firstfail` is checked as it starts, before any step.
            cycles.iter().filter(|_| name != "firstfail").for_each(|cycle| forecaster.learn(&past, cycle));
            assert_close(&forecaster.scores(&past, &[0, 1, 2]), &expected);
        }
    }

    #[test]
    fn a_network_learns_that_a_test_which_just_failed_will_pass() {
        let mut forecaster = method("deeporder/rate=0.05", Setting::History).forecaster(0).unwrap();
        let mut past = Past::new(2);
        for number in 0..12 {
            let (scores, failing) = (forecaster.scores(&past, &[0, 1]), number % 2);
            assert!(number < 9 || scores[failing] > scores[1 - failing], "{number}: {scores:?}");
            let cycle = cycle(&[(0, failing == 0), (1, failing == 1)]);
            forecaster.learn(&past, &cycle);
            past.add(&cycle);
        }
    }
}
