//! A test that has failed, and waits for its retry when a budget ends, is in no report. Only nextest's console has it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::process::Command;

use anyhow::Result;
use itertools::Itertools;

use super::project::{self, Project};
use crate::runners::{Ended, Launch, Outcome};
use crate::support::{files, text};

const FAILED_TRIES: &str = "failed-tries.txt";
const LEVEL_FLAG: &str = "--status-level";

/// Where the user's status level would hide tries, takes it out of the arguments, and gives the one to use instead.
pub fn make_visible(launch: &Launch, arguments: &mut Vec<OsString>) -> Option<OsString> {
    let hides = |level: &str| ["none", "fail"].contains(&level);
    let is_hidden = match project::option(launch, LEVEL_FLAG).or(std::env::var("NEXTEST_STATUS_LEVEL").ok()) {
        Some(level) => hides(&level),
        None => Project::candidates(launch).iter().any(|project| project.settings(&["status-level"]).any(hides)),
    };
    if let Some(at) = arguments.iter().position(|word| is_hidden && word.to_string_lossy().starts_with(LEVEL_FLAG)) {
        let end = if arguments[at] == LEVEL_FLAG { at + 1 } else { at };
        arguments.drain(at..=end);
    }
    is_hidden.then(|| format!("{LEVEL_FLAG}=retry").into())
}

/// Passes the command's standard error on, and notes the tries that fail before a stop.
pub fn watch(launch: &Launch, command: &mut Command) -> Result<()> {
    let ((reader, writer), stop) = (std::io::pipe()?, launch.path("stop"));
    let mut failed = File::create(launch.path(FAILED_TRIES))?;
    if std::io::stderr().is_terminal()
        && ["CARGO_TERM_COLOR", "NO_COLOR"].iter().all(|name| std::env::var_os(name).is_none())
    {
        command.env("CARGO_TERM_COLOR", "always");
    }
    command.stderr(writer);
    std::thread::spawn(move || {
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            if let Some(test) = failed_try(&text::lossy(&line)).filter(|_| !stop.exists()) {
                writeln!(failed, "{test}").ok();
            }
            std::io::stderr().write_all(&[&line[..], b"\n"].concat()).ok();
        }
    });
    Ok(())
}

/// The tests with a failed try that never came to an end.
pub fn cut_short(launch: &Launch, ended: &[Ended]) -> Vec<Ended> {
    let failed = files::read_lossy(&launch.path(FAILED_TRIES)).unwrap_or_default();
    let open = failed.lines().unique().filter(|id| launch.is_stopped() && ended.iter().all(|test| test.id != *id));
    open.map(|id| Ended { id: id.into(), outcome: Outcome::Failed, ..Ended::default() }).collect()
}

/// The test of a line such as `TRY 1 FAIL [0.003s] shop tests::adds`.
fn failed_try(line: &str) -> Option<String> {
    let mut pieces = line.split('\x1b');
    let first = pieces.next().into_iter();
    let uncoloured: String = first.chain(pieces.filter_map(|piece| Some(piece.split_once('m')?.1))).collect();
    match uncoloured.split_whitespace().collect_vec()[..] {
        ["TRY", _, result, .., test] if !["PASS", "SLOW", "START", "LEAK"].contains(&result) => Some(test.into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::failed_try;

    #[test]
    fn a_failed_try_is_read_with_or_without_colour() {
        let coloured =
            "\x1b[35;1m  TRY 1 ABRT\x1b[0m [ 0.003s] \x1b[35;1mshop\x1b[0m \x1b[36mtests::\x1b[0m\x1b[34;1madds\x1b[0m";
        assert_eq!(failed_try(coloured).unwrap(), "tests::adds");
        assert_eq!(failed_try("  TRY 2 FAIL [   0.003s] (1/2) shop adds").unwrap(), "adds");
        assert_eq!(failed_try("  TRY 2 PASS [   0.003s] (1/2) shop adds"), None);
    }
}
