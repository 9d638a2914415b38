//! `firstfail replay`

use anyhow::Result;
use clap::Args;

use super::terminal;
use crate::local::Place;
use crate::local::replay::{self, Standing};
use crate::report::Cell;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    place: Place,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let standings = replay::standings(&options.place.repository()?.readable()?.state)?;
    if options.json {
        return Ok(serde_json::to_string_pretty(&standings)? + "\n");
    }
    let line = |own: &Standing| {
        vec![
            ("Method", Cell::text(own.method)),
            ("First failure, mean rank", Cell::Number(own.first_failure_rank, 1)),
            ("First failure (s)", Cell::Number(own.first_failure_seconds, 3)),
            (
                "Sooner than original (s)",
                Cell::Number(standings[0].first_failure_seconds - own.first_failure_seconds, 3),
            ),
        ]
    };
    let table = terminal::table(standings.iter().map(line));
    Ok(format!(
        "{table}\nReplayed runs with a failure: {}. Seconds are the tests' own, one after another.\n",
        standings[0].runs
    ))
}
