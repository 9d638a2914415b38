//! Makes a test runner follow an order, and say what it ran.
//!
//! Our helper inside the runner shares a folder with us. It reads `order.txt`, appends to files in `events`, starts no
//! test once there is a file `stop`, and makes that file at a failure if there is a file `fail-fast`. For healing
//! there is a file `heal`, and `rig.rs` has the rest.

mod discovery;
mod events;
mod jvm;
pub mod maven_line;
mod nextest;
mod precedence;
mod pytest;
pub mod rig;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;

pub use discovery::Found;
pub use events::{Detail, Ended, Events, Outcome};

use crate::files;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runner {
    Pytest,
    Maven,
    Gradle,
    Nextest,
}

/// One run of the user's command.
pub struct Launch<'a> {
    pub runner: Runner,
    words: &'a [OsString],
    /// The position of the word that names the runner.
    named_at: usize,
    root: &'a Path,
    /// For what outlasts a run.
    store: &'a Path,
    fails_fast: bool,
    folder: tempfile::TempDir,
    started: SystemTime,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Maven => "maven",
            Self::Gradle => "gradle",
            Self::Nextest => "nextest",
        }
    }

    /// The last part of the word decides, so that wrappers and paths work.
    pub fn named_by(word: &OsStr) -> Option<Self> {
        match word
            .to_str()?
            .rsplit(['/', '\\'])
            .next()?
            .trim_end_matches(".exe")
            .trim_end_matches(".cmd")
            .trim_end_matches(".bat")
        {
            "pytest" | "py.test" | "pytest-3" | "-mpytest" => Some(Self::Pytest),
            "mvn" | "mvnw" => Some(Self::Maven),
            "gradle" | "gradlew" => Some(Self::Gradle),
            "nextest" => Some(Self::Nextest),
            _ => None,
        }
    }
}

impl<'a> Launch<'a> {
    pub fn new(words: &'a [OsString], root: &'a Path, store: &'a Path, fails_fast: bool) -> Result<Self> {
        // In `uv run --with pytest pytest`, the first names a package.
        let is_value = |at: usize| {
            at > 0 && ["--with", "--from", "--group", "--extra", "-e"].iter().any(|flag| words[at - 1] == *flag)
        };
        let mut named = words.iter().enumerate().filter(|word| !is_value(word.0));
        let (named_at, runner) = named.find_map(|(at, word)| Some((at, Runner::named_by(word)?))).context(
            "the command names none of pytest, mvn, gradle and cargo nextest; give that command itself, not a script",
        )?;
        let folder = files::temporary_folder()?;
        files::make_folder(&folder.path().join("events"))?;
        if fails_fast {
            files::write(&folder.path().join("fail-fast"), "")?;
        }
        Ok(Self { runner, words, named_at, root, store, fails_fast, folder, started: SystemTime::now() })
    }

    /// The user's command, with what makes it run these tests first to last, but the first of each pair before the second.
    pub fn command(&self, order: &[&str], pairs: &[(String, String)]) -> Result<Command> {
        let is_by_class = self.runner == Runner::Maven && !pairs.is_empty();
        let order = if is_by_class { &precedence::by_class(order, pairs) } else { order };
        files::write(&self.path("pairs.txt"), pairs.iter().map(|pair| format!("{}\t{}", pair.0, pair.1)).join("\n"))?;
        files::write(&self.path("order.txt"), order.iter().join("\n"))?;
        match self.runner {
            Runner::Pytest => pytest::command(self),
            Runner::Maven => jvm::maven(self),
            Runner::Gradle => jvm::gradle(self),
            Runner::Nextest => nextest::command(self, order),
        }
    }

    /// Asks that no more tests start. `false` if the runner has to be interrupted for that.
    pub fn stop(&self) -> bool {
        files::write(&self.path("stop"), "").is_ok() && self.runner != Runner::Nextest
    }

    pub fn is_stopped(&self) -> bool {
        self.path("stop").exists()
    }

    /// Two runners end with an error when they are stopped.
    pub fn is_ended_by_stop(&self, status: ExitStatus) -> bool {
        self.is_stopped()
            && matches!((self.runner, status.code()), (Runner::Pytest, Some(2)) | (Runner::Nextest, Some(100) | None))
    }

    /// The tests that it left out by ending early. nextest tells no plan, so those `found` in the sources stand in.
    pub fn not_run<'e>(&self, events: &'e Events, found: &'e [String]) -> Vec<&'e str> {
        let expected = match self.runner {
            Runner::Nextest if self.is_stopped() || (events.has_failure() && nextest::may_fail_fast(self)) => found,
            _ => &events.planned,
        };
        events.not_run(expected.iter().map(String::as_str))
    }

    pub fn events(&self) -> Result<Events> {
        match self.runner {
            Runner::Nextest => nextest::events(self),
            _ => Events::read(&self.path("events")),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The user's command with more words after the one at that position.
    fn with_words(&self, after: usize, more: &[&OsStr]) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..=after]).args(more).args(&self.words[after + 1..]);
        command
    }
}
