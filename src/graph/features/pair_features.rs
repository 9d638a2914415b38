//! The features of a unit and a test together.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::class_names::NameMatch;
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

/// What a test's rows have in common, for all the units of one method.
struct TestInMethod {
    names: NameMatch,
    depth: Option<u8>,
    focus: f32,
    log_mutants_run: f32,
    log_class_kills: f32,
}

/// Appends a row for each test of each of the `wanted` units, in that order.
pub fn append_rows(project: &ProjectFeatures, units: &MethodUnits, wanted: &[UnitTests], rows: &mut Vec<PairRow>) {
    let ProjectIndex { evidence, reach, classes, .. } = &project.index;
    let (method, coverage) = (units.method, evidence.coverage.as_ref());
    let all_tests = union(wanted.iter().map(|unit| &unit.tests[..]));
    let (statistics, totals) = test_statistics(&project.index, units, &all_tests);
    let class_kills = project.index.class_kill_credit(method);
    let by_class = all_tests.chunk_by(|&a, &b| classes.class_of_test[a as usize] == classes.class_of_test[b as usize]);
    let names = by_class.flat_map(|tests| std::iter::repeat_n(classes.compare(tests[0], method), tests.len()));
    let in_method = izip!(&all_tests, names, &statistics).map(|(&test, names, own)| TestInMethod {
        names,
        depth: reach.call_depth(test, method),
        focus: reach.focus(test, method).sqrt(),
        log_mutants_run: log_scaled(own.mutants_run),
        log_class_kills: class_kills.get(&test).map_or(0.0, |&kills| log_scaled(4.0 * kills)),
    });
    let in_method = in_method.collect_vec();
    for UnitTests { unit, tests } in wanted {
        let unit = &units.units[*unit];
        let (node, test_count) = (unit.nodes[0], unit.tests.len() as f32);
        let share = |(class, tests): (usize, u32)| (class, log_count(tests as usize) - log_scaled(test_count));
        let class_shares: HashMap<_, _> = classes.count_by_test_class(&unit.tests).into_iter().map(share).collect();
        let mean_of = |column: usize| {
            unit.tests.iter().map(|&test| project.tests[test as usize][column]).sum::<f32>() / test_count
        };
        let (mean_breadth, mean_credit) = (mean_of(BREADTH_COLUMN), mean_of(METHOD_CREDIT_COLUMN));
        let mean_executions = coverage.map_or(0.0, |coverage| {
            ratio(coverage.node_counts[node as usize] as f32, coverage.covered_by[node as usize].len() as f32)
        });
        let log_mean_executions = log_scaled(mean_executions);
        rows.extend(tests.iter().map(|&test| {
            let (test_row, at) = (&project.tests[test as usize], all_tests.partition_point(|&other| other < test));
            let (own, &TestInMethod { names, depth, focus, log_mutants_run, log_class_kills }) =
                (&statistics[at], &in_method[at]);
            // Imported coverage often has no counts, and then the costly look-up is skipped.
            let log_executions = coverage
                .filter(|_| mean_executions > 1.0)
                .map_or(log_mean_executions, |coverage| log_count(coverage.count(test, node) as usize));
            named_features![
                same_class_name = f32::from(names.same_name),
                similar_class_name = f32::from(names.similar_name),
                same_package = f32::from(names.same_package),
                calls_directly = f32::from(depth == Some(0)),
                call_closeness = depth.map_or(0.0, |depth| 1.0 / f32::from(depth + 1)),
                is_guessed = f32::from(unit.kind != UnitKind::Mutant && reach.is_unmeasured(test, method)),
                executions = log_executions,
                relative_executions = log_executions - log_mean_executions,
                focus_on_method = focus,
                relative_breadth = 2.0 * (test_row[BREADTH_COLUMN] - mean_breadth),
                relative_credit = 2.0 * (test_row[METHOD_CREDIT_COLUMN] - mean_credit),
                class_share_of_tests = class_shares[&classes.class_of_test[test as usize]],
                method_coverage = ratio(own.nodes_covered, totals.nodes_covered),
                change_coverage = ratio(own.changed_units_covered, totals.changed_units_covered),
                mutants_run = log_mutants_run,
                kill_balance = (own.mutants_killed - own.mutants_run / 2.0) / (own.mutants_run + 1.0) * 2.0,
                method_kill_credit = ratio(own.kill_credit, totals.kill_credit).sqrt(),
                class_kill_credit = log_class_kills,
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
    for users in method.edit_words.split_ascii_whitespace().filter_map(|word| index.words.get(word)) {
        let idf = (index.evidence.tests as f32 / users.len() as f32).ln();
        update(users, &|statistics| statistics.edit_words += idf);
    }
    (by_test, totals)
}
