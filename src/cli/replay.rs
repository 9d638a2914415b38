//! `firstfail replay`

use anyhow::Result;
use clap::Args;

use super::terminal;
use crate::local::StateOptions;
use crate::local::replay::{self, ReplayScore};
use crate::report::Cell;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    state: StateOptions,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let scores = replay::score_methods(&options.state.repository()?.readable()?.state_folder)?;
    if options.json {
        return Ok(serde_json::to_string_pretty(&scores)? + "\n");
    }
    let original = &scores[0];
    let row = |score: &ReplayScore| {
        vec![
            ("Method", Cell::text(score.method)),
            ("First failure, mean rank", Cell::Number(score.first_failure_rank, 1)),
            ("First failure (s)", Cell::Number(score.first_failure_seconds, 3)),
            ("Sooner than original (s)", Cell::Number(original.first_failure_seconds - score.first_failure_seconds, 3)),
        ]
    };
    let table = terminal::table(scores.iter().map(row));
    Ok(format!(
        "{table}\nReplayed runs with a failure: {}. Seconds are the tests' own, one after another.\n",
        original.runs
    ))
}
