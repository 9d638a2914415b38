//! The signals that `firstfail replay` orders a recorded run by, read from the run's evidence.

use itertools::{Itertools, izip};

use super::commit_signals::coverage::ChangeCoverage;
use super::commit_signals::words::{TestWords, query};
use super::signals::{SignalWeights, TestSignals};
use crate::episode::BuildEvidence;

/// For each of the build's tests. `scores` are those that it was ordered by.
pub fn signals(build @ BuildEvidence { past, tests, commit }: BuildEvidence, scores: &[f64]) -> Vec<TestSignals> {
    let length_weight = SignalWeights::default().length_weight;
    let words = TestWords::new(true).scores(build, &|index| index.bm25(&query(commit), length_weight));
    let signals = izip!(tests, words, coverage(build), scores).map(|(&test, words, coverage, &score)| TestSignals {
        words,
        coverage,
        failures: past.of(test).running.failures,
        is_edited: commit.is_edited(test),
        seconds: past.of(test).running.seconds,
        score: Some(score),
        ..TestSignals::default()
    });
    signals.collect_vec()
}

/// For each of the build's tests. Each changed function counts 1, which the tests that covered it share.
pub fn coverage(build: BuildEvidence) -> Vec<f64> {
    ChangeCoverage::of(build).sums(0.0, 1.0).into_iter().map(Option::unwrap_or_default).collect()
}
