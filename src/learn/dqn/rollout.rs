//! Runs a policy through an episode, one pick after another.

use itertools::Itertools;

use super::environment::{Candidate, Environment, EpisodeState};
use super::network::Policy;
use crate::episode::Diff;
use crate::subject::TestIndex;

/// The advantage, the tie-breaker and the candidate, packed into one number. The highest is picked next, and zero
/// stands for a candidate that was picked already.
type Priority = u128;

/// Advantages depend on the state only through a test's own gains, so a pick rescores few tests.
pub struct Rollout<'a> {
    pub state: EpisodeState<'a>,
    policy: &'a Policy,
    ties: &'a [u32],
    fixed_parts: Vec<f32>,
    /// A tournament tree. Its second half has the candidates, and every other node has the higher of its two children.
    tournament: Vec<Priority>,
    /// By candidate: whether it remains, and is not waiting to be rescored.
    is_scored: Vec<bool>,
}

impl Policy {
    /// Always picks the best test. Of equal ones, it picks that with the lowest of the `ties`.
    pub fn order<'a>(
        &'a self,
        environment: &'a Environment,
        diff: Option<&Diff>,
        ties: &'a [u32],
    ) -> impl Iterator<Item = TestIndex> + use<'a> {
        Rollout::new(self, environment.start(diff), ties).greedy_order()
    }
}

impl<'a> Rollout<'a> {
    pub fn new(policy: &'a Policy, state: EpisodeState<'a>, ties: &'a [u32]) -> Self {
        let (count, fixed_parts) = (state.candidates.len(), policy.fixed_parts(&state));
        let mut rollout =
            Self { state, policy, ties, fixed_parts, tournament: vec![0; 2 * count], is_scored: vec![false; count] };
        rollout.rescore(&(0..count as Candidate).collect_vec());
        rollout
    }

    pub fn remains(&self, candidate: Candidate) -> bool {
        self.is_scored[candidate as usize]
    }

    pub fn best(&self) -> Option<Candidate> {
        self.tournament.get(1).filter(|&&winner| winner > 0).map(|&winner| winner as Candidate)
    }

    pub fn pick(&mut self, candidate: Candidate) -> TestIndex {
        self.is_scored[candidate as usize] = false;
        self.set_priority(candidate, 0);
        let mut changed = Vec::new();
        self.state.pick(candidate, |other| {
            if self.is_scored.get_mut(other as usize).is_some_and(std::mem::take) {
                changed.push(other);
            }
        });
        self.rescore(&changed);
        self.state.candidates[candidate as usize]
    }

    pub fn greedy_order(mut self) -> impl Iterator<Item = TestIndex> + use<'a> {
        std::iter::from_fn(move || self.best().map(|candidate| self.pick(candidate)))
    }

    fn rescore(&mut self, candidates: &[Candidate]) {
        for (&candidate, advantage) in
            candidates.iter().zip(self.policy.advantages(&self.state, &self.fixed_parts, candidates))
        {
            let key = ((advantage * 1e6) as i32).abs_diff(i32::MIN);
            let tie = u32::MAX - self.ties[self.state.candidates[candidate as usize] as usize];
            self.is_scored[candidate as usize] = true;
            self.set_priority(
                candidate,
                [key, tie, candidate].into_iter().fold(0, |all, part| all << 32 | Priority::from(part)),
            );
        }
    }

    fn set_priority(&mut self, candidate: Candidate, mut priority: Priority) {
        let mut node = self.is_scored.len() + candidate as usize;
        while std::mem::replace(&mut self.tournament[node], priority) != priority && node > 1 {
            priority = priority.max(self.tournament[node ^ 1]);
            node /= 2;
        }
    }
}
