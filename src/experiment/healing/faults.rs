//! Seeded faults: a function returns nothing, always or on a condition.

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;
use serde::Deserialize;

use super::site::Site;
use crate::support::{files, seed};

/// The conditions in `firstfail_study.py`. The first is no flakiness at all.
pub const KINDS: [&str; 4] = ["always", "intermittent", "leak", "unready"];
/// A fault that fails many tests is noticed anyway.
const MOST_TESTS: usize = 10;

/// The start of a function's body.
#[derive(Deserialize)]
pub struct Place {
    file: String,
    line: usize,
    function: String,
    /// How many call it.
    tests: usize,
}

#[derive(Clone, Copy)]
pub struct Fault<'a> {
    place: &'a Place,
    pub kind: &'static str,
}

/// Each once, in a random order.
pub fn of<'a>(site: &'a Site, seed: u64) -> Vec<Fault<'a>> {
    let fits = |fault: &Fault| (1 + usize::from(fault.kind == "leak")..=MOST_TESTS).contains(&fault.place.tests);
    let mut all = site
        .places
        .iter()
        .cartesian_product(KINDS)
        .map(|(place, kind)| Fault { place, kind })
        .filter(fits)
        .collect_vec();
    all.shuffle(&mut seed::stream(seed, &["faults", &site.name]));
    all
}

impl Fault<'_> {
    pub fn name(&self) -> String {
        format!("{}:{} {}", self.place.file, self.place.line, self.place.function)
    }

    /// Does the work while the fault is the last commit.
    pub fn during<T>(&self, site: &Site, work: impl FnOnce() -> Result<T>) -> Result<T> {
        site.restore(None)?;
        let path = site.root.join(&self.place.file);
        let source = files::read(&path)?;
        let mut lines = source.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect_vec();
        let indent = lines[self.place.line - 1].iter().copied().take_while(|byte| b" \t".contains(byte));
        let line =
            indent.chain(format!("if __import__('firstfail_study').{}(): return\n", self.kind).into_bytes()).collect();
        lines.insert(self.place.line - 1, line);
        files::write(&path, lines.concat())?;
        site.commit()?;
        let done = work();
        site.git(&["reset", "--quiet", "--hard", "HEAD~1"])?;
        done
    }
}
