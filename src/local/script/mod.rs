//! `test` and `heal` on a command that does not name its runner, such as `make test`.
//!
//! The command runs once, unchanged. Whenever it starts a runner, another firstfail takes that start over, with the
//! same options. `runners/interception.rs` arranges that, and `relayed.rs` is that other firstfail.

pub mod relayed;
mod request;
mod tally;

use std::path::Path;
use std::process::{Command, ExitStatus};

use anyhow::{Result, bail, ensure};

use super::supervisor::Supervisor;
use crate::repository::Repository;
use crate::runners::status::BUDGET_RAN_NO_TEST;
use crate::runners::{Interception, ProjectTraits};
use crate::support::files;
pub use request::Request;
use tally::Tally;

/// A script that is ready to run.
pub struct Script {
    command: Command,
    folder: tempfile::TempDir,
    /// What goes unheeded if no runner is reached.
    ignored: &'static str,
}

impl Script {
    pub fn new(request: Request, mut command: Command, repository: &Repository) -> Result<Self> {
        let (folder, firstfail) = (files::temporary_folder()?, std::env::current_exe()?);
        let relay = [firstfail.as_path(), Path::new("relay"), folder.path()];
        let has_match = |words: &[&str]| repository.git(words).is_ok_and(|found| !found.is_empty());
        let project = ProjectTraits {
            has_jvm_build: has_match(&["ls-files", "--", "*pom.xml", "*gradlew"]),
            sets_python_path: command.get_args().any(|word| word.to_string_lossy().contains("PYTHONPATH"))
                || has_match(&["grep", "-IlE", "PYTHONPATH *[:?]?=", "--", ":!*.py", ":!*.md", ":!*.rst", ":!*.ini"]),
        };
        Interception(folder.path()).add_to(&mut command, &relay, &project, &repository.state_folder)?;
        request.write(folder.path())?;
        Ok(Self { command, folder, ignored: request.ignored_without_runner() })
    }

    /// Returns whether the run passes.
    pub fn run(self, supervisor: Supervisor) -> Result<bool> {
        let status = supervisor.run(self.command)?;
        let tally = Tally::load(self.folder.path())?;
        if tally.starts == 0 {
            eprintln!(
                "warning: the command started no runner that firstfail could reach, so any tests ran {}; see \
                 \"Scripts\" in the docs, or let the command itself start firstfail",
                self.ignored
            );
            return Ok(status.success());
        }
        decide(&tally, status)
    }
}

fn decide(tally: &Tally, status: ExitStatus) -> Result<bool> {
    if !tally.failing.is_empty() || (tally.has_failed && !status.success()) {
        return Ok(false);
    }
    if let Some(problem) = &tally.problem {
        bail!("{problem}");
    }
    ensure!(status.success(), "the command ended with {status}, and not for a failed test; see its output");
    let ran_no_test = tally.was_stopped && tally.starts_with_tests == 0;
    ensure!(!ran_no_test, BUDGET_RAN_NO_TEST);
    Ok(true)
}
