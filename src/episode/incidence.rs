//! Which tests touch which units: statements that they cover, or mutants that they kill.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::subject::TestIndex;

/// Units with the same tests are merged into one heavier unit, so that a greedy pass has fewer to visit.
#[derive(Clone, Debug)]
pub struct Incidence {
    pub units_of: Vec<Vec<u32>>,
    pub tests_of: Vec<Vec<TestIndex>>,
    pub weights: Vec<u32>,
}

impl Incidence {
    pub fn new<'a>(tests: usize, units: impl Iterator<Item = &'a [TestIndex]>) -> Self {
        Self::weighted(tests, units.map(|touching| (touching, 1)))
    }

    /// Each unit counts as many times as its weight.
    pub fn weighted<'a>(tests: usize, units: impl Iterator<Item = (&'a [TestIndex], u32)>) -> Self {
        let mut merged: IndexMap<&[TestIndex], u32, RandomState> = IndexMap::default();
        for (touching, weight) in units.filter(|(touching, _)| !touching.is_empty()) {
            *merged.entry(touching).or_default() += weight;
        }
        let (tests_of, weights): (Vec<_>, _) = merged.into_iter().map(|(own, weight)| (own.to_vec(), weight)).unzip();
        // Allocating exact sizes saves a third of the memory.
        let mut sizes = vec![0; tests];
        tests_of.iter().flatten().for_each(|&test| sizes[test as usize] += 1);
        let mut units_of: Vec<Vec<u32>> = sizes.into_iter().map(Vec::with_capacity).collect();
        for (unit, touching) in (0..).zip(&tests_of) {
            touching.iter().for_each(|&test| units_of[test as usize].push(unit));
        }
        Self { units_of, tests_of, weights }
    }

    /// How many of the original units the test touches.
    pub fn total(&self, test: TestIndex) -> u32 {
        self.units_of[test as usize].iter().map(|&unit| self.weights[unit as usize]).sum()
    }

    /// The test's share of its units, each being divided among the tests that touch it.
    pub fn credit(&self, test: TestIndex) -> f64 {
        let share = |unit: usize| f64::from(self.weights[unit]) / self.tests_of[unit].len() as f64;
        self.units_of[test as usize].iter().map(|&unit| share(unit as usize)).sum()
    }
}
