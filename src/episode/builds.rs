//! Plays a history forward, and cuts each build into the evidence from before it ran and its outcome.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::{Ablation, CiHistory, CommitEvidence};
use crate::subject::commits::{CHURN_COMMITS, Commit, Commits};
use crate::subject::{Cycle, Subject, TestIndex};

/// All that a method may know when it orders a build.
#[derive(Clone, Copy)]
pub struct BuildEvidence<'a> {
    pub past: &'a CiHistory,
    /// The tests to order, each once and ascending, since a test may be run again because it failed.
    pub tests: &'a [TestIndex],
    /// Empty in the setting `history`.
    pub commit: &'a CommitEvidence,
}

/// One project's builds with their outcomes. A method is given those of its training families alone.
#[derive(Clone, Copy)]
pub struct Builds<'a> {
    pub family: &'a str,
    pub(super) test_ids: &'a [String],
    pub(super) cycles: &'a [Cycle],
    /// `None` in the setting `history`.
    pub(super) commits: Option<&'a Commits>,
    pub(super) ablation: Ablation,
}

impl<'a> Builds<'a> {
    /// All of a subject's builds, with all its evidence. `test_ids` has the id of each of its tests.
    pub fn of_commits(subject: &'a Subject, test_ids: &'a [String]) -> Self {
        let (cycles, commits) = (&subject.history, Some(&subject.commits));
        Self { family: &subject.manifest.family, test_ids, cycles, commits, ablation: Ablation::default() }
    }

    /// Visits each build in turn with its position, its evidence and its outcome. Gives the history after the last.
    pub fn replay(&self, visit: &mut dyn FnMut(usize, BuildEvidence, &Cycle) -> Result<()>) -> Result<CiHistory> {
        let log: &[Arc<Commit>] = self.commits.map_or(&[], |commits| &commits.log);
        let positions: HashMap<&str, usize> = log.iter().map(|commit| commit.id.as_str()).zip(0..).collect();
        let parents = log.iter().map(|commit| positions.get(commit.parent.as_deref()?).copied()).collect_vec();
        let (mut past, mut evidence) = (CiHistory::new(self.test_ids.len()), CommitEvidence::default());
        for (position, cycle) in self.cycles.iter().enumerate() {
            let tests = cycle.runs.iter().map(|run| run.test).sorted_unstable().dedup().collect_vec();
            let build = self.commits.and_then(|commits| commits.builds.get(position));
            if let Some(build) = build {
                let own = positions[build.commit.as_str()];
                let ancestors = std::iter::successors(parents[own], |&at| parents[at]).take(CHURN_COMMITS);
                let ids = tests.iter().map(|&test| (test, self.test_ids[test as usize].as_str()));
                evidence.advance(log[own].clone(), ancestors.map(|at| log[at].clone()).collect(), &build.snapshot, ids);
                if self.ablation.no_graph {
                    evidence.references.clear();
                }
            }
            visit(position, BuildEvidence { past: &past, tests: &tests, commit: &evidence }, cycle)?;
            past.add(cycle);
            if let Some((build, commits)) = build.zip(self.commits).filter(|_| !self.ablation.no_traces) {
                evidence.add_coverage(&build.coverage, &commits.functions);
            }
        }
        Ok(past)
    }
}
