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

/// How many runs `replay` and `--confidence` can look back on.
pub const KEPT_BUILDS: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct RunRecord {
    pub head: Option<String>,
    pub results: Vec<CombinedResult>,
    /// How many cases ran, where that was all of them.
    pub cases: Option<usize>,
    pub precedences: BTreeSet<Precedence>,
    pub failure_in_default_order: Option<SeenFailure>,
    pub adaptation: Option<Adaptation>,
    pub coverage: RecordedCoverage,
    pub build: ScoredBuild,
}

/// Stores the records as one run. The caller holds the state folder's lock.
pub fn store(records: Vec<RunRecord>, is_whole: bool, state_folder: &Path, runner_name: &str) -> Result<()> {
    let mut history = TestHistory::load(state_folder, runner_name)?;
    if records.iter().all(|record| record.results.is_empty()) {
        return Ok(());
    }
    let results = records.iter().flat_map(|record| record.results.iter().cloned()).collect_vec();
    add_results(&mut history, results);
    let suite = &mut history.suite;
    let cases = records.iter().map(|record| record.cases).sum::<Option<usize>>().filter(|_| is_whole);
    suite.cases = cases.unwrap_or(suite.cases);
    suite.partial_runs_in_a_row = if cases.is_some() { 0 } else { suite.partial_runs_in_a_row.saturating_add(1) };
    suite.builds.push(joined(&records.iter().map(|record| &record.build).collect_vec(), is_whole));
    suite.builds.drain(..suite.builds.len().saturating_sub(KEPT_BUILDS));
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
