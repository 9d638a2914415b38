//! The agent's environment: which tests remain, and what each would add.

use std::borrow::Cow;

use crate::episode::{Diff, Evidence, Incidence};
use crate::graph::{features, pairs};
use crate::subject::TestIndex;

/// Gains are kept for units touched fewer than once, twice and three times.
const LEVELS: usize = 3;
const GAINS: usize = 2 * LEVELS;
pub const ACTION: usize = features::MEASURES + pairs::WIDTH + 2 * GAINS;
pub const STATE: usize = 3;

pub type Action = [f32; ACTION];
pub type State = [f32; STATE];

/// What all episodes of a project share.
pub struct Terrain<'a> {
    evidence: &'a Evidence,
    tests: Vec<features::Row>,
}

impl<'a> Terrain<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        Self { evidence, tests: features::of_tests(evidence) }
    }

    pub fn size(&self) -> usize {
        self.evidence.tests
    }

    /// With a diff, only the tests near it take part, and only its statements and nearby mutants count.
    pub fn board(&self, diff: Option<&Diff>) -> Board<'_> {
        let evidence = self.evidence;
        let nothing = || Cow::Owned(Incidence::new(evidence.tests, std::iter::empty()));
        let (remaining, statements, mutants) = match diff.map(Diff::nodes) {
            Some(nodes) => (
                evidence.tests_near(&nodes),
                Cow::Owned(Incidence::new(evidence.tests, evidence.coverers(&nodes))),
                Cow::Owned(Incidence::new(evidence.tests, evidence.killers_near(&nodes))),
            ),
            None => (
                evidence.all_tests().collect(),
                evidence.coverage.as_ref().map_or_else(nothing, |coverage| Cow::Borrowed(&coverage.statements)),
                evidence.kills.as_ref().map_or_else(nothing, |kills| Cow::Borrowed(&kills.killed)),
            ),
        };
        let ledgers = [statements, mutants].map(|units| Ledger::new(units, remaining.len()));
        Board { terrain: self, candidates: remaining, picked: 0, ledgers, with_diff: self.pair_features(diff).into() }
    }

    /// What the networks know of each test and edit, as the test's highest over the edits.
    fn pair_features(&self, diff: Option<&Diff>) -> Vec<[f32; pairs::WIDTH]> {
        let mut highest = vec![[0.0_f32; pairs::WIDTH]; self.size()];
        for edit in diff.iter().flat_map(|diff| diff.edits()) {
            let near = self.evidence.tests_near(&edit.nodes);
            for (&test, row) in near.iter().zip(pairs::features(self.evidence, edit, &near, near.len())) {
                highest[test as usize].iter_mut().zip(row).for_each(|(most, value)| *most = most.max(value));
            }
        }
        highest
    }
}

pub struct Board<'a> {
    terrain: &'a Terrain<'a>,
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

    pub fn action(&self, test: TestIndex) -> Action {
        let mut action = [0.0; ACTION];
        let (own, rest) = action.split_at_mut(features::MEASURES);
        let (with_diff, gains) = rest.split_at_mut(pairs::WIDTH);
        with_diff.copy_from_slice(&self.with_diff[test as usize]);
        own.copy_from_slice(&self.terrain.tests[test as usize][..features::MEASURES]);
        for (ledger, features) in self.ledgers.iter().zip(gains.chunks_exact_mut(GAINS)) {
            let gains = &ledger.gains[test as usize];
            for (at, &gain) in gains.iter().enumerate() {
                features[at] = match gain {
                    0 => 0.0,
                    // The levels start out alike, and the logarithm is dear.
                    _ if at >= 2 && gain == gains[at - 2] => features[at - 2],
                    _ => (gain as f32 * ledger.scale).ln_1p() / 2.0,
                };
            }
        }
        action
    }

    pub fn state(&self) -> State {
        let [statements, mutants] = self.ledgers.each_ref().map(|ledger| ledger.touched as f32 / ledger.total as f32);
        [(self.picked as f32 / self.candidates.len().max(1) as f32).sqrt(), statements, mutants]
    }

    /// Calls `changed` for every test whose gains fell.
    pub fn pick(&mut self, test: TestIndex, mut changed: impl FnMut(TestIndex)) {
        self.picked += 1;
        self.ledgers.iter_mut().for_each(|ledger| ledger.pick(test, &mut changed));
    }
}

/// Gains in whole numbers, so that equal tests stay exactly equal.
struct Ledger<'a> {
    units: Cow<'a, Incidence>,
    times: Vec<usize>,
    /// By test and level: the weight of its open units, and its share of them.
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

    fn pick(&mut self, test: TestIndex, changed: &mut impl FnMut(TestIndex)) {
        for unit in self.units.units_of[test as usize].iter().map(|&unit| unit as usize) {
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
