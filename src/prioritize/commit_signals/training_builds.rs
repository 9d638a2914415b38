//! Which of a project's builds a learner learns from.

use crate::episode::BuildEvidence;
use crate::subject::Cycle;

/// Counts the builds that were taken.
#[derive(Default)]
pub struct TrainingBuilds {
    pub with_new_failure: usize,
    with_repeats_alone: usize,
}

impl TrainingBuilds {
    pub fn count(&self) -> usize {
        self.with_new_failure + self.with_repeats_alone
    }

    /// Takes a build with a failure, unless it is the first, of which nothing tells which failures its commit brought.
    /// A test that stays broken for hundreds of builds would drown the rest, so at most half have repeats alone.
    pub fn take(&mut self, build: BuildEvidence, outcome: &Cycle) -> bool {
        let failed = outcome.failed_tests();
        let has_new = failed.iter().any(|&test| !build.past.of(test).is_failing());
        let is_wanted = build.past.cycles > 0 && (has_new || self.with_repeats_alone < self.with_new_failure);
        let is_taken = is_wanted && (1..build.tests.len()).contains(&failed.len());
        *(if has_new { &mut self.with_new_failure } else { &mut self.with_repeats_alone }) += usize::from(is_taken);
        is_taken
    }
}
