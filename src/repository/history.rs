//! The store in which `test` and `heal` each keep a record of every test from one run to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::base::TestedCommits;
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
/// A test that has been absent from this many runs is assumed to have been removed.
const RUNS_UNTIL_FORGOTTEN: u32 = 500;

/// What one command remembers about one test.
pub trait HistoryEntry: Default + Serialize + DeserializeOwned {
    /// What the command remembers about the suite as a whole.
    type Suite: Clone + Default + Serialize + DeserializeOwned;
    /// The history's file is named by this and the runner's name.
    const FILE_PREFIX: &str;
    /// For error messages.
    const FORMAT_NAME: &str;

    /// The number of the last run that included the test.
    fn last_run(&self) -> u32;
}

/// One command's runs with one runner. Each command has a file of its own, because what counts as the change depends
/// on the commits that this command has tested.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct History<Record: HistoryEntry> {
    format_version: u32,
    pub runs: u32,
    pub tests: BTreeMap<String, Record>,
    #[serde(default)]
    pub commits: TestedCommits,
    #[serde(flatten)]
    pub suite: Record::Suite,
}

impl<Record: HistoryEntry> History<Record> {
    fn path(state_folder: &Path, runner_name: &str) -> PathBuf {
        state_folder.join(format!("{}{runner_name}.json", Record::FILE_PREFIX))
    }

    /// The history is empty before the first run.
    pub fn load(state_folder: &Path, runner_name: &str) -> Result<Self> {
        let path = Self::path(state_folder, runner_name);
        if !path.exists() {
            return Ok(Self::default());
        }
        files::read_versioned(&path, Record::FORMAT_NAME, FORMAT_VERSION, "remove it to start afresh")
    }

    /// Changes the stored history under a lock. It is read again first, because another run may have ended meanwhile.
    pub fn update(state_folder: &Path, runner_name: &str, change: impl FnOnce(&mut Self)) -> Result<()> {
        files::make_folder(state_folder)?;
        let _lock = files::lock(state_folder);
        let mut history = Self::load(state_folder, runner_name)?;
        change(&mut history);
        history.save(state_folder, runner_name)
    }

    /// The caller holds the state folder's lock, and has done so since it loaded this.
    pub fn save(&mut self, state_folder: &Path, runner_name: &str) -> Result<()> {
        self.format_version = FORMAT_VERSION;
        files::write(&Self::path(state_folder, runner_name), serde_json::to_vec(self)?)
    }

    /// Counts a new run, and returns its number.
    pub fn begin_run(&mut self) -> u32 {
        self.runs = self.runs.saturating_add(1);
        self.runs
    }

    pub fn forget_removed_tests(&mut self) {
        self.tests.retain(|_, record| self.runs.saturating_sub(record.last_run()) < RUNS_UNTIL_FORGOTTEN);
    }
}
