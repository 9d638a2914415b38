//! The agent's environment: which tests remain, and what each would add.

use std::borrow::Cow;

use itertools::Itertools;

use crate::episode::{Diff, Evidence, Incidence};
use crate::graph::{features, pairs};
use crate::subject::TestIndex;

/// Gains are kept for units touched fewer than once, twice and three times.
const LEVELS: usize = 3;
const GAINS: usize = 2 * LEVELS;
/// The part of an action that no pick changes, which comes first.
pub const FIXED: usize = features::MEASURES + pairs::WIDTH;
pub const ACTION: usize = FIXED + 2 * GAINS;
pub const STATE: usize = 3;

pub type Action = [f32; ACTION];
pub type State = [f32; STATE];
/// A test's place on a board, which with a diff holds few of the suite's.
pub type Seat = u32;

/// What all episodes of a project share.
pub struct Terrain<'a> {
    evidence: &'a Evidence,
    tests: Vec<features::Row>,
    memo: pairs::Memo,
}

impl<'a> Terrain<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        Self { evidence, tests: features::of_tests(evidence), memo: pairs::Memo::default() }
    }

    pub(super) fn for_training(evidence: &'a Evidence) -> Self {
        Self { memo: pairs::Memo::for_training(evidence), ..Self::new(evidence) }
    }

    pub fn size(&self) -> usize {
        self.evidence.tests
    }

    /// With a diff, only the tests near it take part, and only its statements and nearby mutants count.
    pub fn board(&self, diff: Option<&Diff>) -> Board<'_> {
        let (evidence, tests) = (self.evidence, self.size());
        let Some(diff) = diff else {
            let nothing = || Cow::Owned(Incidence::new(tests, std::iter::empty()));
            let units = [
                evidence.coverage.as_ref().map_or_else(nothing, |coverage| Cow::Borrowed(&coverage.statements)),
                evidence.kills.as_ref().map_or_else(nothing, |kills| Cow::Borrowed(&kills.killed)),
            ];
            return self.laid(evidence.all_tests().collect(), units, vec![[0.0; pairs::WIDTH]; tests]);
        };
        let nodes = diff.nodes();
        let candidates = evidence.tests_near(&nodes);
        // A mutant may have a killer that is not near it, which takes a share and no turn.
        let (mut seats, mut taken) = (vec![None; tests], 0);
        let mut seat = |&test: &TestIndex| {
            *seats[test as usize].get_or_insert_with(|| {
                taken += 1;
                taken - 1
            })
        };
        candidates.iter().for_each(|test| _ = seat(test));
        let with_diff = self.pair_features(diff, candidates.len(), &mut seat);
        let lists = [evidence.coverers(&nodes).collect_vec(), evidence.killers_near(&nodes).collect_vec()]
            .map(|units| units.into_iter().map(|own| own.iter().map(&mut seat).collect_vec()).collect_vec());
        let units = lists.map(|own| Cow::Owned(Incidence::new(taken as usize, own.iter().map(Vec::as_slice))));
        self.laid(candidates, units, with_diff)
    }

    fn laid<'b>(
        &'b self,
        candidates: Vec<TestIndex>,
        units: [Cow<'b, Incidence>; 2],
        with_diff: Vec<[f32; pairs::WIDTH]>,
    ) -> Board<'b> {
        let ledgers = units.map(|units| Ledger::new(units, candidates.len()));
        Board { terrain: self, candidates, picked: 0, ledgers, with_diff: with_diff.into() }
    }

    /// What the networks know of each test and edit, as the test's highest over the edits.
    fn pair_features(
        &self,
        diff: &Diff,
        candidates: usize,
        mut seat: impl FnMut(&TestIndex) -> Seat,
    ) -> Vec<[f32; pairs::WIDTH]> {
        let mut highest = vec![[0.0_f32; pairs::WIDTH]; candidates];
        for edit in diff.edits() {
            let near = self.evidence.tests_near(&edit.nodes);
            for (test, row) in near.iter().zip(pairs::features(self.evidence, edit, &near, near.len(), &self.memo)) {
                highest[seat(test) as usize].iter_mut().zip(row).for_each(|(most, value)| *most = most.max(value));
            }
        }
        highest
    }
}

pub struct Board<'a> {
    terrain: &'a Terrain<'a>,
    /// By seat.
    pub candidates: Vec<TestIndex>,
    picked: usize,
    ledgers: [Ledger<'a>; 2],
    with_diff: Cow<'a, [[f32; pairs::WIDTH]]>,
}

impl Board<'_> {
    /// To play on, while this one stays as it is.
    pub fn copy(&self) -> Board<'_> {
        let ledgers = self.ledgers.each_ref().map(|ledger| Ledger {
            units: Cow::Borrowed(&*ledger.units),
            times: ledger.times.clone(),
            gains: ledger.gains.clone(),
            ..*ledger
        });
        Board { candidates: self.candidates.clone(), ledgers, with_diff: Cow::Borrowed(&self.with_diff), ..*self }
    }

    pub fn action(&self, seat: Seat) -> Action {
        let mut action = [0.0; ACTION];
        action[..FIXED].copy_from_slice(&self.fixed(seat));
        action[FIXED..].copy_from_slice(&self.gains(seat));
        action
    }

    pub fn fixed(&self, seat: Seat) -> [f32; FIXED] {
        let (mut fixed, test) = ([0.0; FIXED], self.candidates[seat as usize]);
        fixed[..features::MEASURES].copy_from_slice(&self.terrain.tests[test as usize][..features::MEASURES]);
        fixed[features::MEASURES..].copy_from_slice(&self.with_diff[seat as usize]);
        fixed
    }

    pub fn gains(&self, seat: Seat) -> [f32; 2 * GAINS] {
        let mut all = [0.0; 2 * GAINS];
        for (ledger, features) in self.ledgers.iter().zip(all.chunks_exact_mut(GAINS)) {
            let gains = &ledger.gains[seat as usize];
            for (at, &gain) in gains.iter().enumerate() {
                features[at] = match gain {
                    0 => 0.0,
                    // The levels start out alike, and the logarithm is dear.
                    _ if at >= 2 && gain == gains[at - 2] => features[at - 2],
                    _ => (gain as f32 * ledger.scale).ln_1p() / 2.0,
                };
            }
        }
        all
    }

    pub fn state(&self) -> State {
        let [statements, mutants] = self.ledgers.each_ref().map(|ledger| ledger.touched as f32 / ledger.total as f32);
        [(self.picked as f32 / self.candidates.len().max(1) as f32).sqrt(), statements, mutants]
    }

    /// Calls `changed` for every seat whose gains fell.
    pub fn pick(&mut self, seat: Seat, mut changed: impl FnMut(Seat)) {
        self.picked += 1;
        self.ledgers.iter_mut().for_each(|ledger| ledger.pick(seat, &mut changed));
    }
}

/// Gains in whole numbers, so that equal tests stay exactly equal.
struct Ledger<'a> {
    units: Cow<'a, Incidence>,
    times: Vec<usize>,
    /// By seat and level: the weight of its open units, and its share of them.
    gains: Vec<[u64; GAINS]>,
    touched: u64,
    total: u64,
    scale: f32,
}

const ONE: u64 = 1 << 20;

impl<'a> Ledger<'a> {
    fn new(units: Cow<'a, Incidence>, candidates: usize) -> Self {
        let of_test = |own: &Vec<u32>| {
            let worths = own.iter().map(|&unit| worth(&units, unit as usize));
            let sums = worths.fold([0, 0], |sums, worth| [sums[0] + worth[0], sums[1] + worth[1]]);
            std::array::from_fn(|gain| sums[gain % 2])
        };
        let total = units.weights.iter().map(|&weight| u64::from(weight)).sum::<u64>().max(1);
        Self {
            times: vec![0; units.weights.len()],
            gains: units.units_of.iter().map(of_test).collect(),
            touched: 0,
            total,
            // A gain of 1 is an even share among the candidates, in a suite of any size.
            scale: candidates as f32 / (total * ONE) as f32,
            units,
        }
    }

    fn pick(&mut self, seat: Seat, changed: &mut impl FnMut(Seat)) {
        for unit in self.units.units_of[seat as usize].iter().map(|&unit| unit as usize) {
            let level = self.times[unit];
            self.times[unit] += 1;
            if level >= LEVELS {
                continue;
            }
            self.touched += u64::from(self.units.weights[unit]) * u64::from(level == 0);
            let [weight, share] = worth(&self.units, unit);
            for &other in &self.units.tests_of[unit] {
                self.gains[other as usize][2 * level] -= weight;
                self.gains[other as usize][2 * level + 1] -= share;
                changed(other);
            }
        }
    }
}

fn worth(units: &Incidence, unit: usize) -> [u64; 2] {
    let weight = u64::from(units.weights[unit]) * ONE;
    [weight, weight / units.tests_of[unit].len() as u64]
}
