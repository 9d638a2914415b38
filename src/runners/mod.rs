//! Makes a test runner follow an order, and say what it ran.
//!
//! To add a runner, implement [`Runner`] in a file or folder of its own, and list it in `command_line.rs`.

mod command_line;
mod discovery;
mod events;
mod gradle;
mod jvm;
mod launch;
mod maven;
mod nextest;
mod precedence;
mod pytest;
pub mod rig;
pub mod status;

use std::ffi::OsString;
use std::process::{Command, ExitStatus};

use anyhow::{Result, bail};

pub use command_line::CommandLine;
pub use discovery::{Found, tests_in};
pub use events::{Detail, Ended, Events, Outcome};
pub use jvm::top_class;
pub use launch::{Instructions, Launch};
pub use precedence::Precedence;

use crate::formats::definitions::Definition;
use crate::support::process::Job;

/// In an order, this stands for every test that the order does not name.
pub const UNKNOWN_TESTS: &str = "*";

pub trait Runner: Sync {
    /// Its files in the state's folder are named by this.
    fn name(&self) -> &'static str;

    /// The programs that start it, without their folder or extension.
    fn programs(&self) -> &'static [&'static str];

    fn may_hold_tests(&self, source_path: &str) -> bool;

    /// The id that the runner will give the function or class, if it is a test or stands for some.
    /// `names` lead from the file's outermost definition to this one.
    fn test_id(&self, file: &SourceFile, definition: &Definition, names: &[&str]) -> Option<String>;

    /// The user's command, with what makes it follow the instructions.
    fn command(&self, launch: &Launch, instructions: &Instructions) -> Result<Command>;

    /// `found` has the tests in the sources, for a runner that tells no plan.
    fn events(&self, launch: &Launch, _found: &[String]) -> Result<Events> {
        Events::read(&launch.path("events"))
    }

    /// Whether its plan counts cases, and not classes or functions.
    fn plans_cases(&self) -> bool {
        false
    }

    /// For a runner that does not watch for the file `stop`.
    fn stop(&self, _job: &Job) {}

    /// Whether it ends with this error for no other reason than a stop.
    fn is_status_of_stop(&self, _status: ExitStatus) -> bool {
        false
    }

    /// Whether its tests can be run again in a chosen order, as the check for order dependences needs.
    fn can_rerun(&self) -> bool {
        true
    }

    /// Whether its process can wait, and run tests when it is asked to.
    fn can_serve(&self) -> bool {
        false
    }

    /// Refuses a command that `heal` cannot run, or not safely.
    fn check_healing(&self, _line: &CommandLine) -> Result<()> {
        bail!("healing is for pytest and Maven, not {}; run those tests with `firstfail test`", self.name())
    }

    /// Whether the test ran under a time limit that an attempt can raise.
    fn has_time_limit(&self, _failure: &Detail) -> bool {
        false
    }

    /// The arguments with which a user might run these tests alone, in this order. The shortest come first.
    fn plain_arguments(&self, _rig: &rig::Rig, _first_run: &Events, _tests: &[&str]) -> Vec<Vec<OsString>> {
        Vec::new()
    }
}

pub struct SourceFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
}
