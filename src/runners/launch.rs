//! One run of the user's command.
//!
//! Our helper inside the runner shares a folder with us. It reads its instructions from files there, appends to files
//! in `events`, and starts no test once there is a file `stop`.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::SystemTime;

use anyhow::Result;
use itertools::Itertools;

use super::status::Exit;
use super::{CommandLine, Events, Precedence};
use crate::support::files;
use crate::support::process::Job;

/// With the defaults, the runner runs all its tests in its own order, and tells how they end.
#[derive(Clone, Copy, Default)]
pub struct Instructions<'a> {
    pub order: &'a [&'a str],
    /// The order gives way to these.
    pub precedences: &'a [Precedence],
    /// Only the tests of the order run, and in just that order.
    pub is_selection: bool,
    pub fails_fast: bool,
    pub has_budget: bool,
    /// The runner goes on after failures and leaves them to us, and tells what each test touched.
    pub is_for_healing: bool,
    /// It follows the user's own run, whose reports must stay.
    pub is_attempt: bool,
    /// For the last test.
    pub has_more_time: bool,
    /// The tests of the user's own run, in the runner's order. By their places, cases are found whose ids have changed.
    pub first_run_ids: &'a [String],
}

pub struct Launch {
    pub line: CommandLine,
    pub root: PathBuf,
    /// For what outlasts a run.
    pub store: PathBuf,
    pub started: SystemTime,
    folder: tempfile::TempDir,
}

impl Launch {
    pub fn new(line: &CommandLine, root: &Path, store: &Path) -> Result<Self> {
        let folder = files::temporary_folder()?;
        files::make_folder(&folder.path().join("events"))?;
        Ok(Self { line: line.clone(), root: root.into(), store: store.into(), started: SystemTime::now(), folder })
    }

    pub fn command(&self, instructions: &Instructions) -> Result<Command> {
        let flags = [
            ("fail-fast", instructions.fails_fast),
            ("heal", instructions.is_for_healing),
            ("attempt", instructions.is_attempt),
            ("more-time", instructions.has_more_time),
        ];
        flags.iter().filter(|(_, is_set)| *is_set).try_for_each(|(name, _)| self.set(name))?;
        if instructions.is_selection {
            self.write_lines("only.txt", instructions.order)?;
        }
        self.line.runner.command(self, instructions)
    }

    /// Asks that no more tests start.
    pub fn stop(&self, job: &Job) -> Result<()> {
        self.set("stop")?;
        self.line.runner.stop(job);
        Ok(())
    }

    pub fn is_stopped(&self) -> bool {
        self.has("stop")
    }

    pub fn exit(&self, status: ExitStatus) -> Exit {
        match self.is_stopped() && self.line.runner.is_status_of_stop(status) {
            true => Exit::Success,
            false => status.into(),
        }
    }

    pub fn events(&self, found: &[String]) -> Result<Events> {
        self.line.runner.events(self, found)
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.path(flag).exists()
    }

    pub(super) fn set(&self, flag: &str) -> Result<()> {
        files::write(&self.path(flag), "")
    }

    pub(super) fn write_lines(&self, name: &str, lines: impl IntoIterator<Item: std::fmt::Display>) -> Result<()> {
        files::write(&self.path(name), lines.into_iter().join("\n"))
    }
}
