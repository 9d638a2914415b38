//! `firstfail verify`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::outcome::CommandOutcome;
use super::run::Threads;
use super::terminal;
use crate::experiment::{Request, rerun};
use crate::formats::scores::ScoreTable;
use crate::record::folder::scores_at;
use crate::record::manifest::RunRecord;
use crate::report::markdown_section;
use crate::support::files;
use crate::track::verify;

#[derive(Args)]
pub struct Options {
    /// The folder of a recorded run, or its scores
    run: PathBuf,
    /// The study's file [default: the one that the run's manifest names]
    #[arg(long, value_name = "FILE")]
    study: Option<PathBuf>,
    /// Only this method; may be repeated
    #[arg(long, value_name = "M")]
    method: Vec<String>,
    /// The largest difference in a score that still matches
    #[arg(long, value_name = "X", default_value_t = 1e-9)]
    tolerance: f64,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(options: &Options, own_methods: &[String]) -> Result<CommandOutcome> {
    ensure!(options.tolerance >= 0.0, "give --tolerance a number of 0 or more");
    let folder = if options.run.is_file() { files::folder_of(&options.run) } else { &options.run };
    ensure!(
        !crate::record::healing::is_in(folder),
        "a healing study runs flaky tests, so a rerun need not match; compare two runs with `firstfail gate OLD NEW`"
    );
    let record = RunRecord::load(folder)?;
    let mut recorded = ScoreTable::read(&scores_at(&options.run), record.metrics(), &record.datasets)?.to_rows();
    recorded.retain(|row| options.method.is_empty() || options.method.contains(&row.method));
    let request =
        Request { own_methods: own_methods.into(), ..rerun::request(&record, folder, options.study.as_deref())? };
    let again = rerun::scores(&request, &record, &options.method, options.threads.count())?;
    ensure!(
        !recorded.is_empty() || !again.is_empty(),
        "neither the record nor the rerun has a score; choose another --method"
    );
    let (table, passed) = verify::compare(&recorded, &again, options.tolerance);
    if !passed && (record.gpus().is_some() || crate::learn::device::wanted().is_some()) {
        eprintln!(
            "note: a GPU rounds otherwise than the processor or another GPU, which alone can move a learned method"
        );
    }
    Ok(CommandOutcome { text: terminal::markdown(&markdown_section(&table)), passed })
}
