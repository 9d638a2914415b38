//! The features of a unit and a test together.

use itertools::Itertools;

use super::index::ProjectIndex;
use super::project::ProjectFeatures;
use super::reach::union;
use super::test_features::{BREADTH_COLUMN, METHOD_CREDIT_COLUMN};
use super::units::{MethodUnits, UnitKind};
use crate::graph::feature_row::{log_count, log_scaled, named_features, ratio};
use crate::subject::TestIndex;

pub const PAIR_FEATURES: usize = 19;

pub type PairRow = [f32; PAIR_FEATURES];

/// One unit of a method, with some of its tests.
pub struct UnitTests {
    /// Its position among the method's units.
    pub unit: usize,
    pub tests: Vec<TestIndex>,
}

/// A test's statistics in one method.
#[derive(Clone, Default)]
struct TestStatistics {
    nodes_covered: f32,
    changed_units_covered: f32,
    /// Mutants that it covers, and whose killers are known.
    mutants_run: f32,
    mutants_killed: f32,
    /// Its kills, when each mutant is divided equally among its killers.
    kill_credit: f32,
    /// The summed inverse document frequency of the words that it shares with the edit.
    edit_words: f32,
}

/// Appends a row for each test of each of the `wanted` units, in that order.
pub fn append_rows(project: &ProjectFeatures, units: &MethodUnits, wanted: &[UnitTests], rows: &mut Vec<PairRow>) {
    let ProjectIndex { evidence, reach, classes, class_kill_credit, .. } = &project.index;
    let (method, coverage) = (units.method, evidence.coverage.as_ref());
    let all_tests = union(wanted.iter().map(|unit| &unit.tests[..]));
    let (statistics, totals) = test_statistics(&project.index, units, &all_tests);
    for UnitTests { unit, tests } in wanted {
        let unit = &units.units[*unit];
        let (node, test_count) = (unit.nodes[0], unit.tests.len() as f32);
        let tests_by_class = classes.count_by_test_class(&unit.tests);
        let mean_of = |column: usize| {
            unit.tests.iter().map(|&test| project.tests[test as usize][column]).sum::<f32>() / test_count
        };
        let (mean_breadth, mean_credit) = (mean_of(BREADTH_COLUMN), mean_of(METHOD_CREDIT_COLUMN));
        let mean_executions = coverage.map_or(0.0, |coverage| {
            ratio(coverage.node_counts[node as usize] as f32, coverage.covered_by[node as usize].len() as f32)
        });
        rows.extend(tests.iter().map(|&test| {
            let test_row = &project.tests[test as usize];
            let own = &statistics[all_tests.partition_point(|&other| other < test)];
            let (names, depth) = (classes.compare(test, method), reach.call_depth(test, method));
            // Imported coverage often has no counts, and then the costly look-up is skipped.
            let executions = coverage
                .filter(|_| mean_executions > 1.0)
                .map_or(mean_executions, |coverage| coverage.count(test, node) as f32);
            let tests_of_class = tests_by_class[&classes.class_of_test[test as usize]] as usize;
            let class_kills = class_kill_credit.get(&(test, classes.class_of_method[method]));
            named_features![
                same_class_name = f32::from(names.same_name),
                similar_class_name = f32::from(names.similar_name),
                same_package = f32::from(names.same_package),
                calls_directly = f32::from(depth == Some(0)),
                call_closeness = depth.map_or(0.0, |depth| 1.0 / f32::from(depth + 1)),
                is_guessed = f32::from(unit.kind != UnitKind::Mutant && reach.is_unmeasured(test, method)),
                executions = log_scaled(executions),
                relative_executions = log_scaled(executions) - log_scaled(mean_executions),
                focus_on_method = reach.focus(test, method).sqrt(),
                relative_breadth = 2.0 * (test_row[BREADTH_COLUMN] - mean_breadth),
                relative_credit = 2.0 * (test_row[METHOD_CREDIT_COLUMN] - mean_credit),
                class_share_of_tests = log_count(tests_of_class) - log_scaled(test_count),
                method_coverage = ratio(own.nodes_covered, totals.nodes_covered),
                change_coverage = ratio(own.changed_units_covered, totals.changed_units_covered),
                mutants_run = log_scaled(own.mutants_run),
                kill_balance = (own.mutants_killed - own.mutants_run / 2.0) / (own.mutants_run + 1.0) * 2.0,
                method_kill_credit = ratio(own.kill_credit, totals.kill_credit).sqrt(),
                class_kill_credit = class_kills.map_or(0.0, |&kills| log_scaled(4.0 * kills)),
                edit_word_overlap = ratio(own.edit_words, totals.edit_words),
            ]
        }));
    }
}

/// The statistics of each of the `tests`, which are ascending, and those of a test that covered and killed everything.
fn test_statistics(
    index: &ProjectIndex,
    method: &MethodUnits,
    tests: &[TestIndex],
) -> (Vec<TestStatistics>, TestStatistics) {
    let (mut by_test, mut totals) = (vec![TestStatistics::default(); tests.len()], TestStatistics::default());
    let mut update = |involved: &[TestIndex], add: &dyn Fn(&mut TestStatistics)| {
        add(&mut totals);
        // Walks the shorter list, and searches the longer.
        if involved.len() < tests.len() {
            involved.iter().filter_map(|test| tests.binary_search(test).ok()).for_each(|at| add(&mut by_test[at]));
        } else {
            tests.iter().positions(|test| involved.binary_search(test).is_ok()).for_each(|at| add(&mut by_test[at]));
        }
    };
    for unit in method.units.iter().filter(|unit| unit.kind == UnitKind::Code) {
        update(&unit.tests, &|statistics| {
            statistics.nodes_covered += unit.nodes.len() as f32;
            statistics.changed_units_covered += f32::from(unit.is_changed);
        });
    }
    for mutant in index.evidence.mutants_in(method.method) {
        let Some(killers) = &mutant.killers else { continue };
        update(&mutant.covering, &|statistics| statistics.mutants_run += 1.0);
        update(killers, &|statistics| {
            statistics.mutants_killed += 1.0;
            statistics.kill_credit += ratio(1.0, killers.len() as f32);
        });
    }
    for word in method.edit_words.split_whitespace().filter_map(|word| index.words.get(word)) {
        update(&word.tests, &|statistics| statistics.edit_words += word.idf);
    }
    (by_test, totals)
}
