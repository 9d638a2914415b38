//! What earlier runs showed: the lasting part of the graph, and which failures are known to be flaky.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::repository::TestedCommits;
use crate::runners::{Precedence, Runner};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
/// A test that so many runs went without has been removed.
const FORGOTTEN_AFTER: u32 = 500;
const RECENT_RUNS: usize = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Memory {
    format_version: u32,
    pub runs: u32,
    pub tests: BTreeMap<String, Record>,
    /// The flaky tests of each recent run that had several.
    pub failed_together: Vec<Vec<String>>,
    pub commits: TestedCommits,
    /// A digest of the sources in the first run for which git knew no earlier version.
    pub first_sources: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub seconds: f64,
    pub runs: u32,
    pub flakes: u32,
    pub last_run: u32,
    pub wrote: BTreeSet<String>,
    pub used: BTreeSet<String>,
    /// Failures that no change brought, each by its signature and its culprit. One with no culprit comes by chance.
    pub known: BTreeSet<(String, Option<String>)>,
    /// Those of them that the user vouched for.
    pub accepted: BTreeSet<(String, Option<String>)>,
    pub culprits: Vec<Culprit>,
    /// The commit before the change that it is suspected of. It stays so over later commits.
    pub suspected_since: Option<String>,
    /// The same for a failure that no attempt healed, with its run. Most of those are mended, so it lapses.
    pub failing_since: Option<(String, u32)>,
    /// The signatures of attempts that failed on the way to a known failure's healing.
    pub seen: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The test fails after it, and passes alone.
    Polluter,
    /// The test passes after it, and fails alone.
    StateSetter,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Culprit {
    pub id: String,
    pub role: Role,
    /// Undoes the polluter's work.
    pub cleaner: Option<String>,
    /// A shell's line that was seen to show the failure.
    pub command: Option<String>,
}

fn path(state: &Path, runner: &dyn Runner) -> PathBuf {
    state.join(format!("heal-{}.json", runner.name()))
}

impl Memory {
    pub fn load(state: &Path, runner: &dyn Runner) -> Result<Self> {
        match path(state, runner) {
            path if path.exists() => {
                files::read_versioned(&path, "healing state", FORMAT_VERSION, "remove it to start afresh")
            }
            _ => Ok(Self::default()),
        }
    }

    pub fn save(&mut self, state: &Path, runner: &dyn Runner) -> Result<()> {
        self.format_version = FORMAT_VERSION;
        files::write(&path(state, runner), serde_json::to_vec(self)?)
    }

    pub fn end_run(&mut self, flaky: Vec<String>) {
        let runs = self.runs;
        self.tests.retain(|_, record| runs.saturating_sub(record.last_run) < FORGOTTEN_AFTER);
        self.failed_together.extend(Some(flaky).filter(|own| own.len() > 1));
        self.failed_together.drain(..self.failed_together.len().saturating_sub(RECENT_RUNS));
    }

    pub fn culprits(&self, test: &str, role: Role) -> impl Iterator<Item = &Culprit> {
        self.tests.get(test).into_iter().flat_map(|record| &record.culprits).filter(move |culprit| culprit.role == role)
    }

    /// A suspected regression has none, since they would hide it.
    pub fn precedences(&self) -> Vec<Precedence> {
        let of_test = |test: &String| {
            let setter = self.culprits(test, Role::StateSetter).last().map(|own| (own.id.clone(), test.clone()));
            self.culprits(test, Role::Polluter).map(|own| (test.clone(), own.id.clone())).chain(setter).collect_vec()
        };
        self.tests.keys().flat_map(of_test).collect()
    }
}
