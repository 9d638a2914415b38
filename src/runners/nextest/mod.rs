//! cargo-nextest takes priorities from a tool's configuration, and reports in JUnit XML.

mod project;
mod report;
mod retries;

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Events, Instructions, Launch, Runner, SourceFile, discovery};
use crate::formats::definitions::Definition;
use crate::support::files;
use crate::support::process::Job;

/// Priorities run from this down to its negative, and a test that we do not know has 0.
const HIGHEST: i32 = 100;
const REPORT: &str = "junit.xml";
const TEST_RUN_FAILED: i32 = 100;

pub struct Nextest;

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["nextest"]
    }

    fn may_hold_tests(&self, source_path: &str) -> bool {
        source_path.ends_with(".rs")
    }

    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String> {
        let attributes = || discovery::annotations(definition, "#[");
        let is_test = definition.is_function
            && attributes().any(|name| name.contains("test"))
            && !attributes().contains("ignore");
        is_test.then(|| modules_of(file.path).iter().chain(names).join("::"))
    }

    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command> {
        let mut arguments = launch.line.arguments().to_vec();
        let run_at =
            arguments.iter().position(|word| word == "run" || word == "r").context("only `nextest run` runs tests")?;
        let has_own_rule = arguments
            .iter()
            .map(|word| word.to_string_lossy())
            .any(|word| word.contains("fail-fast") || word.starts_with("--max-fail"));
        let mut ours = vec!["--tool-config-file".into(), tool_config(launch, instructions.order)?];
        ours.extend((instructions.fails_fast && !has_own_rule).then(|| "--fail-fast".into()));
        if instructions.has_budget {
            ours.extend(retries::make_visible(launch, &mut arguments));
        }
        arguments.splice(run_at + 1..run_at + 1, ours);
        let mut command = launch.line.with_arguments(arguments).to_command();
        if instructions.has_budget {
            retries::watch(launch, &mut command)?;
        }
        Ok(command)
    }

    fn events(&self, launch: &Launch, found: &[String]) -> Result<Events> {
        let mut ended = report::read(launch)?;
        ended.extend(retries::cut_short(launch, &ended));
        let mut events = Events { ended, ..Events::default() };
        // It stops at a failure by default, and its report does not say so.
        let goes_on = launch
            .line
            .words
            .iter()
            .any(|word| ["--no-fail-fast", "--nff", "--max-fail=all"].iter().any(|flag| word == flag));
        if launch.is_stopped() || (events.has_failure() && !goes_on) {
            // A function may stand for cases beneath its name.
            let ids = events.ended.iter().map(|test| test.id.as_str());
            let begun: HashSet<&str> =
                ids.flat_map(|id| id.match_indices("::").map(|(end, _)| &id[..end]).chain([id])).collect();
            events.planned = found.iter().filter(|id| !begun.contains(id.as_str())).cloned().collect();
        }
        Ok(events)
    }

    fn stop(&self, job: &Job) {
        job.terminate();
    }

    /// While it builds, the signal ends it.
    fn is_status_of_stop(&self, status: ExitStatus) -> bool {
        matches!(status.code(), Some(TEST_RUN_FAILED) | None)
    }

    /// Each test has a process of its own, and nextest has no order that a suite could rely on.
    fn can_rerun(&self) -> bool {
        false
    }
}

/// Writes the configuration, and gives the word that names it.
fn tool_config(launch: &Launch, order: &[&str]) -> Result<OsString> {
    let is_name = |id: &&str| id.chars().all(|c| c.is_alphanumeric() || "_:".contains(c));
    let order = order.iter().copied().filter(is_name).collect_vec();
    let bucket = |(priority, tests): (i32, &[&str])| {
        let names = tests.join("|");
        format!("[[profile.default.overrides]]\nfilter = 'test(/^({names})($|::)/)'\npriority = {priority}\n")
    };
    let report = toml::Value::from(launch.path(REPORT).to_string_lossy().as_ref());
    let overrides = buckets(&order).map(bucket).join("");
    files::write(&launch.path("nextest.toml"), format!("[profile.default.junit]\npath = {report}\n{overrides}"))?;
    let mut word = OsString::from("firstfail:");
    word.push(launch.path("nextest.toml"));
    Ok(word)
}

/// The first tests have a priority each, and the rest share the negative ones.
fn buckets<'a>(order: &'a [&'a str]) -> impl Iterator<Item = (i32, &'a [&'a str])> {
    let (first, rest) = order.split_at(order.len().min(HIGHEST as usize));
    let rest = rest.chunks(rest.len().div_ceil(HIGHEST as usize).max(1));
    (1..=HIGHEST).rev().zip(first.chunks(1)).chain((-HIGHEST..0).rev().zip(rest))
}

/// A Rust file's place in its crate, by Cargo's usual layout.
fn modules_of(file: &str) -> Vec<&str> {
    let parts = file.trim_end_matches(".rs").split('/').collect_vec();
    let inside = match parts.iter().rposition(|part| *part == "src") {
        Some(at) if parts.get(at + 1) == Some(&"bin") => at + 3,
        Some(at) => at + 1,
        None => parts.iter().position(|part| *part == "tests").map_or(parts.len(), |at| at + 2),
    };
    parts.into_iter().skip(inside).filter(|part| !["lib", "main", "mod"].contains(part)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_tests_fits_the_priorities_in_order() {
        for count in [0, 3, 100, 201, 10_001] {
            let ids = (0..count).map(|test| test.to_string()).collect_vec();
            let order = ids.iter().map(String::as_str).collect_vec();
            assert!(buckets(&order).flat_map(|bucket| bucket.1).eq(&order));
            assert!(buckets(&order).tuple_windows().all(|(a, b)| a.0 > b.0));
        }
    }
}
