//! What earlier runs showed of each test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::prioritize::signals::LATEST;
use crate::runners::{Ended, Outcome, Runner};

pub const FORMAT_VERSION: u32 = 1;
/// A test that so many runs went without has been removed.
const FORGOTTEN_AFTER: u32 = 500;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    format_version: u32,
    runs: u32,
    pub tests: BTreeMap<String, Habit>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Habit {
    pub seconds: f64,
    pub failures: f64,
    last_run: u32,
}

/// A test's part in one run.
pub struct Verdict<'a> {
    pub id: &'a str,
    pub has_failed: bool,
    pub seconds: f64,
}

/// One for each test that was not skipped, with its cases together.
pub fn verdicts(ended: &[Ended]) -> Vec<Verdict<'_>> {
    let ran = ended.iter().filter(|test| test.outcome != Outcome::Skipped).sorted_by_key(|test| &test.id).collect_vec();
    ran.chunk_by(|a, b| a.id == b.id)
        .map(|cases| Verdict {
            id: &cases[0].id,
            has_failed: cases.iter().any(|case| case.outcome == Outcome::Failed),
            seconds: cases.iter().map(|case| case.seconds).sum(),
        })
        .collect()
}

fn path(state: &Path, runner: Runner) -> PathBuf {
    state.join(format!("{}.json", runner.name()))
}

impl Memory {
    pub fn load(state: &Path, runner: Runner) -> Result<Self> {
        match path(state, runner) {
            path if path.exists() => {
                files::read_versioned(&path, "test state", FORMAT_VERSION, "remove it to start afresh")
            }
            _ => Ok(Self::default()),
        }
    }

    /// Reads the file anew, since another run may have ended meanwhile.
    pub fn learn(state: &Path, runner: Runner, verdicts: &[Verdict]) -> Result<()> {
        let Self { runs, mut tests, .. } = Self::load(state, runner)?;
        let runs = runs.saturating_add(1);
        let mixed = |old: f64, new: f64| ((old + LATEST * (new - old)) * 1e6).trunc() / 1e6;
        for &Verdict { id, has_failed, seconds } in verdicts {
            let old = tests.get(id).copied().unwrap_or(Habit { seconds, failures: 0.0, last_run: runs });
            let (seconds, failures) = (mixed(old.seconds, seconds), mixed(old.failures, has_failed.into()));
            tests.insert(id.into(), Habit { seconds, failures, last_run: runs });
        }
        tests.retain(|_, habit| runs.saturating_sub(habit.last_run) < FORGOTTEN_AFTER);
        files::write(&path(state, runner), serde_json::to_vec(&Self { format_version: FORMAT_VERSION, runs, tests })?)
    }
}
