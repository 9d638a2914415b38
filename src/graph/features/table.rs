//! The units and pairs that a model is asked about, with their features.

use super::pair_features::{self, PairRow, UnitTests};
use super::project::ProjectFeatures;
use super::units::{MethodUnits, UnitRow};
use crate::subject::TestIndex;

#[derive(Clone, Copy)]
pub struct UnitTestPair {
    /// Its position in the table.
    pub unit: u32,
    pub test: TestIndex,
}

#[derive(Default)]
pub struct FeatureTable {
    pub unit_rows: Vec<UnitRow>,
    /// By unit: its method, the logarithm of its size, and the logarithm of the number of its tests.
    pub methods: Vec<usize>,
    pub log_sizes: Vec<f32>,
    pub log_tests: Vec<f32>,
    pub pairs: Vec<UnitTestPair>,
    pub pair_rows: Vec<PairRow>,
}

impl FeatureTable {
    pub fn unit_count(&self) -> usize {
        self.unit_rows.len()
    }

    /// Returns the position of each method's first unit.
    pub fn add_units(&mut self, methods: &[MethodUnits]) -> Vec<usize> {
        let add = |method: &MethodUnits| {
            let first_unit = self.unit_count();
            for unit in &method.units {
                self.unit_rows.push(unit.row);
                self.methods.push(method.method);
                self.log_sizes.push(unit.size.ln());
                self.log_tests.push((unit.tests.len() as f32).ln());
            }
            first_unit
        };
        methods.iter().map(add).collect()
    }

    /// `first_unit` is what [`Self::add_units`] returned for the method.
    pub fn add_pairs(
        &mut self,
        project: &ProjectFeatures,
        method: &MethodUnits,
        first_unit: usize,
        wanted: &[UnitTests],
    ) {
        pair_features::append_rows(project, method, wanted, &mut self.pair_rows);
        for UnitTests { unit, tests } in wanted {
            self.pairs.extend(tests.iter().map(|&test| UnitTestPair { unit: (first_unit + unit) as u32, test }));
        }
    }
}
