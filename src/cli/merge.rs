//! `firstfail merge`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::outcome::CommandOutcome;
use super::{history, run};
use crate::experiment::kinds;

#[derive(Args)]
pub struct Options {
    /// The files that `run --shard` wrote, or folders that hold them
    #[arg(required = true)]
    shards: Vec<PathBuf>,
    /// The folder to write [default: out/STUDY, or out/STUDY-quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write scores.csv.gz instead of scores.csv
    #[arg(long)]
    gzip: bool,
    #[command(flatten)]
    history: history::HistoryFlags,
}

pub fn run(options: &Options) -> Result<CommandOutcome> {
    options.history.check_kind(|| kinds::kind_of_shards(&options.shards))?;
    run::finish(&kinds::merge(&options.shards, options.out.as_deref(), options.gzip)?, &options.history)
}
