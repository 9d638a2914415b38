//! `firstfail history`, and the flags with which a run joins one.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::terminal;
use crate::experiment::kinds::StudyKind;
use crate::report::markdown_section;
use crate::track::history::History;

#[derive(Args)]
pub struct HistoryFlags {
    /// Add the run to the history in this folder
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The commit to record in the history [default: HEAD of the study's repository]
    #[arg(long, value_name = "NAME", requires = "state")]
    commit: Option<String>,
}

impl HistoryFlags {
    /// Refuses `--state` for a kind of study that has no history. The kind is looked up only then.
    pub fn check_kind(&self, kind: impl FnOnce() -> Result<&'static StudyKind>) -> Result<()> {
        let Some(kind) = self.state.as_ref().map(|_| kind()).transpose()? else { return Ok(()) };
        ensure!(
            kind.has_history,
            "a history follows APFD, which a {} study does not measure; leave out --state, and compare two runs with `firstfail gate OLD NEW`",
            kind.name
        );
        Ok(())
    }

    pub fn prepare(&self, study: &str) -> Result<()> {
        self.state.iter().try_for_each(|state| History::prepare(state, study).map(drop))
    }

    /// Gives a line for the terminal, or nothing.
    pub fn add(&self, run: &Path) -> Result<String> {
        let Some(state) = &self.state else { return Ok(String::new()) };
        let (history, number, _) = History::add(state, run, self.commit.as_deref())?;
        Ok(format!("It is run {number} of the history, {}\n", history.page().display()))
    }
}

#[derive(Args)]
pub struct Options {
    /// The folder that `run --state` fills
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Which study, if the state has several
    #[arg(long, value_name = "NAME", conflicts_with = "add")]
    study: Option<String>,
    /// First add this finished run
    #[arg(long, value_name = "RUN")]
    add: Option<PathBuf>,
    /// The commit to record for it [default: HEAD of its study's repository]
    #[arg(long, value_name = "NAME", requires = "add")]
    commit: Option<String>,
}

pub fn run(options: &Options) -> Result<String> {
    let (history, trends) = match &options.add {
        Some(run) => {
            let (history, _, trends) = History::add(&options.state, run, options.commit.as_deref())?;
            (history, trends)
        }
        None => {
            let history = History::find(&options.state, options.study.as_deref())?;
            let trends = history.draw()?;
            (history, trends)
        }
    };
    let tables = format!("{}\n{}", markdown_section(&trends.runs), markdown_section(&trends.changes));
    Ok(format!("{}\nThe page is {}\n", terminal::markdown(&tables), history.page().display()))
}
