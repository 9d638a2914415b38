//! The methods of the `history` setting, which know nothing but earlier CI cycles.

pub mod coleman;
pub mod decay;
pub mod learned;
pub mod recent_failure;

use crate::episode::TestRecord;
use crate::prioritize::algorithm::Algorithm;

/// A method that scores each test by its own record.
pub fn by_record(score: fn(&TestRecord) -> f64) -> Algorithm {
    Algorithm::of_rule(move |build| build.tests.iter().map(|&test| score(build.past.of(test))).collect())
}

#[cfg(test)]
mod tests {
    use crate::episode::{CiHistory, Setting};
    use crate::prioritize::fixtures::{assert_close, cycle, history_evidence, method};

    #[test]
    fn each_rule_scores_a_record_by_its_formula() {
        // Test 0 failed twice and then passed, test 1 only passed, and test 2 is new.
        let (cycles, mut past) =
            ([true, true, false].map(|failed| cycle(&[(0, failed), (1, false)])), CiHistory::new(3));
        cycles.iter().for_each(|cycle| past.add(cycle));
        for (name, expected) in [
            ("cost", [-3.0, -3.0, 0.0]),
            ("last-duration", [-3.0, -3.0, 0.0]),
            ("recent-failure", [0.5, 0.0, 0.0]),
            ("recent-failure-per-cost", [0.51 / 3.001, 0.01 / 3.001, 10.0]),
            ("decay-rate", [0.192 + 2.5 / 5.0, 0.5 / 5.0, 0.5 / 2.0]),
            ("decay-rate/weight=0.5/rate_weight=2/prior_failures=1/prior_cycles=5", [0.375 + 0.75, 0.25, 0.4]),
            ("decay", [0.192, 0.0, 0.0]),
            ("decay-per-cost", [0.202 / 3.001, 0.01 / 3.001, 10.0]),
        ] {
            let mut scorer = method(name, Setting::HISTORY).build_scorer(None, 0).unwrap().unwrap();
            cycles.iter().for_each(|cycle| scorer.learn(history_evidence(&past, &[]), cycle));
            assert_close(&scorer.scores(history_evidence(&past, &[0, 1, 2])), &expected);
        }
    }

    #[test]
    fn a_network_learns_that_a_test_which_just_failed_will_pass() {
        let mut scorer = method("deeporder/rate=0.05", Setting::HISTORY).build_scorer(None, 0).unwrap().unwrap();
        let mut past = CiHistory::new(2);
        for number in 0..12 {
            let (scores, failing) = (scorer.scores(history_evidence(&past, &[0, 1])), number % 2);
            assert!(number < 9 || scores[failing] > scores[1 - failing], "{number}: {scores:?}");
            let cycle = cycle(&[(0, failing == 0), (1, failing == 1)]);
            scorer.learn(history_evidence(&past, &[]), &cycle);
            past.add(&cycle);
        }
    }

    #[test]
    fn retecs_learns_that_a_test_which_just_failed_will_fail_again() {
        let method = method("retecs/rate=0.02/first_updates=30", Setting::HISTORY);
        let (mut scorer, mut past) = (method.build_scorer(None, 0).unwrap().unwrap(), CiHistory::new(3));
        assert_eq!(scorer.scores(history_evidence(&past, &[0, 1, 2])), [0.0; 3]);
        for _ in 0..15 {
            let cycle = cycle(&[(0, false), (1, true), (2, false)]);
            scorer.learn(history_evidence(&past, &[0, 1, 2]), &cycle);
            past.add(&cycle);
        }
        let scores = scorer.scores(history_evidence(&past, &[0, 1, 2]));
        assert!(scores[1] > scores[0] && scores[0] == scores[2], "{scores:?}");
    }
}
