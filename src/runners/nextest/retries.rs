//! Notices a test that has failed and is waiting for its retry when the budget runs out.
//!
//! Such a test is missing from the report, so it has to be read from nextest's console.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::process::Command;

use anyhow::Result;
use itertools::Itertools;

use super::config::{self, ProjectConfig};
use crate::runners::events::{Outcome, TestResult};
use crate::runners::launch::Launch;
use crate::support::{files, text};

const FAILED_TRIES: &str = "failed-tries.txt";
const LEVEL_FLAG: &str = "--status-level";

/// If the user's status level would hide failed tries, removes it from the arguments and returns a replacement.
pub fn show_retries(launch: &Launch, arguments: &mut Vec<OsString>) -> Option<OsString> {
    let hides = |level: &str| ["none", "fail"].contains(&level);
    let is_hidden = match config::option(launch, LEVEL_FLAG).or(std::env::var("NEXTEST_STATUS_LEVEL").ok()) {
        Some(level) => hides(&level),
        None => ProjectConfig::candidates(launch).iter().any(|project| project.settings(&["status-level"]).any(hides)),
    };
    if let Some(at) = arguments.iter().position(|word| is_hidden && word.to_string_lossy().starts_with(LEVEL_FLAG)) {
        let end = if arguments[at] == LEVEL_FLAG { at + 1 } else { at };
        arguments.drain(at..=end);
    }
    is_hidden.then(|| format!("{LEVEL_FLAG}=retry").into())
}

/// Passes the command's standard error on, and notes the tries that fail before a stop.
pub fn watch_console(launch: &Launch, command: &mut Command) -> Result<()> {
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

/// The tests with a failed try that have no result, because the stop came first.
pub fn interrupted_retries(launch: &Launch, results: &[TestResult]) -> Vec<TestResult> {
    let failed = files::read_lossy(&launch.path(FAILED_TRIES)).unwrap_or_default();
    let open = failed.lines().unique().filter(|id| launch.is_stopped() && results.iter().all(|test| test.id != *id));
    open.map(|id| TestResult { id: id.into(), outcome: Outcome::Failed, ..TestResult::default() }).collect()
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
