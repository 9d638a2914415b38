//! The shortest plain command that shows an order-dependent failure.

use std::ffi::OsString;

use anyhow::Result;
use itertools::Itertools;

use super::session::{Cost, Rerun, Session};
use crate::runners::{Runner, maven_line};

/// Each is run, from the shortest on, until one fails as it should.
pub fn command(session: &mut Session, polluter: Option<usize>, test: usize) -> Result<Option<String>> {
    let ids = polluter.into_iter().chain([test]).map(|at| session.tests[at].id.as_str()).collect_vec();
    let endings =
        if session.rig.runner == Runner::Maven { of_maven(session, &ids, test) } else { of_pytest(session, &ids) };
    let count = ids.len();
    for ending in endings.into_iter().unique() {
        let words = [session.rig.halves().0, &ending].concat();
        if session.time_left().is_zero() {
            break;
        }
        let rerun = Rerun::of(&session.tests[test], session.rig.observe(&words, session.time_left())?);
        session.spent += Cost { processes: 1, tests: count };
        if rerun.has_failed() && rerun.is_last {
            return Ok(Some(words.iter().map(|word| quoted(&word.to_string_lossy())).join(" ")));
        }
    }
    Ok(None)
}

fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,:/+".contains(c));
    if is_plain && !word.is_empty() {
        word.into()
    } else {
        shlex::try_quote(word).map_or_else(|_| word.into(), String::from)
    }
}

fn of_pytest(session: &Session, ids: &[&str]) -> Vec<Vec<OsString>> {
    let (setup, events) = (&session.rig.setup, &session.events);
    let from_here = |id: &&str| {
        let (file, rest) = id.split_at(id.find("::").unwrap_or(id.len()));
        let path = pathdiff::diff_paths(setup.root.join(file), setup.folder).unwrap_or(file.into());
        format!("{}{rest}", path.display())
    };
    let in_order = ["-p", "no:randomly"].into_iter().filter(|_| events.is_shuffled && ids.len() > 1).map(String::from);
    let bare = in_order.chain(ids.iter().map(from_here)).map(OsString::from).collect_vec();
    let options = session.rig.halves().1.iter().filter(|word| events.words.iter().any(|own| *word == own.as_str()));
    vec![bare.clone(), options.cloned().chain(bare).collect()]
}

fn of_maven(session: &Session, ids: &[&str], test: usize) -> Vec<Vec<OsString>> {
    let own = maven_line::repeatable(session.rig.halves().1);
    let mut options = maven_line::selecting(&own, ids, session.tests[test].cases > 1);
    if let Some((first, second)) = ids.iter().map(|id| id.split('#').next()).dedup().collect_tuple() {
        options.push(format!("-Dsurefire.runOrder={}alphabetical", if first < second { "" } else { "reverse" }));
    }
    let short = own.into_iter().chain(options.into_iter().map(OsString::from)).collect_vec();
    vec![short.clone(), short.into_iter().chain(maven_line::MAY_BE_EMPTY.map(OsString::from)).collect()]
}
