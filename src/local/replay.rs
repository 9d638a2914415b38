//! Stores the runs that had a failure, and tells how soon each method would have found it.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::candidates::Candidates;
use super::history::CombinedResult;
use crate::evaluate::mean;
use crate::prioritize::signals::TestSignals;
use crate::prioritize::{SignalMethod, Ties, build_signals, signal_methods};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const FOLDER: &str = "failed-runs";
/// Each run is replayed with this many ways of breaking ties.
const TIE_SEEDS: u64 = 20;

#[derive(Serialize, Deserialize)]
struct FailedRun {
    format_version: u32,
    /// In source order.
    tests: Vec<RecordedTest>,
}

#[derive(Serialize, Deserialize)]
struct RecordedTest {
    /// What was known before the run.
    #[serde(rename = "known")]
    signals: TestSignals,
    seconds: f64,
    failed: bool,
}

/// Both count the failing test itself.
struct FirstFailure {
    rank: usize,
    seconds: f64,
}

/// One method's means over the stored runs.
#[derive(Serialize)]
pub struct ReplayScore {
    pub method: &'static str,
    pub runs: usize,
    pub first_failure_rank: f64,
    pub first_failure_seconds: f64,
}

pub(super) fn record(state_folder: &Path, candidates: &Candidates, results: &[CombinedResult]) -> Result<()> {
    let signals = build_signals::signals(candidates.evidence.build(), &candidates.scores);
    let recorded = |(position, result): (Option<usize>, &CombinedResult)| RecordedTest {
        signals: position.map(|position| signals[position]).unwrap_or_default(),
        seconds: result.seconds,
        failed: result.has_failed,
    };
    let placed = candidates.positions_of(results).into_iter().zip(results);
    let in_source_order = placed.sorted_by_key(|(position, _)| position.unwrap_or(usize::MAX));
    let run = FailedRun { format_version: FORMAT_VERSION, tests: in_source_order.map(recorded).collect() };
    let name = format!("{}.json", jiff::Timestamp::now().as_millisecond());
    files::write(&state_folder.join(FOLDER).join(name), serde_json::to_vec(&run)?)
}

impl FailedRun {
    /// One for each way of breaking ties.
    fn first_failures(&self, method: SignalMethod) -> Vec<FirstFailure> {
        let signals = self.tests.iter().map(|test| test.signals).collect_vec();
        let first_failure = |seed| {
            let order = (method.order)(&signals, &Ties::random(signals.len(), seed));
            let tests = order.iter().map(|&test| &self.tests[test as usize]);
            let rank = tests.clone().position(|test| test.failed)? + 1;
            Some(FirstFailure { rank, seconds: tests.take(rank).map(|test| test.seconds).sum() })
        };
        (0..TIE_SEEDS).filter_map(first_failure).collect()
    }
}

/// The first score is that of the suite's original order.
pub fn score_methods(state_folder: &Path) -> Result<Vec<ReplayScore>> {
    let folder = state_folder.join(FOLDER);
    let mut failures_by_method = signal_methods().into_iter().map(|method| (method, Vec::new())).collect_vec();
    for path in if folder.exists() { files::entries(&folder)? } else { Vec::new() } {
        let run: FailedRun = files::read_versioned(&path, "test state", FORMAT_VERSION, "remove it")?;
        for (method, failures) in &mut failures_by_method {
            failures.extend(run.first_failures(*method));
        }
    }
    ensure!(
        failures_by_method.iter().all(|(_, failures)| !failures.is_empty()),
        "{} holds no run that had a failure and went to its end; run `firstfail test` without --fail-fast until one does",
        state_folder.display()
    );
    let score = |(method, failures): &(SignalMethod, Vec<FirstFailure>)| ReplayScore {
        method: method.name,
        runs: failures.len() / TIE_SEEDS as usize,
        first_failure_rank: mean(failures.iter().map(|failure| failure.rank as f64)).unwrap_or_default(),
        first_failure_seconds: mean(failures.iter().map(|failure| failure.seconds)).unwrap_or_default(),
    };
    Ok(failures_by_method.iter().map(score).collect())
}
