//! Which tests touch which units: statements that they cover, or mutants that they kill.

use foldhash::HashMap;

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
        let mut merged = Self { units_of: vec![Vec::new(); tests], tests_of: Vec::new(), weights: Vec::new() };
        let mut known: HashMap<&[TestIndex], usize> = HashMap::default();
        for touching in units.filter(|touching| !touching.is_empty()) {
            let unit = *known.entry(touching).or_insert_with(|| {
                let unit = merged.weights.len();
                touching.iter().for_each(|&test| merged.units_of[test as usize].push(unit as u32));
                merged.tests_of.push(touching.to_vec());
                merged.weights.push(0);
                unit
            });
            merged.weights[unit] += 1;
        }
        merged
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
