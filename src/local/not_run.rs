//! Adds the tests that did not run to the runner's own JUnit reports, as skipped and with the reason.

use std::collections::HashSet;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::plan::{FinishedRun, Plan};
use crate::formats::junit_editing;
use crate::formats::junit_writer::{self, TestCase, TestStatus, TestSuite};
use crate::runners::status::StopReason;
use crate::support::files;

pub fn mark_skipped(plan: &Plan, FinishedRun { events, stop, started, .. }: &FinishedRun) -> Result<()> {
    let reason_for_stop = match stop {
        Some(StopReason::Budget) => "the budget ran out",
        _ if events.has_failure() => "the run stopped at a failure",
        _ => "the run ended early",
    };
    let left_out = events.left_out.iter().map(|id| (id.as_str(), "--confidence left it out as unlikely to fail"));
    let units = events.not_run().into_iter().map(|id| (id, reason_for_stop)).chain(left_out).collect_vec();
    if units.is_empty() {
        return Ok(());
    }
    let (runner, ran) = (plan.line.runner, events.results.iter().map(|test| &test.id).collect::<HashSet<_>>());
    let members = plan.candidates.discovered_ids().iter().into_group_map_by(|id| runner.selectable_unit(id));
    let tests = units.into_iter().flat_map(|(unit, reason)| {
        let waiting =
            |ids: &Vec<&String>| ids.iter().filter(|id| !ran.contains(**id)).map(|id| (*id).clone()).collect();
        members.get(unit).map_or(vec![unit.to_owned()], waiting).into_iter().map(move |id| (id, reason))
    });
    let cases = tests.filter_map(|(id, reason)| {
        let entry = runner.report_entry(events, &id)?;
        let status = TestStatus::Skipped { reason: Some(format!("firstfail did not run it: {reason}")) };
        Some((entry.file, TestCase { class: entry.class, name: entry.name, seconds: Some(0.0), status, output: None }))
    });
    for (file, cases) in cases.into_group_map() {
        // The report of an earlier run is replaced, as the runner would have done.
        let xml = match files::stamp(&file).is_some_and(|(_, written)| written >= *started) {
            true => junit_editing::with_skipped(&files::read_text(&file)?, cases),
            false => junit_writer::suite_to_xml(TestSuite { name: cases[0].class.clone(), cases }),
        };
        crate::output::file::write(&file, xml.with_context(|| file.display().to_string())?)?;
    }
    Ok(())
}
