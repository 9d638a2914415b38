//! Decides between tests that a method cannot tell apart.

use rand::seq::SliceRandom;

use super::Order;
use crate::seed;
use crate::subject::TestIndex;

/// A distinct number for each test; the lower goes first.
pub struct Ties(pub(super) Vec<u32>);

impl Ties {
    pub fn random(tests: usize, seed: u64) -> Self {
        let mut ties = Self::suite_order(tests);
        ties.0.shuffle(&mut seed::stream(seed, &["ties", &tests.to_string()]));
        ties
    }

    /// Never for a study: a test's place in the suite is an artefact.
    pub fn suite_order(tests: usize) -> Self {
        Self((0..tests as u32).collect())
    }

    pub(super) fn of(&self, test: TestIndex) -> u32 {
        self.0[test as usize]
    }

    pub(super) fn highest_first(&self, scores: impl IntoIterator<Item = (TestIndex, f64)>) -> Order {
        let mut scores: Vec<_> = scores.into_iter().collect();
        // Adding zero makes -0 and 0 one value.
        scores
            .sort_unstable_by(|a, b| (b.1 + 0.0).total_cmp(&(a.1 + 0.0)).then_with(|| self.of(a.0).cmp(&self.of(b.0))));
        scores.into_iter().map(|(test, _)| test).collect()
    }
}
