//! What we tell the user around the runner's own output.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::confidence::{Cut, MOST_TIMES_LEFT_OUT};
use super::options::Options;
use super::plan::{FinishedRun, Plan};
use crate::prioritize::FIRSTFAIL;
use crate::repository::Base;
use crate::runners::status::StopReason;
use crate::runners::{Outcome, Shard};
use crate::support::files;

const MAX_LISTED_TESTS: usize = 20;

/// Control characters in a test's name or output must not reach the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn print_before_run(plan: &Plan, options: &Options, took: Duration) {
    let candidates = &plan.candidates;
    if let Base::Unknown(reason) = &candidates.base {
        eprintln!("warning: the order ignores the committed part of the change: {reason}");
    }
    match (candidates.basis.as_str(), &candidates.base) {
        ("", Base::Unknown(_)) => {}
        ("", _) => eprintln!("firstfail: there is no change and no earlier run to order by yet"),
        (basis, _) => {
            let basis = if candidates.method == FIRSTFAIL { basis } else { &candidates.method };
            eprintln!("firstfail: ordered the tests in {} ms, by {}", took.as_millis(), printable(basis));
        }
    }
    candidates.reasons.iter().for_each(|(id, reason)| eprintln!("  {}\t{}", printable(id), printable(reason)));
    if let Some(shard_run) = &plan.shard_run {
        let Shard { number, count, assignment } = shard_run.shard();
        let basis = if assignment.is_empty() { "names, since no run has timed them" } else { "durations" };
        eprintln!(
            "firstfail: this is shard {number} of {count}, in split {}, which goes by the tests' {basis}",
            shard_run.split_id()
        );
        if shard_run.has_unmerged_rounds {
            eprintln!(
                "warning: earlier shards have taught nothing, since they were not merged; run `firstfail merge-states` after them"
            );
        }
    }
    if let Some((percent, cut)) = options.confidence.zip(plan.cut.as_ref()) {
        eprintln!("firstfail: {}", describe_cut(percent, cut));
    }
}

fn describe_cut(percent: f64, cut: &Cut) -> String {
    match cut {
        Cut::TooFewSamples { found, needed } => {
            format!(
                "all tests run, since --confidence {percent} needs {needed} earlier runs with a new failure, and has {found}"
            )
        }
        Cut::WholeRunIsDue => {
            format!("all tests run, since one has been left out {MOST_TIMES_LEFT_OUT} times in a row")
        }
        Cut::At { share, samples } => format!(
            "the first {:.1}% of the suite's time runs, which by {samples} earlier failures catches {percent}% of them",
            100.0 * share
        ),
    }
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
    } else if ran == 0 && plan.shard_run.is_none() && events.left_out.is_empty() {
        eprintln!("firstfail: the runner reported no test, so nothing was recorded");
    }
    let unit = if plan.line.runner.plans_cases() { "did not run" } else { "did not run, or not all of their cases" };
    list_not_run(&not_run, &events.left_out, unit, &plan.repository.state_folder);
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

fn list_not_run(not_run: &[&str], left_out: &[String], what: &str, state_folder: &Path) {
    let list = state_folder.join("not-run.txt");
    if not_run.is_empty() && left_out.is_empty() {
        // An earlier run's list would mislead.
        std::fs::remove_file(list).ok();
        return;
    }
    if !not_run.is_empty() {
        eprintln!("firstfail: stopped early; these {} {what}:", not_run.len());
        not_run.iter().take(MAX_LISTED_TESTS).for_each(|id| eprintln!("  {}", printable(id)));
    }
    match files::write(&list, not_run.iter().copied().chain(left_out.iter().map(String::as_str)).join("\n") + "\n") {
        Ok(()) if !left_out.is_empty() => {
            eprintln!(
                "firstfail: --confidence left out {} tests or classes; they are in {}",
                left_out.len(),
                list.display()
            )
        }
        Ok(()) if not_run.len() > MAX_LISTED_TESTS => eprintln!("  and more; all are in {}", list.display()),
        Ok(()) => {}
        Err(problem) => eprintln!("warning: {problem:#}"),
    }
}
