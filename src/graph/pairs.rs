//! What the evidence says of one test and one edit together.

use crate::episode::{Edit, Evidence};
use crate::subject::{Mutant, TestIndex};

pub const WIDTH: usize = 12;

/// A row for each of the tests, which are some of the `near` ones that reach the edit's methods.
pub fn features(evidence: &Evidence, edit: &Edit, tests: &[TestIndex], near: usize) -> Vec<[f32; WIDTH]> {
    let methods = evidence.methods_of(&edit.nodes);
    let in_methods: Vec<&Mutant> = methods.iter().flat_map(|&method| evidence.mutants_in(method)).collect();
    let on_edit = |mutant: &&Mutant| mutant.nodes.iter().any(|node| edit.nodes.binary_search(node).is_ok());
    let on_edit: Vec<&Mutant> = in_methods.iter().copied().filter(on_edit).collect();
    let row = |&test: &TestIndex| {
        let (mut covered, mut executions, mut fewest_tests) = (0.0, 0.0, f32::INFINITY);
        for &node in &edit.nodes {
            let count = evidence.coverage.as_ref().map_or(0, |coverage| coverage.count(test, node));
            if count > 0 {
                (covered, executions) = (covered + 1.0, executions + count as f32);
                fewest_tests = fewest_tests.min(evidence.tests_covering(node).len() as f32);
            }
        }
        let names = methods.iter().any(|&method| evidence.named_by[method].binary_search(&test).is_ok());
        let ([killed_here, missed_here], [killed_near, missed_near]) =
            (record(&on_edit, test), record(&in_methods, test));
        [
            f32::from(covered > 0.0),
            covered / edit.nodes.len().max(1) as f32,
            covered.ln_1p(),
            (executions / covered.max(1.0)).ln_1p() / 3.0,
            fewest_tests.sqrt().recip(),
            (near as f32).ln_1p() / 3.0,
            (edit.nodes.len() as f32).ln_1p(),
            f32::from(names),
            killed_here,
            missed_here,
            killed_near,
            missed_near,
        ]
    };
    tests.iter().map(row).collect()
}

/// The logarithms of how many of the mutants the test kills, and how many it reaches in vain.
fn record(mutants: &[&Mutant], test: TestIndex) -> [f32; 2] {
    let (mut killed, mut missed) = (0.0_f32, 0.0_f32);
    for mutant in mutants {
        match &mutant.killers {
            Some(killers) if killers.binary_search(&test).is_ok() => killed += 1.0,
            Some(_) if mutant.covering.binary_search(&test).is_ok() => missed += 1.0,
            _ => {}
        }
    }
    [killed.ln_1p(), missed.ln_1p()]
}
