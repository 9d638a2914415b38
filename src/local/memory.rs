//! What earlier runs showed of each test.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::heal;
use crate::prioritize::signals::LATEST;
use crate::repository::TestedCommits;
use crate::runners::{Ended, Events, Outcome, Precedence, Runner};
use crate::support::files;

pub const FORMAT_VERSION: u32 = 1;
/// A test that so many runs went without has been removed.
const FORGOTTEN_AFTER: u32 = 500;

/// A test and the signature of its failure.
pub type Failure = (String, String);

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    format_version: u32,
    runs: u32,
    pub tests: BTreeMap<String, Habit>,
    #[serde(default)]
    pub commits: TestedCommits,
    /// In the last run that went to its end.
    #[serde(default)]
    pub cases: usize,
    /// They avoid the order dependences that rechecks have found.
    #[serde(default)]
    pub precedences: BTreeSet<Precedence>,
    /// The last one that a recheck found, until its test passes.
    #[serde(default)]
    pub failure_in_own_order: Option<Failure>,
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

fn path(state: &Path, runner: &dyn Runner) -> PathBuf {
    state.join(format!("{}.json", runner.name()))
}

impl Memory {
    pub fn load(state: &Path, runner: &dyn Runner) -> Result<Self> {
        match path(state, runner) {
            path if path.exists() => {
                files::read_versioned(&path, "test state", FORMAT_VERSION, "remove it to start afresh")
            }
            _ => Ok(Self::default()),
        }
    }

    pub fn save(&mut self, state: &Path, runner: &dyn Runner) -> Result<()> {
        self.format_version = FORMAT_VERSION;
        files::write(&path(state, runner), serde_json::to_vec(self)?)
    }

    pub fn learn(&mut self, events: &Events, is_whole: bool) {
        self.runs = self.runs.saturating_add(1);
        let (runs, mixed) = (self.runs, |old: f64, new: f64| ((old + LATEST * (new - old)) * 1e6).trunc() / 1e6);
        // A suite class runs as a whole, so it has the time and the failures of all its members.
        let in_suites = events
            .ended
            .iter()
            .filter_map(|test| Some(Ended { id: test.suite.clone()?, ..test.clone() }))
            .collect_vec();
        for Verdict { id, has_failed, seconds } in verdicts(&events.ended).into_iter().chain(verdicts(&in_suites)) {
            let old = self.tests.get(id).copied().unwrap_or(Habit { seconds, failures: 0.0, last_run: runs });
            let (seconds, failures) = (mixed(old.seconds, seconds), mixed(old.failures, has_failed.into()));
            self.tests.insert(id.into(), Habit { seconds, failures, last_run: runs });
        }
        self.tests.retain(|_, habit| runs.saturating_sub(habit.last_run) < FORGOTTEN_AFTER);
        self.precedences.retain(|(first, second)| self.tests.contains_key(first) || self.tests.contains_key(second));
        let has_passed =
            |id: &str| events.ended.iter().any(|test| test.id == id) && events.failures().all(|test| test.id != id);
        self.failure_in_own_order.take_if(|(id, _)| has_passed(id));
        if is_whole {
            self.cases = events.ended.len();
        }
    }

    /// Of a test, or of all the tests of a class.
    pub fn seconds_of(&self, id: &str) -> Option<f64> {
        let methods = self.tests.range(format!("{id}#")..format!("{id}%")).map(|(_, habit)| habit.seconds);
        self.tests.get(id).map(|habit| habit.seconds).or_else(|| methods.sum1())
    }

    /// Those that `test` has found, and those that `heal` has.
    pub fn all_precedences(&self, state: &Path, runner: &dyn Runner) -> Result<Vec<Precedence>> {
        Ok(self.precedences.iter().cloned().chain(heal::memory::Memory::load(state, runner)?.precedences()).collect())
    }
}
