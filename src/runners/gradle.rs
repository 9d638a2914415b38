//! Gradle takes an init script, which gives the agent to each test JVM.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use super::events::Events;
use super::jvm;
use super::launch::{Instructions, Launch};
use super::runner::{ReportEntry, Runner, SourceFile};
use crate::formats::definitions::Definition;
use crate::formats::test_id;

pub struct Gradle;

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["gradle", "gradlew"]
    }

    fn may_hold_tests(&self, source_path: &str) -> bool {
        jvm::may_hold_tests(source_path)
    }

    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String> {
        jvm::test_id(file, definition, names)
    }

    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command> {
        let script = jvm::prepare(launch, instructions)?.join("init.gradle");
        // Cleaning would take away the reports of the user's own run.
        let is_cleaning =
            |word: &OsString| word.to_string_lossy().rsplit(':').next().is_some_and(|task| task.starts_with("clean"));
        let arguments = launch.arguments.iter().filter(|word| !(instructions.is_attempt && is_cleaning(word)));
        let mut command = launch.command_with(["--init-script".into(), script.into()].iter().chain(arguments));
        command.env("FIRSTFAIL_RUN", launch.folder());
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
}
