//! `firstfail replay`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::backtest::PageOptions;
use super::outputs;
use crate::local::{StateOptions, backtest};
use crate::report::backtest as report;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    state: StateOptions,
    #[command(flatten)]
    page: PageOptions,
    /// The page to write [default: replay.html in the state folder]
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    out: Option<PathBuf>,
    /// Print a JSON array of the methods, and write no page
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    outputs::check(&[("--out", options.out.as_deref())], None)?;
    let repository = options.state.repository()?.readable()?;
    let mut backtest = backtest::of_recorded_runs(&repository)?;
    if options.json {
        return Ok(serde_json::to_string_pretty(&report::scores(&backtest))? + "\n");
    }
    let out = options.out.clone().unwrap_or_else(|| repository.state_folder.join("replay.html"));
    options.page.write(&mut backtest, &out).map(|(_, text)| text)
}
