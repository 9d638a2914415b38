//! What one run of `test` adds to the state. A shard stores its own, until those of the other shards have come.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::coverage::recorded::RecordedCoverage;
use super::coverage::schedule;
use super::history::{CombinedResult, SeenFailure, TestHistory};
use crate::prioritize::build_model::Adaptation;
use crate::record::backtest::{FirstFailure, ScoredBuild};
use crate::runners::Precedence;
use crate::support::files;

#[derive(Default, Serialize, Deserialize)]
pub struct TestRunRecord {
    pub head: Option<String>,
    /// Something other than a failed test went wrong, so tests may be missing.
    pub has_error: bool,
    pub results: Vec<CombinedResult>,
    /// How many cases ran, where that was all of them.
    pub cases: Option<usize>,
    /// The tests that `--confidence` left out.
    pub left_out: Vec<String>,
    pub precedences: BTreeSet<Precedence>,
    pub failure_in_default_order: Option<SeenFailure>,
    pub adaptation: Option<Adaptation>,
    pub coverage: RecordedCoverage,
    pub build: ScoredBuild,
}

impl TestRunRecord {
    fn is_empty(&self) -> bool {
        self.results.is_empty() && self.left_out.is_empty()
    }
}

/// For a run without shards.
pub fn store_whole_run(record: TestRunRecord, state_folder: &Path, runner_name: &str) -> Result<()> {
    if record.is_empty() {
        return Ok(());
    }
    files::make_folder(state_folder)?;
    let _lock = files::lock(state_folder);
    store(vec![record], true, state_folder, runner_name)
}

/// Stores the records as one run. The caller holds the state folder's lock.
pub fn store(records: Vec<TestRunRecord>, is_whole: bool, state_folder: &Path, runner_name: &str) -> Result<()> {
    let mut history = TestHistory::load(state_folder, runner_name)?;
    if records.iter().all(TestRunRecord::is_empty) {
        return Ok(());
    }
    let results = records.iter().flat_map(|record| record.results.iter().cloned()).collect_vec();
    add_results(&mut history, results);
    history.record_left_out(&records.iter().flat_map(|record| &record.left_out).collect());
    let suite = &mut history.suite;
    let cases = records.iter().map(|record| record.cases).sum::<Option<usize>>().filter(|_| is_whole);
    suite.cases = cases.unwrap_or(suite.cases);
    suite.add_builds([joined(&records.iter().map(|record| &record.build).collect_vec(), is_whole)]);
    for record in &records {
        suite.precedences.extend(record.precedences.iter().cloned());
        suite.failure_in_default_order =
            record.failure_in_default_order.clone().or(suite.failure_in_default_order.take());
        suite.adaptation = record.adaptation.clone().or(suite.adaptation.take());
        history.commits.record(record.head.clone());
    }
    history.save(state_folder, runner_name)?;
    let measured = records.iter().map(|record| &record.coverage).filter(|own| !own.tests.is_empty()).collect_vec();
    if measured.is_empty() {
        return Ok(());
    }
    RecordedCoverage::update(&RecordedCoverage::path(state_folder, runner_name), &measured, |id| {
        history.tests.contains_key(id)
    })
}

fn add_results(history: &mut TestHistory, mut results: Vec<CombinedResult>) {
    let mut debt = history.suite.coverage_debt;
    for result in &mut results {
        let usual = history.tests.get(&result.id).map(|known| known.seconds);
        debt += schedule::charge(result.seconds, usual, result.is_measured);
        // Measuring has slowed it down.
        result.seconds = usual.filter(|_| result.is_measured).unwrap_or(result.seconds);
    }
    history.suite.coverage_debt = debt.max(0.0);
    history.record_run(&results);
}

/// Each shard has placed its failures in the order of the whole suite, so the earliest of them is the first.
fn joined(builds: &[&ScoredBuild], is_whole: bool) -> ScoredBuild {
    let firsts = builds.iter().flat_map(|build| &build.first_failures).map(|(method, first)| (method.clone(), *first));
    let firsts: HashMap<String, FirstFailure> = firsts.into_grouping_map().reduce(|one, _, other| {
        let shares = one.needed_share.into_iter().chain(other.needed_share);
        FirstFailure { needed_share: shares.min_by(f64::total_cmp), ..if other.rank < one.rank { other } else { one } }
    });
    let without_sample =
        |first: FirstFailure| FirstFailure { needed_share: first.needed_share.filter(|_| is_whole), ..first };
    ScoredBuild {
        time: builds.iter().filter_map(|build| build.time).min(),
        seconds: builds.iter().map(|build| build.seconds).fold(0.0, f64::max),
        is_partial: !is_whole || builds.iter().any(|build| build.is_partial),
        fails_again: builds.iter().any(|build| build.fails_again),
        first_failures: firsts.into_iter().map(|(method, first)| (method, without_sample(first))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::scratch::Scratch;

    #[test]
    fn runs_that_end_at_once_are_all_recorded() {
        let scratch = Scratch::new();
        let record = |id: &str| {
            let results = vec![CombinedResult { id: id.into(), ..CombinedResult::default() }];
            store_whole_run(TestRunRecord { results, ..TestRunRecord::default() }, scratch.path(), "pytest").unwrap();
        };
        std::thread::scope(|scope| {
            for id in ["a", "b", "c", "d"] {
                scope.spawn(move || (0..5).for_each(|_| record(id)));
            }
        });
        let history = TestHistory::load(scratch.path(), "pytest").unwrap();
        assert_eq!((history.runs, history.tests.len(), history.suite.builds.len()), (20, 4, 20));
    }

    #[test]
    fn measuring_adds_less_than_a_tenth_to_a_series_of_runs() {
        for slowdown in [1.1, 2.0, 4.0] {
            let (mut history, mut total, mut measurements) = (TestHistory::default(), 0.0, 0);
            for _ in 0..400 {
                let is_measured = schedule::request(&history, history.runs == 0).is_some();
                let seconds = if is_measured { slowdown } else { 1.0 };
                (total, measurements) = (total + seconds, measurements + usize::from(is_measured));
                add_results(
                    &mut history,
                    vec![CombinedResult { id: "a".into(), seconds, is_measured, has_failed: false }],
                );
            }
            assert!(total < 440.0 && measurements >= 9, "{slowdown} {total} {measurements}");
        }
    }
}
