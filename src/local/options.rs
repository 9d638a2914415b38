//! The flags of `firstfail test`, and what it shares with `heal` and `replay`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::repository::Repository;
use crate::runners::{CommandLine, RunSetup};

#[derive(Args)]
pub struct Options {
    /// Take the change to be everything since the merge base of this commit and HEAD [default: a pull request's base, or the commit before a push or of the last run]
    #[arg(long, value_name = "REF")]
    pub(super) base: Option<String>,
    /// Start no test after this long, such as 60s or 5m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(super) budget: Option<Duration>,
    /// Start no test after the first failure
    #[arg(long)]
    pub(super) fail_fast: bool,
    /// Run again whenever a file is saved, and cancel any run in progress
    #[arg(long)]
    pub(super) watch: bool,
    /// Before the run, say why each of the first 20 tests is there
    #[arg(long)]
    pub(super) explain: bool,
    /// Use the coverage of this collected subject [default: `subject` in the state folder]
    #[arg(long, value_name = "SUBJECT")]
    pub(super) subject: Option<PathBuf>,
    #[command(flatten)]
    pub(super) state: StateOptions,
    /// The usual test command: pytest, mvn, gradle or cargo nextest run, with any flags
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub(super) command: Vec<OsString>,
}

#[derive(Args)]
pub struct StateOptions {
    /// The folder for the history of test runs [default: firstfail in the repository's .git]
    #[arg(long, value_name = "DIR", env = "FIRSTFAIL_TEST_STATE")]
    state: Option<PathBuf>,
}

impl StateOptions {
    /// The repository that holds the current folder.
    pub fn repository(&self) -> Result<Repository> {
        Repository::around(&current_folder()?, self.state.as_deref())
    }
}

fn current_folder() -> Result<PathBuf> {
    Ok(std::env::current_dir()?.canonicalize()?)
}

/// The setup that runs the command as the user would, in the current folder.
pub(super) fn setup_in_working_tree<'a>(
    repository: &'a Repository,
    line: CommandLine,
    is_interrupted: &'a dyn Fn() -> bool,
) -> Result<RunSetup<'a>> {
    Ok(RunSetup {
        line,
        folder: current_folder()?,
        root: repository.root.clone(),
        users_folder: None,
        state_folder: &repository.state_folder,
        variables: Vec::new(),
        reset: None,
        may_fork: true,
        is_quiet: false,
        is_interrupted,
    })
}

pub(super) fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let in_seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_units = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    in_seconds
        .or_else(with_units)
        .filter(|time| !time.is_zero())
        .ok_or("give a time above zero, such as 60s, 5m or 1h30m")
}
