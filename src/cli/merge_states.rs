//! `firstfail merge-states`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::outcome::CommandOutcome;
use crate::local::{self, StateOptions};

#[derive(Args)]
pub struct Options {
    /// The state folders that the shards have left
    #[arg(required = true, value_name = "STATE")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    state: StateOptions,
}

pub fn run(options: &Options) -> Result<CommandOutcome> {
    let (text, passed) = local::merge_states(&options.shards, &options.state.repository()?.state_folder)?;
    Ok(CommandOutcome { text, passed })
}
