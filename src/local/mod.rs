//! Orders and runs the tests of a working tree, and learns from each run.

mod attempt;
mod change;
mod coverage;
pub mod healing;
mod lineup;
mod memory;
pub mod replay;
mod repository;
mod summary;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::process::Interruption;
pub use repository::Repository;

#[derive(Args)]
pub struct Options {
    /// Take the change from where this commit and HEAD part [default: a pull request's base, or else HEAD]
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

/// Whether no test failed.
pub fn test(options: &Options) -> Result<bool> {
    let interruption = Interruption::catch()?;
    if options.watch {
        return watch::watch(options, &interruption);
    }
    Ok(attempt::run(options, &interruption, &mut || false)?.unwrap_or(true))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let in_seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_units = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    in_seconds
        .or_else(with_units)
        .filter(|time| !time.is_zero())
        .ok_or("give a time above zero, such as 60s, 5m or 1h30m")
}
