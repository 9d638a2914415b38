//! One start of the user's command, with the temporary folder that it shares with firstfail.
//!
//! Our helper inside the runner reads its instructions from files in that folder, appends to files in its subfolder
//! `events`, and starts no test once there is a file named `stop`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;
use itertools::Itertools;

use super::precedence::Precedence;
use crate::support::files;

/// In an order, this stands for every test that the order does not name.
pub const UNKNOWN_TESTS: &str = "*";

/// With the defaults, the runner runs all its tests in its default order, and reports their results.
#[derive(Clone, Copy, Default)]
pub struct Instructions<'a> {
    pub order: &'a [&'a str],
    /// These override the order where they conflict with it.
    pub precedences: &'a [Precedence],
    /// Only the tests in `order` run, and in exactly that order.
    pub is_selection: bool,
    /// The tests of the other shards do not run.
    pub shard: Option<Shard<'a>>,
    /// Tests or classes that need not run.
    pub left_out: &'a [&'a str],
    /// The runner reports what these tests touch.
    pub coverage: Option<&'a CoverageRequest>,
    pub fails_fast: bool,
    pub has_budget: bool,
    /// The runner continues after failures, leaves them out of its status, and reports what each test touched.
    pub is_for_healing: bool,
    /// This is a rerun after the user's own run, whose reports it must not overwrite.
    pub is_attempt: bool,
    /// The last test gets a longer time limit.
    pub has_more_time: bool,
    /// The tests of the first run, in the default order. A case whose id differs between runs is found by its position.
    pub first_run_ids: &'a [String],
}

#[derive(Clone, Copy)]
pub struct Shard<'a> {
    /// Counted from 1.
    pub number: u32,
    pub count: u32,
    /// The shard of each known test or class. The runner gives any other to one shard by its name alone.
    pub assignment: &'a BTreeMap<String, u32>,
}

pub struct CoverageRequest {
    pub tests: Vec<String>,
    /// All tests but those are measured, new ones included.
    pub measures_all_except: bool,
    /// The repository's files. Nothing else is reported.
    pub project_files: Vec<String>,
}

pub struct Launch {
    /// The words of the command up to and including the runner's name, such as `uv run pytest`.
    pub launcher: Vec<OsString>,
    /// The words after the runner's name.
    pub arguments: Vec<OsString>,
    /// The root of the repository.
    pub root: PathBuf,
    /// For files that outlast the run.
    pub state_folder: PathBuf,
    pub started: SystemTime,
    folder: tempfile::TempDir,
}

impl Launch {
    pub(super) fn new(launcher: &[OsString], arguments: &[OsString], root: &Path, state_folder: &Path) -> Result<Self> {
        let folder = files::temporary_folder()?;
        files::make_folder(&folder.path().join("events"))?;
        Ok(Self {
            launcher: launcher.into(),
            arguments: arguments.into(),
            root: root.into(),
            state_folder: state_folder.into(),
            started: SystemTime::now(),
            folder,
        })
    }

    /// Starts the runner as the user does, but with these arguments.
    pub(super) fn command_with(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.launcher[0]);
        command.args(&self.launcher[1..]).args(arguments);
        command
    }

    /// Writes the instructions that all helpers read alike. Each runner passes on the order in its own way.
    pub(super) fn write_instructions(&self, instructions: &Instructions) -> Result<()> {
        let flags = [
            ("fail-fast", instructions.fails_fast),
            ("heal", instructions.is_for_healing),
            ("attempt", instructions.is_attempt),
            ("more-time", instructions.has_more_time),
        ];
        flags.iter().filter(|(_, is_set)| *is_set).try_for_each(|(name, _)| self.set_flag(name))?;
        if instructions.is_selection {
            self.write_lines("only.txt", instructions.order)?;
        }
        if let Some(Shard { number, count, assignment }) = instructions.shard {
            let lines = assignment.iter().map(|(id, shard)| format!("{id}\t{shard}"));
            self.write_lines("shard.txt", [format!("{number}/{count}")].into_iter().chain(lines))?;
        }
        if let Some(CoverageRequest { tests, measures_all_except, project_files }) = instructions.coverage {
            let rule = if *measures_all_except { "except" } else { "only" };
            self.write_lines("measure.txt", [rule].into_iter().chain(tests.iter().map(String::as_str)))?;
            self.write_lines("project-files.txt", project_files)?;
        }
        self.write_lines("left-out.txt", instructions.left_out)
    }

    pub fn mark_stopped(&self) -> Result<()> {
        self.set_flag("stop")
    }

    pub fn is_stopped(&self) -> bool {
        self.has_flag("stop")
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// A flag is an empty file in the shared folder.
    pub(super) fn has_flag(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(super) fn set_flag(&self, name: &str) -> Result<()> {
        files::write(&self.path(name), "")
    }

    pub(super) fn write_lines(&self, name: &str, lines: impl IntoIterator<Item: std::fmt::Display>) -> Result<()> {
        files::write(&self.path(name), lines.into_iter().join("\n"))
    }
}
