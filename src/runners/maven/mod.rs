//! Maven takes the agent through `MAVEN_OPTS`, and passes it on to Surefire's JVMs.

mod arguments;

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::events::{Events, TestDetail};
use super::jvm;
use super::launch::{Instructions, Launch};
use super::runner::{FirstRun, ReportEntry, Runner, SourceFile};
use crate::formats::definitions::Definition;
use crate::formats::test_id;

pub struct Maven;

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["mvn", "mvnw"]
    }

    fn may_hold_tests(&self, source_path: &str) -> bool {
        jvm::may_hold_tests(source_path)
    }

    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String> {
        jvm::test_id(file, definition, names)
    }

    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command> {
        jvm::prepare(launch, instructions)?;
        let folder = launch.folder();
        ensure!(
            !folder.to_string_lossy().contains([' ', '=', ',']),
            "MAVEN_OPTS cannot name {}; set TMPDIR to a folder with no space, comma or `=` in its path",
            folder.display()
        );
        let mut options =
            OsString::from(format!("-javaagent:{}=maven,{} ", launch.path(jvm::AGENT).display(), folder.display()));
        options.push(std::env::var_os("MAVEN_OPTS").unwrap_or_default());
        let mut command = match instructions.is_attempt {
            true => launch.command_with(arguments::repeatable(&launch.arguments)),
            false => launch.command_with(&launch.arguments),
        };
        command.env("MAVEN_OPTS", options);
        command.args(instructions.has_more_time.then_some("-Djunit.jupiter.execution.timeout.mode=disabled"));
        Ok(command)
    }

    fn read_events(&self, launch: &Launch, _discovered: &[String]) -> Result<Events> {
        jvm::read_events(launch)
    }

    fn selectable_unit<'a>(&self, id: &'a str) -> &'a str {
        test_id::top_class(id)
    }

    fn measures_coverage(&self) -> bool {
        true
    }

    fn report_entry(&self, events: &Events, id: &str) -> Option<ReportEntry> {
        jvm::report_entry(events, id)
    }

    fn check_healable(&self, _launcher: &[OsString], words: &[OsString]) -> Result<()> {
        // Maven reads this variable as more words of its command.
        let more = std::env::var("MAVEN_ARGS").unwrap_or_default();
        arguments::check_goals(&words.iter().cloned().chain(more.split_whitespace().map(OsString::from)).collect_vec())
    }

    fn has_time_limit(&self, failure: &TestDetail) -> bool {
        failure.message().starts_with("java.util.concurrent.TimeoutException")
    }

    fn reproduction_arguments(&self, first_run: &FirstRun, tests: &[&str]) -> Vec<Vec<OsString>> {
        let has_cases =
            tests.iter().any(|id| first_run.events.results.iter().filter(|test| test.id == *id).count() > 1);
        let mut short = arguments::selecting(first_run.arguments, tests, has_cases);
        if let Some((first, second)) = tests.iter().map(|id| id.split('#').next()).dedup().collect_tuple() {
            short.push(
                format!("-Dsurefire.runOrder={}alphabetical", if first < second { "" } else { "reverse" }).into(),
            );
        }
        vec![short.clone(), short.into_iter().chain(arguments::ALLOW_EMPTY_MODULES.map(OsString::from)).collect()]
    }
}
