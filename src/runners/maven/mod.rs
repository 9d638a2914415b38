//! Maven takes the agent through `MAVEN_OPTS`, and passes it on to Surefire's JVMs.

mod arguments;

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::rig::Rig;
use super::{CommandLine, Detail, Events, Instructions, Launch, Runner, SourceFile, jvm};
use crate::formats::definitions::Definition;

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
            true => launch.line.with_arguments(arguments::repeatable(launch.line.arguments())).to_command(),
            false => launch.line.to_command(),
        };
        command.env("MAVEN_OPTS", options);
        command.args(instructions.has_more_time.then_some("-Djunit.jupiter.execution.timeout.mode=disabled"));
        Ok(command)
    }

    fn events(&self, launch: &Launch, _found: &[String]) -> Result<Events> {
        jvm::events(launch)
    }

    fn check_healing(&self, line: &CommandLine) -> Result<()> {
        // Maven reads this variable as more words of its command.
        let more = std::env::var("MAVEN_ARGS").unwrap_or_default();
        arguments::check_goals(
            &line.arguments().iter().cloned().chain(more.split_whitespace().map(OsString::from)).collect_vec(),
        )
    }

    fn has_time_limit(&self, failure: &Detail) -> bool {
        failure.message().starts_with("java.util.concurrent.TimeoutException")
    }

    fn plain_arguments(&self, rig: &Rig, first_run: &Events, tests: &[&str]) -> Vec<Vec<OsString>> {
        let has_cases = tests.iter().any(|id| first_run.ended.iter().filter(|test| test.id == *id).count() > 1);
        let mut short = arguments::selecting(rig.setup.line.arguments(), tests, has_cases);
        if let Some((first, second)) = tests.iter().map(|id| id.split('#').next()).dedup().collect_tuple() {
            short.push(
                format!("-Dsurefire.runOrder={}alphabetical", if first < second { "" } else { "reverse" }).into(),
            );
        }
        vec![short.clone(), short.into_iter().chain(arguments::MAY_BE_EMPTY.map(OsString::from)).collect()]
    }
}
