//! The runs of one study, kept in a state folder that outlives the machines which made them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::pin::{self, SCORES};
use super::provenance::{self, FORMAT_VERSION};
use crate::report::folder::{run_name, scores_path};
use crate::report::record::Record;
use crate::report::snapshot::Snapshot;
use crate::report::trends::{self, Trends};
use crate::{files, names};

const RUNS: &str = "runs";
const SNAPSHOT: &str = "run.json";
const PINNED: &str = "pinned.json";

#[derive(Serialize, Deserialize)]
struct Pinned {
    format_version: u32,
    run: usize,
}

pub struct History {
    study: String,
    folder: PathBuf,
}

impl History {
    /// Checks that it can take another run, before hours go into one.
    pub fn prepare(state: &Path, study: &str) -> Result<Self> {
        let history = Self { study: study.into(), folder: state.join(study) };
        files::prepare_folder(&history.folder, "--state")?;
        history.snapshots().and(history.pinned())?;
        Ok(history)
    }

    /// Without a name, that of the state's only study.
    pub fn find(state: &Path, study: Option<&str>) -> Result<Self> {
        let folders = if state.is_dir() { files::entries(state)? } else { Vec::new() };
        let all = folders.into_iter().map(|folder| Self { study: files::plain_name(&folder), folder });
        let mut all = all.filter(|history| history.numbers().is_ok_and(|runs| !runs.is_empty())).collect_vec();
        let names = all.iter().map(|history| history.study.clone()).collect_vec();
        match (study, all.len()) {
            (_, 0) => bail!("{} holds no runs; add one with `firstfail run STUDY.toml --state {0}`", state.display()),
            (Some(name), _) => {
                all.into_iter().find(|own| own.study == name).ok_or_else(|| names::unknown("study", name, names))
            }
            (None, 1) => Ok(all.remove(0)),
            (None, _) => {
                bail!("{} holds several studies; choose one with --study: {}", state.display(), names.join(", "))
            }
        }
    }

    /// Adds the run in that folder, and gives its number and the page as it now is.
    pub fn add(state: &Path, run: &Path, commit: Option<&str>) -> Result<(Self, usize, Trends)> {
        let record = Record::load(run)?;
        let history = Self::prepare(state, &run_name(&record.study, record.quick))?;
        let (snapshot, _lock) = (provenance::snapshot(run, &record, commit)?, files::lock(&history.folder));
        let number = history.numbers()?.last().map_or(1, |last| last + 1);
        files::replace_folder(&history.run(number), |fresh| {
            pin::copy_scores(&scores_path(run), fresh)?;
            files::write_json(&fresh.join(SNAPSHOT), &snapshot)
        })?;
        let trends = history.draw()?;
        Ok((history, number, trends))
    }

    pub fn latest(&self) -> Result<usize> {
        self.numbers()?.pop().with_context(|| format!("{} holds no runs; add one with --state", self.folder.display()))
    }

    /// The run that the gate compares with: the last accepted one, or else the first.
    pub fn pinned(&self) -> Result<Option<usize>> {
        let path = self.folder.join(PINNED);
        if !path.exists() {
            return Ok(self.numbers()?.first().copied());
        }
        let pinned: Pinned =
            files::read_versioned(&path, "history", FORMAT_VERSION, "remove it, and accept a run again")?;
        Ok(Some(pinned.run))
    }

    pub fn has_accepted_run(&self) -> bool {
        self.folder.join(PINNED).exists()
    }

    pub fn pin(&self, run: usize) -> Result<()> {
        files::write_json(&self.folder.join(PINNED), &Pinned { format_version: FORMAT_VERSION, run })?;
        self.draw().map(drop)
    }

    pub fn scores(&self, run: usize) -> Result<PathBuf> {
        let path = self.run(run).join(SCORES);
        let missing = || {
            format!(
                "{} is missing; restore it, or remove {} and accept a run again",
                path.display(),
                self.folder.join(PINNED).display()
            )
        };
        path.is_file().then(|| path.clone()).with_context(missing)
    }

    pub fn page(&self) -> PathBuf {
        self.folder.join("history.html")
    }

    /// Writes the page.
    pub fn draw(&self) -> Result<Trends> {
        let trends = trends::of(&self.study, &self.snapshots()?, self.pinned()?)?;
        files::write(&self.page(), &trends.page)?;
        Ok(trends)
    }

    fn run(&self, number: usize) -> PathBuf {
        self.folder.join(RUNS).join(format!("{number:05}"))
    }

    fn numbers(&self) -> Result<Vec<usize>> {
        let folders =
            if self.folder.join(RUNS).is_dir() { files::entries(&self.folder.join(RUNS))? } else { Vec::new() };
        let number =
            |folder: &PathBuf| files::plain_name(folder).parse().ok().filter(|&number| self.run(number) == *folder);
        Ok(folders.iter().filter_map(number).collect())
    }

    pub fn snapshot(&self, run: usize) -> Result<Snapshot> {
        let remedy = "restore it, or remove that run's folder";
        files::read_versioned(&self.run(run).join(SNAPSHOT), "history", FORMAT_VERSION, remedy)
    }

    fn snapshots(&self) -> Result<Vec<(usize, Snapshot)>> {
        self.numbers()?.into_iter().map(|run| Ok((run, self.snapshot(run)?))).collect()
    }
}
