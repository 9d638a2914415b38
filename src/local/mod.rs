//! Orders and runs the tests of a working tree, and learns from each run.

mod change;
mod coverage;
pub mod healing;
mod lineup;
mod memory;
mod order_dependence;
mod plan;
pub mod replay;
mod summary;
mod test_run;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::repository::Repository;
use crate::runners::CommandLine;
use crate::runners::rig::Setup;
use crate::support::process::Interruption;
use test_run::TestRun;

#[derive(Args)]
pub struct Options {
    /// Take the change from where this commit and HEAD part [default: a pull request's base, or the commit before a push or of the last run]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Start no test after this long, such as 60s or 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// Start no test after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Run again whenever a file is saved, dropping the run under way
    #[arg(long)]
    watch: bool,
    /// Use the coverage of this collected subject [default: `subject` in the state's folder]
    #[arg(long, value_name = "SUBJECT")]
    subject: Option<PathBuf>,
    #[command(flatten)]
    place: Place,
    /// The usual test command: pytest, mvn, gradle or cargo nextest run, with any flags
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Args)]
pub struct Place {
    /// The folder for what is learnt [default: firstfail in the repository's .git]
    #[arg(long, value_name = "DIR", env = "FIRSTFAIL_TEST_STATE")]
    state: Option<PathBuf>,
}

impl Place {
    pub fn repository(&self) -> Result<Repository> {
        Repository::around(&current_folder()?, self.state.as_deref())
    }
}

fn current_folder() -> Result<PathBuf> {
    Ok(std::env::current_dir()?.canonicalize()?)
}

/// For running the command as the user would.
fn setup<'a>(repository: &'a Repository, line: CommandLine, is_interrupted: &'a dyn Fn() -> bool) -> Result<Setup<'a>> {
    Ok(Setup {
        line,
        folder: current_folder()?,
        root: repository.root.clone(),
        users_folder: None,
        store: &repository.state,
        variables: Vec::new(),
        reset: None,
        may_fork: true,
        is_quiet: false,
        is_interrupted,
    })
}

/// Whether the run passes.
pub fn test(options: &Options) -> Result<bool> {
    let interruption = Interruption::catch()?;
    if options.watch {
        return watch::watch(options, &interruption);
    }
    TestRun { options, interruption: &interruption, is_stale: &|| false }.run()
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let in_seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_units = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    in_seconds
        .or_else(with_units)
        .filter(|time| !time.is_zero())
        .ok_or("give a time above zero, such as 60s, 5m or 1h30m")
}
