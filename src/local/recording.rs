//! Makes the record of a finished run.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::build_scoring::{BuildOutcome, TestOutcome};
use super::coverage::places;
use super::history::{self, CombinedResult};
use super::method::Orderer;
use super::order_dependence::Conclusion;
use super::plan::{FinishedRun, Plan};
use super::run_record::TestRunRecord;
use crate::prioritize::FIRSTFAIL;
use crate::runners::{Events, UNKNOWN_TESTS};
use crate::subject::Cycle;

pub fn record(plan: &Plan, run: &FinishedRun, conclusion: Conclusion, was_interrupted: bool) -> Result<TestRunRecord> {
    let FinishedRun { events, stop, .. } = run;
    let (results, build) = (history::combine_by_id(events), plan.candidates.evidence.build());
    let positions = plan.candidates.positions_of(results.iter().map(|result| result.id.as_str()));
    // Maven says nothing of the modules that it never reached.
    let is_complete = !was_interrupted && stop.is_none() && events.not_run().is_empty() && events.left_out.is_empty();
    // A stop at the first failure shows where that lies, unless an old failure has hidden a new one.
    let shows_first_failure = !was_interrupted
        && plan.left_out.is_empty()
        && plan.budget.is_none()
        && !results.iter().zip(&positions).any(|(result, &at)| result.has_failed && build.past.of(at).is_failing());
    let outcome = BuildOutcome {
        time: Some(jiff::Timestamp::now().as_second()),
        tests: outcomes(plan, events, &results, &positions),
        present_order: (0..build.tests.len() as u32).collect(),
        is_partial: !is_complete,
        is_fair_sample: (is_complete && plan.left_out.is_empty()) || shows_first_failure,
    };
    let mut methods =
        if events.has_failure() { Orderer::all(plan.history.suite.adaptation.as_ref())? } else { Vec::new() };
    let mut scored = outcome.score(build, &mut methods);
    // Another method would have had to go on to tests that this run never reached.
    for (method, first) in &mut scored.first_failures {
        first.needed_share.take_if(|_| !is_complete && *method != plan.candidates.method);
    }
    let units_left_out: HashSet<&str> = events.left_out.iter().map(String::as_str).collect();
    let is_left_out = |id: &&String| units_left_out.contains(plan.line.runner.selectable_unit(id));
    let mut record = TestRunRecord {
        left_out: plan.candidates.ids.iter().filter(is_left_out).cloned().collect(),
        head: plan.head.clone(),
        cases: is_complete.then_some(events.results.len()),
        coverage: places::coverage_of_run(events, &plan.repository)?,
        build: scored,
        ..TestRunRecord::default()
    };
    if let Some(model) = methods.iter_mut().find(|method| is_complete && method.name == FIRSTFAIL) {
        let runs = positions.iter().zip(&results).map(|(&position, result)| result.as_run(position)).collect();
        model.learn(build, &Cycle { id: String::new(), runs });
        record.adaptation = model.learnt();
    }
    record.results = results.into_iter().chain(history::combine_by_suite(events)).collect();
    match conclusion {
        Conclusion::OrderDependences(found) => {
            record.precedences.extend(found.into_iter().flat_map(|own| own.precedences))
        }
        Conclusion::FailuresStand(failure) => record.failure_in_default_order = failure,
    }
    Ok(record)
}

/// For each candidate. A shard stands for the whole suite, so that the shards' records can be joined.
fn outcomes(plan: &Plan, events: &Events, results: &[CombinedResult], positions: &[u32]) -> Vec<Option<TestOutcome>> {
    let unreached: HashSet<&str> =
        events.not_run().into_iter().chain(events.left_out.iter().map(String::as_str)).collect();
    let as_usual = |id: &String| {
        let known = plan.history.tests.get(id).filter(|known| plan.history.is_current(known));
        let is_selected = match plan.shard_run {
            Some(_) => known.is_some(),
            None => unreached.contains(id.as_str()) || unreached.contains(plan.line.runner.selectable_unit(id)),
        };
        let seconds = known.map_or(0.0, |known| known.seconds);
        (is_selected && id != UNKNOWN_TESTS).then_some(TestOutcome { seconds, has_failed: false })
    };
    let mut tests = plan.candidates.ids.iter().map(as_usual).collect_vec();
    for (position, cases) in positions.iter().zip(results).into_group_map() {
        let seconds = cases.iter().map(|case| case.seconds).sum();
        tests[*position as usize] = Some(TestOutcome { seconds, has_failed: cases.iter().any(|case| case.has_failed) });
    }
    tests
}
