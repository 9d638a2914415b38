//! `firstfail backtest`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::{outputs, terminal};
use crate::local::backtest::{self, source::Source};
use crate::local::{METHODS, StateOptions};
use crate::output;
use crate::record::backtest::Backtest;
use crate::report::backtest as report;

#[derive(Args)]
pub struct Options {
    /// A folder with each past build's JUnit reports in a file or subfolder that is named after its commit; or a CSV file of runs, or a subject [default: run the last commits]
    reports: Option<PathBuf>,
    /// A git clone of the project, which gives each build's change [default without REPORTS: the current folder]
    #[arg(long, value_name = "DIR")]
    repository: Option<PathBuf>,
    /// Without REPORTS, how many commits to run
    #[arg(long, value_name = "N", default_value_t = 30, conflicts_with = "reports", value_parser = clap::value_parser!(u32).range(1..))]
    commits: u32,
    /// Without REPORTS, a package or a requirements file that the Python tests need
    #[arg(long, value_name = "PACKAGE", conflicts_with = "reports")]
    with: Vec<String>,
    /// Start the state of `firstfail test` from these builds
    #[arg(long)]
    save_state: bool,
    #[command(flatten)]
    state: StateOptions,
    #[command(flatten)]
    page: PageOptions,
    /// The page to write
    #[arg(long, value_name = "FILE", default_value = "backtest.html")]
    out: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct PageOptions {
    /// Work out the savings for this method [default: the one that the page recommends]
    #[arg(long, value_name = "METHOD", value_parser = METHODS)]
    method: Option<String>,
    /// How many builds you make in a month [default: by the dates of the builds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    builds_per_month: Option<u32>,
}

impl PageOptions {
    /// Returns the method of the savings, and the text for the terminal.
    pub fn write(&self, backtest: &mut Backtest, out: &Path) -> Result<(String, String)> {
        backtest.builds_per_month = self.builds_per_month.map(f64::from).or(backtest.builds_per_month);
        let method = self.method.clone().unwrap_or_else(|| report::recommended(backtest).into());
        let page = report::page(backtest, &method)?;
        output::file::write(out, page.html)?;
        Ok((method, terminal::closing(&page.markdown, out)))
    }
}

pub fn run(options: &Options) -> Result<String> {
    outputs::check(&[("--out", Some(&options.out))], options.reports.clone())?;
    let repository = || {
        let folder = options.repository.as_deref().unwrap_or(".".as_ref());
        options.state.repository_around(folder)?.readable().with_context(|| folder.display().to_string())
    };
    let to_seed = options.save_state.then(repository).transpose()?;
    let source = match &options.reports {
        Some(reports) => Source::read(reports, options.repository.as_deref())?,
        None => Source::replay(&repository()?, options.commits, &options.with)?,
    };
    let mut played = backtest::run(source, options.page.method.as_deref())?;
    let (method, mut text) = options.page.write(&mut played.backtest, &options.out)?;
    if options.json {
        let Backtest { builds, builds_per_month, .. } = &played.backtest;
        let (methods, savings) = (report::scores(&played.backtest), report::savings(&played.backtest, &method));
        let figures = json!({
            "builds": builds.len(), "builds_per_month": builds_per_month, "method": method, "methods": methods, "savings": savings,
        });
        text = serde_json::to_string_pretty(&figures)? + "\n";
    }
    if let Some(repository) = to_seed {
        eprintln!("{}", played.save_state(&repository)?);
    }
    Ok(text)
}
