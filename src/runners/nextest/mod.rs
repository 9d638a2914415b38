//! cargo-nextest takes priorities from a tool's configuration, and reports in JUnit XML.

mod config;
mod report;
mod retries;
mod selection;

use std::collections::HashSet;
use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::discovery;
use super::events::Events;
use super::launch::{Instructions, Launch};
use super::runner::{ReportEntry, Runner, SourceFile};
use crate::formats::definitions::Definition;
use crate::support::files;
use crate::support::process::Job;

/// Priorities run from this down to its negative, and a test that we do not know has 0.
const MAX_PRIORITY: i32 = 100;
const EXIT_TEST_RUN_FAILED: i32 = 100;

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
        let mut arguments = launch.arguments.clone();
        let run_position =
            arguments.iter().position(|word| word == "run" || word == "r").context("only `nextest run` runs tests")?;
        let has_fail_fast_flag = arguments
            .iter()
            .map(|word| word.to_string_lossy())
            .any(|word| word.contains("fail-fast") || word.starts_with("--max-fail"));
        let mut ours = vec!["--tool-config-file".into(), tool_config(launch, instructions.order)?];
        ours.extend((instructions.fails_fast && !has_fail_fast_flag).then(|| "--fail-fast".into()));
        if instructions.has_budget {
            ours.extend(retries::show_retries(launch, &mut arguments));
        }
        ours.extend(selection::apply(launch, instructions, &mut arguments)?);
        arguments.splice(run_position + 1..run_position + 1, ours);
        let mut command = launch.command_with(arguments);
        if instructions.has_budget {
            retries::watch_console(launch, &mut command)?;
        }
        Ok(command)
    }

    fn read_events(&self, launch: &Launch, discovered: &[String]) -> Result<Events> {
        let mut results = report::read(launch)?;
        results.extend(retries::interrupted_retries(launch, &results));
        let mut events = Events { results, report_file: report::find(launch), ..Events::default() };
        let (left_out, elsewhere) = selection::unselected(launch)?;
        // It stops at a failure by default, and its report does not say so.
        let continues_after_failure = launch
            .arguments
            .iter()
            .any(|word| ["--no-fail-fast", "--nff", "--max-fail=all"].iter().any(|flag| word == flag));
        if launch.is_stopped() || (events.has_failure() && !continues_after_failure) {
            // A parameterized function is reported only through its cases, whose ids start with its own.
            let ids = events.results.iter().map(|test| test.id.as_str());
            let started: HashSet<&str> =
                ids.flat_map(|id| id.match_indices("::").map(|(end, _)| &id[..end]).chain([id])).collect();
            let unselected: HashSet<&String> = left_out.iter().chain(&elsewhere).collect();
            let is_waiting = |id: &&String| !started.contains(id.as_str()) && !unselected.contains(id);
            events.planned = discovered.iter().filter(is_waiting).cloned().collect();
        }
        Ok(Events { left_out, ..events })
    }

    fn report_entry(&self, events: &Events, id: &str) -> Option<ReportEntry> {
        Some(ReportEntry { file: events.report_file.clone()?, class: String::new(), name: id.into() })
    }

    fn stop(&self, job: &Job) {
        job.terminate();
    }

    /// If nextest is still building, the signal kills it, and it has no exit code.
    fn is_exit_after_stop(&self, status: ExitStatus) -> bool {
        matches!(status.code(), Some(EXIT_TEST_RUN_FAILED) | None)
    }

    /// Each test has a process of its own, and nextest has no order that a suite could rely on.
    fn can_rerun(&self) -> bool {
        false
    }
}

/// Writes the configuration, and returns the argument that names it.
fn tool_config(launch: &Launch, order: &[&str]) -> Result<OsString> {
    let order = order.iter().copied().filter(|id| selection::is_regex_literal(id)).collect_vec();
    let bucket = |(priority, tests): (i32, &[&str])| {
        let names = tests.join("|");
        format!("[[profile.default.overrides]]\nfilter = 'test(/^({names})($|::)/)'\npriority = {priority}\n")
    };
    let report = toml::Value::from(launch.path(report::FILE).to_string_lossy().as_ref());
    let overrides = buckets(&order).map(bucket).join("");
    files::write(&launch.path("nextest.toml"), format!("[profile.default.junit]\npath = {report}\n{overrides}"))?;
    let mut word = OsString::from("firstfail:");
    word.push(launch.path("nextest.toml"));
    Ok(word)
}

/// The first tests have a priority each, and the rest share the negative ones.
fn buckets<'a>(order: &'a [&'a str]) -> impl Iterator<Item = (i32, &'a [&'a str])> {
    let (first, rest) = order.split_at(order.len().min(MAX_PRIORITY as usize));
    let rest = rest.chunks(rest.len().div_ceil(MAX_PRIORITY as usize).max(1));
    (1..=MAX_PRIORITY).rev().zip(first.chunks(1)).chain((-MAX_PRIORITY..0).rev().zip(rest))
}

/// The path of modules that leads to a Rust file, by Cargo's usual layout.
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
            assert!(buckets(&order).flat_map(|(_, tests)| tests).eq(&order));
            assert!(buckets(&order).tuple_windows().all(|((earlier, _), (later, _))| earlier > later));
        }
    }
}
