//! What is known of a working tree before its tests run, in the form that a build has in the setting `commit`.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::coverage;
use super::history::TestHistory;
use crate::episode::{BuildEvidence, CiHistory, CommitEvidence};
use crate::runners::UNKNOWN_TESTS;
use crate::snapshot::WorkingTree;
use crate::subject::TestIndex;

pub struct WorkingTreeEvidence {
    past: CiHistory,
    tests: Vec<TestIndex>,
    commit: CommitEvidence,
}

impl WorkingTreeEvidence {
    /// The tests are numbered as `ids` are. The commits before the change are left out, since no method of `test` reads them.
    pub fn new(tree: &mut WorkingTree, ids: &[String], history: &TestHistory) -> Result<Self> {
        let tests = (0..).zip(ids.iter().map(String::as_str));
        let snapshot = tree.snapshot(&tests.clone().filter(|&(_, id)| id != UNKNOWN_TESTS).collect_vec())?;
        let mut commit = CommitEvidence::default();
        commit.advance(tree.commit.clone(), Vec::new(), &snapshot, tests);
        let past = history.of_tests(ids.iter().map(String::as_str));
        Ok(Self { past, tests: (0..ids.len() as TestIndex).collect(), commit })
    }

    /// `recorded` is the file of the coverage that `test` has recorded.
    pub fn add_coverage(&mut self, recorded: &Path, subject: Option<&Path>, tree: &WorkingTree, ids: &[String]) {
        coverage::add_to(&mut self.commit, recorded, subject, tree, ids);
    }

    pub fn build(&self) -> BuildEvidence<'_> {
        BuildEvidence { past: &self.past, tests: &self.tests, commit: &self.commit }
    }
}
