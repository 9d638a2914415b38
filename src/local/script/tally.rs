//! What the runners that one script has started add up to.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::support::files;

const FILE: &str = "tally.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub starts: usize,
    pub starts_with_tests: usize,
    pub has_failed: bool,
    /// The tests that have failed, and that the script has not run again with success. Each has its id and a digest of
    /// its environment. `None` stands for a failure of an unknown test.
    pub failing: BTreeSet<Option<(String, String)>>,
    /// The budget has stopped a runner.
    pub was_stopped: bool,
    /// What went wrong with a start that had tests to run, apart from failed tests.
    pub problem: Option<String>,
}

impl Tally {
    pub fn add_failure(&mut self, test: Option<(String, String)>) {
        self.has_failed = true;
        self.failing.insert(test);
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        Ok(if path.exists() { serde_json::from_slice(&files::read(&path)?)? } else { Self::default() })
    }

    /// Under a lock, since a script may start runners side by side.
    pub fn update(folder: &Path, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = files::lock(folder);
        let mut tally = Self::load(folder)?;
        change(&mut tally);
        files::write_json(&folder.join(FILE), &tally)?;
        Ok(tally)
    }
}
