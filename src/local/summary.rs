//! What we tell the user around the runner's own output.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::lineup::Lineup;
use super::plan::{FinishedRun, Plan};
use crate::repository::Base;
use crate::runners::Outcome;
use crate::runners::status::Stop;
use crate::support::files;

const LISTED: usize = 20;

pub fn shown(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn before(lineup: &Lineup, took: Duration) {
    if let Base::Unknown(reason) = &lineup.base {
        eprintln!("warning: the order goes without the committed part of the change: {reason}");
    }
    match (lineup.grounds.as_str(), &lineup.base) {
        ("", Base::Unknown(_)) => {}
        ("", _) => eprintln!("firstfail: there is no change and no earlier run to order by yet"),
        (grounds, _) => eprintln!("firstfail: ordered the tests in {} ms, by {}", took.as_millis(), shown(grounds)),
    }
}

pub fn after(plan: &Plan, FinishedRun { events, stop, .. }: &FinishedRun) {
    events.notes.iter().unique().for_each(|note| eprintln!("firstfail: {}", shown(note)));
    let (not_run, ran) = (events.not_run(), events.ended.len());
    if let Some(at) = events.ended.iter().position(|test| test.outcome == Outcome::Failed) {
        let seconds: f64 = events.ended[..=at].iter().map(|test| test.seconds).sum();
        let all = match plan.memory.cases {
            _ if plan.line.runner.plans_cases() || (not_run.is_empty() && stop.is_none()) => {
                (ran + not_run.len()).to_string()
            }
            last_time if last_time > ran => format!("about {last_time}"),
            _ => "a run that stopped early".into(),
        };
        let id = shown(&events.ended[at].id);
        eprintln!("firstfail: the first failure was test {} of {all}, after {seconds:.2} s of tests: {id}", at + 1);
    } else if ran == 0 {
        eprintln!("firstfail: the runner reported no test, so nothing was learnt");
    }
    let unit = if plan.line.runner.plans_cases() { "did not run" } else { "did not run, or not all of their cases" };
    list_not_run(&not_run, unit, &plan.repository.state);
    match stop {
        Some(_) if not_run.is_empty() => {
            eprintln!("firstfail: asked to stop early, with no test that it knew of left to start")
        }
        Some(Stop::Budget) => {
            eprintln!("firstfail: a check of the whole suite, such as its coverage, needs a run with no budget")
        }
        _ => {}
    }
}

fn list_not_run(not_run: &[&str], what: &str, state: &Path) {
    let list = state.join("not-run.txt");
    if not_run.is_empty() {
        // An earlier run's list would mislead.
        std::fs::remove_file(list).ok();
        return;
    }
    eprintln!("firstfail: stopped early; these {} {what}:", not_run.len());
    not_run.iter().take(LISTED).for_each(|id| eprintln!("  {}", shown(id)));
    match files::write(&list, not_run.iter().join("\n") + "\n") {
        Ok(()) if not_run.len() > LISTED => eprintln!("  and more; all are in {}", list.display()),
        Ok(()) => {}
        Err(problem) => eprintln!("warning: {problem:#}"),
    }
}
