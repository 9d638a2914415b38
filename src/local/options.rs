//! The flags of `firstfail test`, and what it shares with `heal`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::confidence;
use super::method::METHODS;
use super::shards::ShardNumber;
use super::state_options::{StateOptions, current_folder};
use crate::prioritize::FIRSTFAIL;
use crate::repository::Repository;
use crate::runners::{CommandLine, RunSetup, command_of};

#[derive(Args, Clone, Serialize, Deserialize)]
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
    /// Run only as many tests as have caught this percentage of the project's new failures, such as 95
    #[arg(long, value_name = "PERCENT", value_parser = confidence::parse_percent, conflicts_with = "budget")]
    pub(super) confidence: Option<f64>,
    /// Run the Ith of N parts of the tests, which take about equally long
    #[arg(long, value_name = "I/N", conflicts_with = "watch")]
    pub(super) shard: Option<ShardNumber>,
    /// The method that orders the tests; `firstfail backtest` tells which suits your project
    #[arg(long, value_name = "METHOD", default_value = FIRSTFAIL, value_parser = METHODS)]
    pub(super) method: String,
    /// Do not record what the tests touch
    #[arg(long)]
    pub(super) no_coverage: bool,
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
    /// The usual test command: pytest, mvn, gradle or cargo nextest run, or a script that starts them, such as make test
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub(super) command: Vec<OsString>,
}

impl Options {
    pub(super) fn users_command(&self) -> Command {
        command_of(&self.command)
    }

    /// Whether some tests may be left out.
    pub(super) fn has_limit(&self) -> bool {
        self.budget.is_some() || self.fail_fast || self.confidence.is_some() || self.shard.is_some()
    }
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
