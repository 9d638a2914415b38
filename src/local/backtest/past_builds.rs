//! A project's past builds, played forward one at a time.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::source::Source;
use crate::episode::{BuildEvidence, Builds, CiHistory, CommitEvidence};
use crate::local::build_scoring::{BuildOutcome, TestOutcome};
use crate::subject::{Cycle, TestIndex};

/// A failing build that lacks more than this share of its tests has stopped early, even if its last test passed.
const MISSING_SHARE: f64 = 0.1;

pub struct PastBuilds {
    source: Source,
    pub ids: Vec<String>,
    /// For each build, the tests that it never reached.
    unreached: Vec<Vec<TestIndex>>,
}

pub struct PastBuild<'a> {
    pub cycle: &'a Cycle,
    /// Otherwise it only tells the methods about the tests.
    pub is_build: bool,
    /// With those that it never reached, ascending.
    tests: Vec<TestIndex>,
    unreached: &'a [TestIndex],
    commit: &'a CommitEvidence,
}

impl PastBuilds {
    pub fn new(source: Source) -> Self {
        let subject = &source.subject;
        let unreached = match subject.manifest.partial_builds {
            true => vec![Vec::new(); subject.history.len()],
            false => unreached_tests(&subject.history),
        };
        Self { ids: subject.tests.iter().map(|test| test.id.clone()).collect(), source, unreached }
    }

    /// The visitor keeps the history itself, since it may run fewer tests than the project did.
    pub fn play(&self, visit: &mut dyn FnMut(&PastBuild)) -> Result<()> {
        let builds = Builds::of_commits(&self.source.subject, &self.ids);
        let played = builds.replay(&mut |position, BuildEvidence { tests, commit, .. }, cycle| {
            let unreached = &self.unreached[position];
            let tests = tests.iter().chain(unreached).copied().sorted_unstable().collect();
            visit(&PastBuild { cycle, is_build: self.source.is_build(cycle), tests, unreached, commit });
            Ok(())
        });
        played.map(drop)
    }
}

impl PastBuild<'_> {
    pub fn evidence<'a>(&'a self, past: &'a CiHistory) -> BuildEvidence<'a> {
        BuildEvidence { past, tests: &self.tests, commit: self.commit }
    }

    pub fn position_of(&self, test: TestIndex) -> usize {
        self.tests.partition_point(|&other| other < test)
    }

    pub fn outcome(&self, past: &CiHistory) -> BuildOutcome {
        let usual = |test| past.of(test).running.seconds.unwrap_or(0.0);
        let mut tests =
            self.tests.iter().map(|&test| Some(TestOutcome { seconds: usual(test), has_failed: false })).collect_vec();
        self.cycle.for_each_test(|test, runs| {
            let seconds = runs.iter().map(|run| run.seconds.unwrap_or(usual(test))).sum();
            tests[self.position_of(test)] =
                Some(TestOutcome { seconds, has_failed: runs.iter().any(|run| run.failed) });
        });
        let present = self.cycle.runs.iter().map(|run| run.test).unique().chain(self.unreached.iter().copied());
        BuildOutcome {
            time: self.commit.time(),
            tests,
            present_order: present.map(|test| self.position_of(test) as TestIndex).collect(),
            is_partial: !self.unreached.is_empty(),
            // Where only one failure is known, another order may need less than this, and never more.
            is_fair_sample: true,
        }
    }
}

/// The report of a build that stopped at a failure ends there. Among its tests alone, any order would beat the present
/// one. So it gets back the tests that the passing builds before and after it both have.
fn unreached_tests(cycles: &[Cycle]) -> Vec<Vec<TestIndex>> {
    let passing = cycles.iter().positions(|cycle| cycle.runs.iter().all(|run| !run.failed)).collect_vec();
    let tests_of = |cycle: &Cycle| cycle.runs.iter().map(|run| run.test).collect::<HashSet<_>>();
    let of_build = |(position, cycle): (usize, &Cycle)| {
        let Err(next) = passing.binary_search(&position) else { return Vec::new() };
        let Some(before) = passing.get(next.saturating_sub(1)).map(|&nearest| &cycles[nearest]) else {
            return Vec::new();
        };
        let (own, after) = (tests_of(cycle), passing.get(next).map(|&next| tests_of(&cycles[next])));
        let is_missing =
            |test: &TestIndex| !own.contains(test) && after.as_ref().is_none_or(|after| after.contains(test));
        let missing = before.runs.iter().map(|run| run.test).filter(is_missing).unique().collect_vec();
        let has_stopped = cycle.runs.last().is_some_and(|run| run.failed)
            || missing.len() as f64 > MISSING_SHARE * (own.len() + missing.len()) as f64;
        if has_stopped { missing } else { Vec::new() }
    };
    cycles.iter().enumerate().map(of_build).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::Run;

    #[test]
    fn a_build_that_stopped_gets_back_its_tests_but_not_one_that_was_removed() {
        let cycle = |tests: &[TestIndex], failed: TestIndex| Cycle {
            id: String::new(),
            runs: tests.iter().map(|&test| Run { test, seconds: None, failed: test == failed }).collect(),
        };
        let cycles = [cycle(&[0], 0), cycle(&[0, 1, 2, 3], 9), cycle(&[0, 1], 1), cycle(&[0, 1, 3], 9)];
        assert_eq!(unreached_tests(&cycles), [vec![1, 2, 3], vec![], vec![3], vec![]]);
    }
}
