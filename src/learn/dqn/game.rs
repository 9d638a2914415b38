//! A policy at a board: which test it would pick next.

use itertools::Itertools;

use super::agent::Policy;
use super::board::{Board, Seat};
use crate::subject::TestIndex;

/// The advantage, the tie and the seat in one number, of which the highest is picked. Zero is a seat that is out.
type Standing = u128;

/// Advantages depend on the state only through a test's own gains, so a pick rescores few tests.
pub struct Game<'a> {
    pub board: Board<'a>,
    policy: &'a Policy,
    ties: &'a [u32],
    bases: Vec<f32>,
    /// A knockout tournament: the seats are the second half, and each other place has the higher of its two children.
    bracket: Vec<Standing>,
    /// By seat: it remains, and is not waiting to be rescored.
    is_scored: Vec<bool>,
}

impl<'a> Game<'a> {
    pub fn new(policy: &'a Policy, board: Board<'a>, ties: &'a [u32]) -> Self {
        let (seats, bases) = (board.candidates.len(), policy.bases(&board));
        let mut game = Self { board, policy, ties, bases, bracket: vec![0; 2 * seats], is_scored: vec![false; seats] };
        game.rescore(&(0..seats as Seat).collect_vec());
        game
    }

    pub fn remains(&self, seat: Seat) -> bool {
        self.is_scored[seat as usize]
    }

    pub fn best(&self) -> Option<Seat> {
        self.bracket.get(1).filter(|&&winner| winner > 0).map(|&winner| winner as Seat)
    }

    pub fn pick(&mut self, seat: Seat) -> TestIndex {
        self.is_scored[seat as usize] = false;
        self.enter(seat, 0);
        let mut changed = Vec::new();
        self.board.pick(seat, |other| {
            if self.is_scored.get_mut(other as usize).is_some_and(std::mem::take) {
                changed.push(other);
            }
        });
        self.rescore(&changed);
        self.board.candidates[seat as usize]
    }

    fn rescore(&mut self, seats: &[Seat]) {
        for (&seat, advantage) in seats.iter().zip(self.policy.advantages(&self.board, &self.bases, seats)) {
            let key = ((advantage * 1e6) as i32).abs_diff(i32::MIN);
            let tie = u32::MAX - self.ties[self.board.candidates[seat as usize] as usize];
            self.is_scored[seat as usize] = true;
            self.enter(seat, [key, tie, seat].into_iter().fold(0, |all, part| all << 32 | Standing::from(part)));
        }
    }

    fn enter(&mut self, seat: Seat, mut standing: Standing) {
        let mut place = self.is_scored.len() + seat as usize;
        while std::mem::replace(&mut self.bracket[place], standing) != standing && place > 1 {
            standing = standing.max(self.bracket[place ^ 1]);
            place /= 2;
        }
    }
}
