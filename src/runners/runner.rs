//! What firstfail needs from a test runner.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Result, bail};

use super::events::{Events, TestDetail};
use super::launch::{Instructions, Launch};
use super::status::CommandExit;
use crate::formats::definitions::Definition;
use crate::support::process::Job;

/// `firstfail test` needs only the five methods that have no default.
pub trait Runner: Sync {
    /// The runner's files in the state folder are named after this.
    fn name(&self) -> &'static str;

    /// The programs that start the runner, without their folder or extension. The usual one comes first.
    fn programs(&self) -> &'static [&'static str];

    /// Whether the source file at this path in the repository is worth searching for tests.
    fn may_hold_tests(&self, source_path: &str) -> bool;

    /// The id that the runner will give the function or class, if it is a test or a suite.
    /// `names` lead from the file's outermost definition to this one.
    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String>;

    /// The user's command, changed so that it follows the instructions.
    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command>;

    /// What the command ran. By default a helper inside the runner has written this, in the format of `events.rs`.
    /// `discovered` has the tests that were found in the sources, for a runner that does not report its plan.
    fn read_events(&self, launch: &Launch, _discovered: &[String]) -> Result<Events> {
        Events::read(&launch.path("events"))
    }

    /// The least that it can leave out with this test, or give to another shard.
    fn selectable_unit<'a>(&self, id: &'a str) -> &'a str {
        id
    }

    /// Where the runner's own JUnit report would have had this test or class.
    fn report_entry(&self, _events: &Events, _id: &str) -> Option<ReportEntry> {
        None
    }

    /// Whether it can report what each test touches.
    fn measures_coverage(&self) -> bool {
        false
    }

    /// Whether its plan lists every case of a parameterized test, and not just classes or functions.
    fn plans_cases(&self) -> bool {
        false
    }

    /// Stops a runner that does not watch for the file `stop`.
    fn stop(&self, _job: &Job) {}

    /// Whether the runner exits with this status merely because it was asked to stop.
    fn is_exit_after_stop(&self, _status: ExitStatus) -> bool {
        false
    }

    /// Whether its tests can be run again in a chosen order, as the check for order dependences needs.
    fn can_rerun(&self) -> bool {
        true
    }

    /// Whether its process can stay alive after the first run, and run tests on request.
    fn can_serve_reruns(&self) -> bool {
        false
    }

    /// Refuses a command that `heal` cannot run, or cannot run safely. The words are split as in [`Launch`].
    fn check_healable(&self, _launcher: &[OsString], _arguments: &[OsString]) -> Result<()> {
        bail!("healing is for pytest and Maven, not {}; run those tests with `firstfail test`", self.name())
    }

    /// Whether the test ran under a time limit that an attempt can raise.
    fn has_time_limit(&self, _failure: &TestDetail) -> bool {
        false
    }

    /// Lists of arguments with which a user might run just these tests, in this order. The shortest comes first.
    fn reproduction_arguments(&self, _first_run: &FirstRun, _tests: &[&str]) -> Vec<Vec<OsString>> {
        Vec::new()
    }
}

pub struct SourceFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

pub struct ReportEntry {
    pub file: PathBuf,
    pub class: String,
    pub name: String,
}

/// The user's own run of the command.
pub struct FirstRun<'a> {
    pub arguments: &'a [OsString],
    /// The repository's root, from which the ids of tests start.
    pub root: &'a Path,
    pub working_folder: &'a Path,
    pub events: &'a Events,
}

impl dyn Runner {
    /// Writes the instructions into the launch's folder, and returns the command that follows them.
    pub fn prepare(&self, launch: &Launch, instructions: &Instructions) -> Result<Command> {
        launch.write_instructions(instructions)?;
        self.command(launch, instructions)
    }

    /// Asks the running command to start no more tests.
    pub fn request_stop(&self, launch: &Launch, job: &Job) -> Result<()> {
        launch.mark_stopped()?;
        self.stop(job);
        Ok(())
    }

    pub fn interpret_exit(&self, launch: &Launch, status: ExitStatus) -> CommandExit {
        if launch.is_stopped() && self.is_exit_after_stop(status) { CommandExit::Success } else { status.into() }
    }
}
