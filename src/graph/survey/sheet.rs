//! Units and pairs laid out for a model.

use super::{PAIR, Site, Survey, UNIT};
use crate::subject::TestIndex;

#[derive(Clone, Copy)]
pub struct Pair {
    pub unit: u32,
    pub test: TestIndex,
}

#[derive(Default)]
pub struct Sheet {
    pub unit_rows: Vec<[f32; UNIT]>,
    /// By unit: its method, the logarithm of its size, and that of the number of its tests.
    pub methods: Vec<usize>,
    pub log_sizes: Vec<f32>,
    pub log_tests: Vec<f32>,
    pub pairs: Vec<Pair>,
    pub pair_rows: Vec<[f32; PAIR]>,
}

impl Sheet {
    /// Gives the position of each site's first unit.
    pub fn add_units(&mut self, sites: &[Site]) -> Vec<usize> {
        let add = |site: &Site| {
            let first = self.methods.len();
            for unit in &site.units {
                self.unit_rows.push(unit.row);
                self.methods.push(site.method);
                self.log_sizes.push(unit.size.ln());
                self.log_tests.push((unit.tests.len() as f32).ln());
            }
            first
        };
        sites.iter().map(add).collect()
    }

    /// `wanted` has units of the site, each with some of its tests.
    pub fn add_pairs(&mut self, survey: &Survey, site: &Site, first_unit: usize, wanted: &[(usize, Vec<TestIndex>)]) {
        survey.pair_rows(site, wanted, &mut self.pair_rows);
        for (unit, tests) in wanted {
            self.pairs.extend(tests.iter().map(|&test| Pair { unit: (first_unit + unit) as u32, test }));
        }
    }
}
