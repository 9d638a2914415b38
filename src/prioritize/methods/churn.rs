//! `churn-total` and `churn-additional`: coverage, with each file weighted by how much it has changed lately.

use anyhow::Result;
use itertools::Itertools;

use crate::episode::{Evidence, Incidence};
use crate::prioritize::algorithm::{Algorithm, Heuristic, PerDiff};
use crate::prioritize::churn::{Churn, SIZE_SHARE};
use crate::prioritize::parameters::Parameters;
use crate::prioritize::{Order, Ties, additional_greedy};
use crate::subject::NodeIndex;

/// The weights are whole numbers that add up to about this.
const TOTAL_WEIGHT: f64 = (1 << 28) as f64;

struct ByChurn {
    churn: Churn,
    /// The share of the weight that follows the files' sizes alone.
    size_share: f64,
    /// If false, a file's churn is divided among its covered nodes, and a test gains only those that it covers.
    whole_files: bool,
    /// The power of a unit's number of tests by which its weight is divided. `None` for additional greedy.
    rarity: Option<f64>,
}

pub fn total(parameters: &mut Parameters) -> Result<Algorithm> {
    build(Some(parameters.real("rarity", 1.0, 0.0..=2.0)?), parameters)
}

pub fn additional(parameters: &mut Parameters) -> Result<Algorithm> {
    build(None, parameters)
}

fn build(rarity: Option<f64>, parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::Heuristic(Box::new(ByChurn {
        churn: Churn::new(parameters)?,
        size_share: parameters.real("size_share", SIZE_SHARE, 0.0..=1.0)?,
        whole_files: parameters.flag("whole_files", true)?,
        rarity,
    })))
}

impl ByChurn {
    /// A unit without suspicion has the least weight, so that coverage orders the tests that churn does not.
    fn units(&self, evidence: &Evidence) -> Incidence {
        let churn = self.churn.of_files(evidence);
        let (mut by_file, mut sizes) = (vec![Vec::new(); churn.by_file.len()], vec![0.0; churn.by_file.len()]);
        for node in
            (0..evidence.program.nodes.len() as NodeIndex).filter(|&node| !evidence.tests_covering(node).is_empty())
        {
            let (file, method) = (churn.file_of(node), evidence.program.method_of(node));
            by_file[file].push(evidence.tests_covering(node));
            // Where a node is a whole method, the class's statements are the better measure.
            sizes[file] =
                evidence.program.methods[method as usize].class_statements.map_or(sizes[file] + 1.0, f64::from);
        }
        let suspicions = churn.suspicions(&sizes, self.size_share);
        let weight = |suspicion: f64, parts: usize| 1 + (suspicion * TOTAL_WEIGHT / parts as f64) as u32;
        let files = by_file.iter().zip(&suspicions);
        if !self.whole_files {
            let units = files
                .flat_map(|(nodes, &suspicion)| nodes.iter().map(move |&own| (own, weight(suspicion, nodes.len()))));
            return Incidence::weighted(evidence.tests, units);
        }
        let units = files.map(|(nodes, &suspicion)| {
            (nodes.concat().into_iter().sorted().dedup().collect_vec(), weight(suspicion, 1))
        });
        Incidence::weighted(evidence.tests, units.collect_vec().iter().map(|(tests, weight)| (&tests[..], *weight)))
    }

    fn order(&self, evidence: &Evidence, ties: &Ties) -> Order {
        let units = self.units(evidence);
        let Some(rarity) = self.rarity else { return additional_greedy::order(&units, evidence.all_tests(), ties) };
        // Whole numbers, so that a sum does not depend on the order of the units.
        let share = |(&weight, tests): (&u32, &Vec<_>)| {
            (f64::from(weight) * f64::from(1 << 20) / (tests.len() as f64).powf(rarity)) as u64
        };
        let shares = units.weights.iter().zip(&units.tests_of).map(share).collect_vec();
        let sum = |own: &Vec<u32>| own.iter().map(|&unit| shares[unit as usize]).sum::<u64>() as f64;
        ties.highest_first(evidence.all_tests().zip(units.units_of.iter().map(sum)))
    }
}

impl Heuristic for ByChurn {
    fn reads_diff(&self) -> bool {
        false
    }

    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, Order> {
        let order = self.order(evidence, ties);
        Box::new(move |_| order.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episode::Ablation;
    use crate::prioritize::fixtures::with_changes;

    #[test]
    fn the_tests_of_lately_changed_files_go_first() {
        // The churn of the three files is 1/100, 1 and 2/3.
        let evidence = with_changes(&[[0], [1], [1], [2]], &[(0, 99), (1, 0), (2, 1), (2, 5)]);
        let churn = Churn::new(&mut Parameters::new(&Default::default(), Ablation::default())).unwrap();
        for whole_files in [true, false] {
            let order = |rarity| {
                ByChurn { churn, size_share: 0.0, whole_files, rarity }.order(&evidence, &Ties::suite_order(4, 0))
            };
            assert_eq!([Some(0.0), Some(1.0), None].map(order), [[1, 2, 3, 0], [3, 1, 2, 0], [1, 3, 0, 2]]);
        }
    }
}
