//! Finds the shortest plain command that reproduces an order-dependent failure.

use anyhow::Result;
use itertools::Itertools;

use super::rerun::Rerun;
use super::session::{RerunCost, Session};
use crate::support::shell;

/// Runs the runner's suggestions, shortest first, until one makes the test fail.
pub fn command(session: &mut Session, polluter: Option<usize>, test: usize) -> Result<Option<String>> {
    let tests = polluter.into_iter().chain([test]).collect_vec();
    let ids = tests.iter().map(|&index| session.tests[index].id.as_str()).collect_vec();
    for line in session.rerunner.setup.reproduction_commands(&session.events, &ids) {
        if session.time_left().is_zero() {
            break;
        }
        let rerun = Rerun::of(&session.tests[test], &session.rerunner.observe(&line, session.time_left())?);
        session.spent += RerunCost { processes: 1, tests: tests.len(), seconds: session.expected_seconds(&tests) };
        if rerun.has_failed() && rerun.ran_last {
            return Ok(Some(line.words.iter().map(|word| shell::word(&word.to_string_lossy())).join(" ")));
        }
    }
    Ok(None)
}
