//! The runs of one study, kept in a state folder that outlives the machines which made them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::accepted::{self, SCORES};
use super::provenance::{self, FORMAT_VERSION};
use crate::formats::speeds;
use crate::output;
use crate::record::folder::{run_name, scores_path};
use crate::record::manifest::RunRecord;
use crate::record::snapshot::RunSnapshot;
use crate::report::trends::{self, Trends};
use crate::support::{files, names, shell};

const RUNS: &str = "runs";
const SNAPSHOT: &str = "run.json";
const PINNED: &str = "pinned.json";
const PAGE: &str = "history.html";
const FIRST_RUN: usize = 1;

#[derive(Serialize, Deserialize)]
struct PinnedRun {
    format_version: u32,
    run: usize,
    /// The run is pinned only because it is the first. Nobody has accepted it.
    #[serde(default)]
    is_first: bool,
}

pub struct History {
    study: String,
    folder: PathBuf,
}

impl History {
    /// Checks that a run can be added, before hours are spent on one.
    pub fn prepare(state: &Path, study: &str) -> Result<Self> {
        let history = Self { study: study.into(), folder: state.join(study) };
        files::prepare_folder(&history.folder, "--state")?;
        let is_new = history.snapshots()?.is_empty() && history.read_pin()?.is_none();
        ensure!(
            !is_new || !history.page().exists() || history.folder.join(RUNS).is_dir(),
            "{} is not from a history, and would be overwritten; move it, or choose another --state",
            history.page().display()
        );
        Ok(history)
    }

    /// The history of that study or, without a name, of the state's only study.
    pub fn find(state: &Path, study: Option<&str>) -> Result<Self> {
        let folders = if state.is_dir() { files::entries(state)? } else { Vec::new() };
        let all = folders.into_iter().map(|folder| Self { study: files::plain_name(&folder), folder });
        let mut all = all.filter(|history| history.numbers().is_ok_and(|runs| !runs.is_empty())).collect_vec();
        let names = all.iter().map(|history| history.study.clone()).collect_vec();
        match (study, all.len()) {
            (_, 0) => bail!(
                "{} holds no runs; add one with `firstfail run STUDY.toml --state {}`",
                state.display(),
                shell::quoted(state)
            ),
            (Some(name), _) => all
                .into_iter()
                .find(|history| history.study == name)
                .ok_or_else(|| names::unknown("study", name, names)),
            (None, 1) => Ok(all.remove(0)),
            (None, _) => {
                bail!("{} holds several studies; choose one with --study: {}", state.display(), names.join(", "))
            }
        }
    }

    /// Adds the run in that folder, and returns its number and the updated page.
    pub fn add(state: &Path, run: &Path, commit: Option<&str>) -> Result<(Self, usize, Trends)> {
        let record = RunRecord::load(run)?;
        let history = Self::prepare(state, &run_name(&record.study, record.quick))?;
        // Only `runs` is locked. The history's own folder may be the run's output folder too, which is locked already.
        let (snapshot, runs) = (provenance::snapshot(run, &record, commit)?, history.folder.join(RUNS));
        files::make_folder(&runs)?;
        let _lock = files::lock(&runs);
        // A deleted baseline's number is not used again, or the run would be compared with itself.
        let (pin, last) = (history.read_pin()?, history.numbers()?.pop());
        let number = 1 + last.max(pin.as_ref().map(|pin| pin.run)).unwrap_or(0);
        output::folder::create(&history.run(number), |fresh| {
            accepted::copy_scores(&scores_path(run), fresh)?;
            files::write_json(&fresh.join(SNAPSHOT), &snapshot)
        })?;
        if pin.is_none() {
            history.write_pin(FIRST_RUN, true)?;
        }
        let trends = history.draw()?;
        Ok((history, number, trends))
    }

    pub fn latest(&self) -> Result<usize> {
        self.numbers()?.pop().with_context(|| format!("{} holds no runs; add one with --state", self.folder.display()))
    }

    /// The run that the gate compares with: the last accepted one, or else the first.
    pub fn pinned(&self) -> Result<usize> {
        Ok(self.read_pin()?.map_or(FIRST_RUN, |pin| pin.run))
    }

    pub fn has_accepted_run(&self) -> Result<bool> {
        Ok(self.read_pin()?.is_some_and(|pin| !pin.is_first))
    }

    pub fn pin(&self, run: usize) -> Result<()> {
        self.write_pin(run, false)?;
        self.draw().map(drop)
    }

    fn read_pin(&self) -> Result<Option<PinnedRun>> {
        let (path, remedy) = (self.folder.join(PINNED), "remove it, and accept a run again");
        path.exists().then(|| files::read_versioned(&path, "history", FORMAT_VERSION, remedy)).transpose()
    }

    fn write_pin(&self, run: usize, is_first: bool) -> Result<()> {
        files::write_json(&self.folder.join(PINNED), &PinnedRun { format_version: FORMAT_VERSION, run, is_first })
    }

    pub fn scores(&self, run: usize) -> PathBuf {
        self.run(run).join(SCORES)
    }

    pub fn page(&self) -> PathBuf {
        self.folder.join(PAGE)
    }

    /// Writes the page.
    pub fn draw(&self) -> Result<Trends> {
        let trends = trends::of(&self.study, &self.snapshots()?, self.pinned()?)?;
        output::file::write(&self.page(), &trends.page)?;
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

    pub fn snapshot(&self, run: usize) -> Result<RunSnapshot> {
        let remedy = "restore it, or remove that run's folder";
        files::read_versioned(&self.run(run).join(SNAPSHOT), "history", FORMAT_VERSION, remedy)
    }

    fn snapshots(&self) -> Result<Vec<(usize, RunSnapshot)>> {
        self.numbers()?.into_iter().map(|run| Ok((run, self.snapshot(run)?))).collect()
    }
}

/// The files of a history, of one of its runs, or of an accepted run, if that folder is one.
pub fn files_in(folder: &Path) -> Vec<String> {
    let of_run = folder.join(SNAPSHOT).is_file().then_some([SNAPSHOT, SCORES, speeds::FILE]);
    let of_history = folder.join(RUNS).is_dir().then_some([PINNED, PAGE]);
    of_run
        .into_iter()
        .flatten()
        .chain(of_history.into_iter().flatten())
        .map(String::from)
        .chain(accepted::files_in(folder))
        .collect()
}
