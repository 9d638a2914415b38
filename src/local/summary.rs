//! What we tell the user around the runner's own output.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::lineup::Lineup;
use crate::files;
use crate::runners::{Events, Outcome};

const LISTED: usize = 20;

fn shown(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn before(lineup: &Lineup, took: Duration) {
    match lineup.grounds.as_str() {
        "" => eprintln!("firstfail: there is no change and no earlier run to order by yet"),
        grounds => {
            eprintln!("firstfail: ordered {} tests in {} ms, by {}", lineup.ids.len(), took.as_millis(), shown(grounds))
        }
    }
}

pub fn after(events: &Events, not_run: &[&str], is_stopped: bool, state: &Path) {
    events.notes.iter().unique().for_each(|note| eprintln!("firstfail: {}", shown(note)));
    if let Some(at) = events.ended.iter().position(|test| test.outcome == Outcome::Failed) {
        let seconds: f64 = events.ended[..=at].iter().map(|test| test.seconds).sum();
        let (id, all) = (shown(&events.ended[at].id), events.ended.len());
        eprintln!("firstfail: the first failure was test {} of {all}, after {seconds:.2} s of tests: {id}", at + 1);
    } else if events.ended.is_empty() {
        eprintln!("firstfail: the runner reported no test, so nothing was learnt");
    }
    let list = state.join("not-run.txt");
    if not_run.is_empty() {
        // An earlier run's list would mislead.
        std::fs::remove_file(list).ok();
        if is_stopped {
            eprintln!("firstfail: asked to stop early, with no test that it knew of left to start");
        }
        return;
    }
    eprintln!("firstfail: stopped early; these {} did not run:", not_run.len());
    not_run.iter().take(LISTED).for_each(|id| eprintln!("  {}", shown(id)));
    match files::write(&list, not_run.iter().join("\n") + "\n") {
        Ok(()) if not_run.len() > LISTED => eprintln!("  and more; all are in {}", list.display()),
        Ok(()) => {}
        Err(problem) => eprintln!("warning: {problem:#}"),
    }
}
