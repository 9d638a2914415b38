//! A blend of a few signals with fixed weights. It is `firstfail-test` on code, where no test has a record to learn from.

use itertools::Itertools;
use serde::Deserialize;

use super::algorithm::{Model, ModelOutput};
use super::expected_gain::ExpectedGain;
use super::{Order, Ties};
use crate::episode::{Diff, Edit, Evidence};
use crate::evaluate::median;

/// The chance that one of the tests which nothing points to fails. It is set by hand.
const ANY_TEST_CHANCE: f64 = 0.02;
/// What a runner spends on any test, so that the clock's noise does not decide among quick ones.
const OVERHEAD_SECONDS: f64 = 0.002;

#[derive(Clone, Copy)]
pub struct SignalWeights {
    /// BM25's weight of a text's length.
    pub length_weight: f64,
    /// A test's chance is proportional to this power of its BM25 score.
    pub sharpness: f64,
    /// The share of a change's risk that coverage accounts for, where there is any. The rest goes by words.
    pub covered: f64,
    /// The chance that one of the tests which failed lately fails again.
    pub again: f64,
    /// The chance that one of the edited tests fails.
    pub edited: f64,
}

impl Default for SignalWeights {
    /// The best trial of `results/tuning-lexical`, except for `edited`, which is set by hand.
    fn default() -> Self {
        Self { length_weight: 1.0, sharpness: 3.0, covered: 0.8, again: 0.1, edited: 0.3 }
    }
}

/// What was known of a test before a run. The state's `failed-runs` hold these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct TestSignals {
    /// How well its words match the change's.
    pub words: f64,
    /// How much of the change it covers. Only its ratio to that of other tests matters.
    pub coverage: f64,
    /// A running mean of its failures.
    pub failures: f64,
    pub is_edited: bool,
    pub seconds: Option<f64>,
    /// How many cases of the same function come before it.
    #[serde(rename = "twins")]
    pub earlier_cases: u32,
}

/// By test, its chance of failing first. An edit stands for its whole methods, as lines move between commits.
pub(super) fn coverage<'a>(
    model: &'a dyn Model,
    evidence: &'a Evidence,
    ties: &'a Ties,
) -> impl Fn(&[(usize, &str)]) -> Vec<f64> {
    let (program, forecast) = (&evidence.program, model.prepare(evidence, ties));
    let by_method = program.statements().map(|(node, ..)| (program.method_of(node) as usize, node)).into_group_map();
    move |changed_with_words| {
        let edit = |(method, words): &(usize, &str)| {
            Some(Edit { nodes: by_method.get(method)?.clone(), tokens: (*words).into(), ..Edit::default() })
        };
        let mut chances = vec![0.0; evidence.tests];
        if let ModelOutput::Forecast(forecast) =
            forecast(Some(&Diff::new(changed_with_words.iter().filter_map(edit).collect())))
        {
            for pick in ExpectedGain::PER_SECOND.picks(&forecast, evidence, ties) {
                chances[pick.test as usize] = pick.gain;
            }
        }
        chances
    }
}

/// The test with the highest `score` first.
pub(super) fn order_by(tests: &[TestSignals], ties: &Ties, score: fn(&TestSignals) -> f64) -> Order {
    ties.highest_first((0..).zip(tests.iter().map(score)))
}

/// The order that `firstfail test` gave one of those runs.
pub(super) fn recorded_order(tests: &[TestSignals], ties: &Ties) -> Order {
    SignalWeights::default().order(tests, ties)
}

impl SignalWeights {
    /// The best chance for its time first.
    pub fn order(self, tests: &[TestSignals], ties: &Ties) -> Order {
        ties.highest_first((0..).zip(self.chances_per_second(tests)))
    }

    fn chances_per_second(self, tests: &[TestSignals]) -> Vec<f64> {
        // Each signal has a fixed chance to share out; weights that add up to less than `least` leave some of it.
        let shares = |least: f64, weight: &dyn Fn(&TestSignals) -> f64| {
            let weights = tests.iter().map(weight).collect_vec();
            let total = weights.iter().sum::<f64>().max(least);
            weights.into_iter().map(|own| if total > 0.0 { own / total } else { 0.0 }).collect_vec()
        };
        // Cases of one function tend to fail together.
        let novelty = |test: &TestSignals| 1.0 / (f64::from(test.earlier_cases) + 1.0);
        let words = shares(0.0, &|test| test.words.powf(self.sharpness) * novelty(test));
        let edited = shares(0.0, &|test| f64::from(test.is_edited) * novelty(test));
        let (covered, failed) =
            (shares(0.0, &|test| test.coverage), shares(1.0, &|test| test.failures * novelty(test)));
        let by_coverage = if covered.iter().any(|&share| share > 0.0) { self.covered } else { 0.0 };
        let median_seconds = median(tests.iter().filter_map(|test| test.seconds)).unwrap_or(0.0);
        let chance_per_second = |(at, test): (usize, &TestSignals)| {
            let by_change = by_coverage * covered[at] + (1.0 - by_coverage) * words[at];
            let chance = by_change / 2.0
                + self.again * failed[at]
                + self.edited * edited[at]
                + ANY_TEST_CHANCE / tests.len() as f64;
            chance / (test.seconds.unwrap_or(median_seconds).max(0.0) + OVERHEAD_SECONDS)
        };
        tests.iter().enumerate().map(chance_per_second).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prioritize::fixtures::assert_chances;

    #[test]
    fn each_signal_moves_a_test_forward() {
        let plain = TestSignals { words: 1.0, seconds: Some(1.0), ..TestSignals::default() };
        for favoured in [
            TestSignals { words: 2.0, ..plain },
            TestSignals { coverage: 0.1, ..plain },
            TestSignals { failures: 0.1, ..plain },
            TestSignals { is_edited: true, ..plain },
            TestSignals { seconds: Some(0.5), ..plain },
        ] {
            assert_eq!(
                SignalWeights::default()
                    .order(&[TestSignals { earlier_cases: 1, ..plain }, plain, favoured], &Ties::suite_order(3, 0)),
                [2, 1, 0]
            );
        }
    }

    #[test]
    fn a_chance_is_the_weighted_sum_of_a_tests_shares() {
        let none = TestSignals::default();
        let tests = [
            TestSignals { words: 2.0, is_edited: true, ..none },
            TestSignals { words: 1.0, earlier_cases: 1, coverage: 0.1, ..none },
            TestSignals { coverage: 0.3, failures: 0.4, ..none },
            TestSignals { is_edited: true, earlier_cases: 2, failures: 0.6, ..none },
            none,
        ];
        let (words, coverage) = ([8.0 / 8.5, 0.5 / 8.5, 0.0, 0.0, 0.0], [0.0, 0.25, 0.75, 0.0, 0.0]);
        let rest = [0.3 * 0.75, 0.0, 0.1 * 0.4, 0.3 * 0.25 + 0.1 * 0.2, 0.0];
        // Where no test has coverage, the words get its part.
        for (scale, of_words, of_coverage) in [(1.0, 0.1, 0.4), (0.0, 0.5, 0.0)] {
            let chances =
                [0, 1, 2, 3, 4].map(|at| of_words * words[at] + of_coverage * coverage[at] + rest[at] + 0.02 / 5.0);
            assert_chances(&chances, OVERHEAD_SECONDS, |seconds| {
                let timed = |(test, own): (&TestSignals, f64)| TestSignals {
                    seconds: Some(own),
                    coverage: scale * test.coverage,
                    ..*test
                };
                let weights =
                    SignalWeights { length_weight: 1.0, sharpness: 3.0, covered: 0.8, again: 0.1, edited: 0.3 };
                weights.order(&tests.iter().zip(seconds).map(timed).collect_vec(), &Ties::suite_order(5, 0))
            });
        }
    }

    #[test]
    fn a_test_that_was_never_timed_lasts_as_long_as_the_median_one() {
        let seconds = [Some(9.0), Some(4.0), None, Some(1.0), Some(2.0)];
        let tests = seconds.map(|seconds| TestSignals { seconds, ..TestSignals::default() });
        assert_eq!(SignalWeights::default().order(&tests, &Ties::suite_order(5, 0)), [3, 4, 2, 1, 0]);
    }
}
