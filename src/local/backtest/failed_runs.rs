//! Reads the state's `failed-runs`, in which each file has a few signals of every test of one run.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use crate::local::build_scoring::{self, RANDOM_DRAWS, TestOutcome};
use crate::prioritize::signals::TestSignals;
use crate::prioritize::{SignalMethod, Ties, signal_methods};
use crate::record::backtest::{FirstFailure, ScoredBuild};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const FOLDER: &str = "failed-runs";

#[derive(Deserialize)]
struct FailedRun {
    /// In source order.
    tests: Vec<RecordedTest>,
}

#[derive(Deserialize)]
struct RecordedTest {
    /// What was known before the run.
    #[serde(rename = "known")]
    signals: TestSignals,
    seconds: f64,
    failed: bool,
}

impl FailedRun {
    fn first_failure(&self, method: SignalMethod) -> Option<FirstFailure> {
        let signals = self.tests.iter().map(|test| test.signals).collect_vec();
        let with_ties = |seed| {
            let order = (method.order)(&signals, &Ties::random(signals.len(), seed));
            let tests = order.iter().map(|&test| &self.tests[test as usize]);
            build_scoring::first_failure(
                tests.map(|test| TestOutcome { seconds: test.seconds, has_failed: test.failed }),
            )
        };
        Some(build_scoring::mean_of(&(0..RANDOM_DRAWS).map(with_ties).collect::<Option<Vec<_>>>()?))
    }
}

/// Only the methods that can order by those signals have a score. The builds have no time, since the runs that passed
/// between them were not kept.
pub fn read(state_folder: &Path) -> Result<Vec<ScoredBuild>> {
    let (folder, mut builds) = (state_folder.join(FOLDER), Vec::new());
    for path in if folder.exists() { files::entries(&folder)? } else { Vec::new() } {
        let run: FailedRun = files::read_versioned(&path, "test state", FORMAT_VERSION, "remove it")?;
        let of_method = |method: SignalMethod| Some((method.name.to_owned(), run.first_failure(method)?));
        builds.push(ScoredBuild {
            seconds: run.tests.iter().map(|test| test.seconds).sum(),
            first_failures: signal_methods().into_iter().filter_map(of_method).collect(),
            ..ScoredBuild::default()
        });
    }
    Ok(builds)
}
