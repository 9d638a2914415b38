//! What we tell the user around the runner's own output.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::candidates::Candidates;
use super::plan::{FinishedRun, Plan};
use crate::repository::Base;
use crate::runners::Outcome;
use crate::runners::status::StopReason;
use crate::support::files;

const MAX_LISTED_TESTS: usize = 20;

/// Control characters in a test's name or output must not reach the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn print_before_run(candidates: &Candidates, took: Duration) {
    if let Base::Unknown(reason) = &candidates.base {
        eprintln!("warning: the order ignores the committed part of the change: {reason}");
    }
    match (candidates.basis.as_str(), &candidates.base) {
        ("", Base::Unknown(_)) => {}
        ("", _) => eprintln!("firstfail: there is no change and no earlier run to order by yet"),
        (basis, _) => eprintln!("firstfail: ordered the tests in {} ms, by {}", took.as_millis(), printable(basis)),
    }
}

pub fn print_reasons(reasons: &[(&str, String)]) {
    reasons.iter().for_each(|(id, reason)| eprintln!("  {}\t{}", printable(id), printable(reason)));
}

pub fn print_after_run(plan: &Plan, FinishedRun { events, stop, .. }: &FinishedRun) {
    events.notes.iter().unique().for_each(|note| eprintln!("firstfail: {}", printable(note)));
    let (not_run, ran) = (events.not_run(), events.results.len());
    if let Some(index) = events.results.iter().position(|test| test.outcome == Outcome::Failed) {
        let seconds: f64 = events.results[..=index].iter().map(|test| test.seconds).sum();
        let total = match plan.history.suite.cases {
            _ if plan.line.runner.plans_cases() || (not_run.is_empty() && stop.is_none()) => {
                (ran + not_run.len()).to_string()
            }
            last_time if last_time > ran => format!("about {last_time}"),
            _ => "a run that stopped early".into(),
        };
        let id = printable(&events.results[index].id);
        eprintln!(
            "firstfail: the first failure was test {} of {total}, after {seconds:.2} s of tests: {id}",
            index + 1
        );
    } else if ran == 0 {
        eprintln!("firstfail: the runner reported no test, so nothing was recorded");
    }
    let unit = if plan.line.runner.plans_cases() { "did not run" } else { "did not run, or not all of their cases" };
    list_not_run(&not_run, unit, &plan.repository.state_folder);
    match stop {
        Some(_) if not_run.is_empty() => {
            eprintln!("firstfail: the runner was asked to stop early, but no known test was left to run")
        }
        Some(StopReason::Budget) => {
            eprintln!("firstfail: a check of the whole suite, such as its coverage, needs a run with no budget")
        }
        _ => {}
    }
}

fn list_not_run(not_run: &[&str], what: &str, state_folder: &Path) {
    let list = state_folder.join("not-run.txt");
    if not_run.is_empty() {
        // An earlier run's list would mislead.
        std::fs::remove_file(list).ok();
        return;
    }
    eprintln!("firstfail: stopped early; these {} {what}:", not_run.len());
    not_run.iter().take(MAX_LISTED_TESTS).for_each(|id| eprintln!("  {}", printable(id)));
    match files::write(&list, not_run.iter().join("\n") + "\n") {
        Ok(()) if not_run.len() > MAX_LISTED_TESTS => eprintln!("  and more; all are in {}", list.display()),
        Ok(()) => {}
        Err(problem) => eprintln!("warning: {problem:#}"),
    }
}
