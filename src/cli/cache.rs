//! `firstfail cache`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use indicatif::DecimalBytes;

use super::terminal;
use crate::cache::Cache;
use crate::cache::cleaning::{self, Size};
use crate::report::Cell;

#[derive(Args)]
pub struct CacheFolder {
    /// The cache's folder [default: firstfail/studies in your cache folder]
    #[arg(long, value_name = "DIR", env = "FIRSTFAIL_CACHE")]
    cache: Option<PathBuf>,
}

impl CacheFolder {
    pub fn folder(&self) -> Option<PathBuf> {
        self.cache.clone().or_else(Cache::default_folder)
    }

    pub fn required(&self) -> Result<PathBuf> {
        self.folder().context("found no cache folder; name one with --cache")
    }
}

#[derive(Subcommand)]
pub enum Action {
    /// Say where the cache is, and how much each stage takes
    Size(CacheFolder),
    /// Remove what the cache holds; a run at work goes on
    Clean {
        /// Only what no run has used for this many days
        #[arg(long, value_name = "N")]
        unused_days: Option<u32>,
        #[command(flatten)]
        location: CacheFolder,
    },
}

pub fn run(action: &Action) -> Result<String> {
    let (Action::Size(location) | Action::Clean { location, .. }) = action;
    let folder = location.required()?;
    if let Action::Clean { unused_days, .. } = action {
        let removed = cleaning::clean(&folder, unused_days.map(|days| Duration::from_hours(24) * days))?;
        return Ok(format!(
            "Removed {} entries, {}, from {}\n",
            removed.entries,
            DecimalBytes(removed.bytes),
            folder.display()
        ));
    }
    let sizes = cleaning::sizes(&folder)?;
    let line = |(stage, size): (&str, Size)| {
        vec![
            ("Stage", Cell::text(stage)),
            ("Entries", Cell::count(size.entries)),
            ("MB", Cell::Number(size.bytes as f64 / 1e6, 2)),
        ]
    };
    let total = ("total", sizes.iter().map(|(_, size)| *size).sum());
    let lines = sizes.into_iter().chain([total]).map(line);
    Ok(format!("{}\nThe cache is {}\n", terminal::table(lines), folder.display()))
}
