//! The shortest plain command that shows an order-dependent failure.

use anyhow::Result;
use itertools::Itertools;

use super::rerun::Rerun;
use super::session::{Cost, Session};
use crate::support::shell;

/// Each is run, from the shortest on, until one fails as it should.
pub fn command(session: &mut Session, polluter: Option<usize>, test: usize) -> Result<Option<String>> {
    let tests = polluter.into_iter().chain([test]).collect_vec();
    let (ids, own) = (tests.iter().map(|&at| session.tests[at].id.as_str()).collect_vec(), &session.rig.setup.line);
    let candidates = own.runner.plain_arguments(&session.rig, &session.events, &ids).into_iter().unique();
    for line in candidates.map(|arguments| own.with_arguments(arguments)).collect_vec() {
        if session.time_left().is_zero() {
            break;
        }
        let rerun = Rerun::of(&session.tests[test], &session.rig.observe(&line, session.time_left())?);
        session.spent += Cost { processes: 1, tests: tests.len(), seconds: session.seconds_of(&tests) };
        if rerun.has_failed() && rerun.is_last {
            return Ok(Some(line.words.iter().map(|word| shell::word(&word.to_string_lossy())).join(" ")));
        }
    }
    Ok(None)
}
