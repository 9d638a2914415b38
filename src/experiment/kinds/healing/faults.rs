//! Seeded faults: a function returns nothing, always or on a condition.

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::suite_copy::{FaultLocation, SuiteCopy};
use crate::support::{files, seed};

/// The conditions in `firstfail_study.py`. The first is no flakiness at all.
pub const KINDS: [&str; 4] = ["always", "intermittent", "leak", "unready"];
/// A fault that fails many tests is noticed anyway.
const MOST_TESTS: usize = 10;

#[derive(Clone, Copy)]
pub struct SeededFault<'a> {
    location: &'a FaultLocation,
    pub kind: &'static str,
}

/// Each once, in a random order.
pub fn of<'a>(suite: &'a SuiteCopy, seed: u64) -> Vec<SeededFault<'a>> {
    let fits =
        |fault: &SeededFault| (1 + usize::from(fault.kind == "leak")..=MOST_TESTS).contains(&fault.location.tests);
    let mut all = suite
        .fault_locations
        .iter()
        .cartesian_product(KINDS)
        .map(|(location, kind)| SeededFault { location, kind })
        .filter(fits)
        .collect_vec();
    all.shuffle(&mut seed::stream(seed, &["faults", &suite.name]));
    all
}

impl SeededFault<'_> {
    pub fn name(&self) -> String {
        format!("{}:{} {}", self.location.file, self.location.line, self.location.function)
    }

    /// Does the work while the fault is the last commit.
    pub fn while_committed<T>(&self, suite: &SuiteCopy, work: impl FnOnce() -> Result<T>) -> Result<T> {
        suite.restore(None)?;
        let path = suite.root.join(&self.location.file);
        let source = files::read(&path)?;
        let mut lines = source.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect_vec();
        let indent = lines[self.location.line - 1].iter().copied().take_while(|byte| b" \t".contains(byte));
        let line =
            indent.chain(format!("if __import__('firstfail_study').{}(): return\n", self.kind).into_bytes()).collect();
        lines.insert(self.location.line - 1, line);
        files::write(&path, lines.concat())?;
        suite.commit()?;
        let done = work();
        suite.git(&["reset", "--quiet", "--hard", "HEAD~1"])?;
        done
    }
}
