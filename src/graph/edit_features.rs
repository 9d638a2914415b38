//! The features of one test and one edit together.

use std::cell::OnceCell;
use std::sync::LazyLock;

use itertools::Itertools;

use super::named_features;
use crate::episode::{Coverage, Edit, Evidence};
use crate::subject::{Mutant, NodeIndex, TestIndex};

pub const WIDTH: usize = 12;

pub type EditRow = [f32; WIDTH];

/// By node: how often each covering test runs it, filled on first use. The default caches nothing. Ranking uses that,
/// so that the time measured for an episode does not depend on the episodes before it.
#[derive(Default)]
pub struct CountCache(Vec<OnceCell<Box<[u32]>>>);

impl CountCache {
    pub fn for_training(evidence: &Evidence) -> Self {
        Self(vec![OnceCell::new(); evidence.program.nodes.len()])
    }

    fn count(&self, coverage: &Coverage, test: TestIndex, node: NodeIndex) -> u32 {
        let tests = &coverage.covered_by[node as usize];
        let all_counts = || tests.iter().map(|&test| coverage.count(test, node)).collect();
        tests.binary_search(&test).map_or(0, |at| match self.0.get(node as usize) {
            Some(cached) => cached.get_or_init(all_counts)[at],
            None => coverage.count(test, node),
        })
    }
}

/// A row for each of the `tests`. They are some of the tests that reach the edit's methods, which number `near_tests`.
pub fn rows(
    evidence: &Evidence,
    edit: &Edit,
    tests: &[TestIndex],
    near_tests: usize,
    cache: &CountCache,
) -> Vec<EditRow> {
    let methods = evidence.methods_of(&edit.nodes);
    let method_mutants: Vec<&Mutant> = methods.iter().flat_map(|&method| evidence.mutants_in(method)).collect();
    let is_on_edit = |mutant: &&Mutant| mutant.nodes.iter().any(|node| edit.nodes.binary_search(node).is_ok());
    let edit_mutants: Vec<&Mutant> = method_mutants.iter().copied().filter(is_on_edit).collect();
    let on_edit = kill_counts(&edit_mutants, evidence.tests);
    let in_methods = kill_counts(&method_mutants, evidence.tests);
    let mut names_method = vec![false; evidence.tests];
    methods.iter().flat_map(|&method| &evidence.named_by[method]).for_each(|&test| names_method[test as usize] = true);
    let (log_near_tests, log_size) = ((near_tests as f32).ln_1p() / 3.0, (edit.nodes.len() as f32).ln_1p());
    let row = |&test: &TestIndex| {
        let (mut covered, mut executions, mut fewest_tests) = (0.0, 0.0, f32::INFINITY);
        for (coverage, &node) in evidence.coverage.iter().cartesian_product(&edit.nodes) {
            let count = cache.count(coverage, test, node);
            if count > 0 {
                (covered, executions) = (covered + 1.0, executions + count as f32);
                fewest_tests = fewest_tests.min(evidence.tests_covering(node).len() as f32);
            }
        }
        named_features![
            covers_edit = f32::from(covered > 0.0),
            covered_share = covered / edit.nodes.len().max(1) as f32,
            nodes_covered = log(covered),
            executions_per_node = log(executions / covered.max(1.0)) / 3.0,
            rarest_node = fewest_tests.sqrt().recip(),
            near_tests = log_near_tests,
            edit_size = log_size,
            names_method = f32::from(names_method[test as usize]),
            killed_on_edit = log(on_edit[test as usize].killed),
            missed_on_edit = log(on_edit[test as usize].missed),
            killed_in_methods = log(in_methods[test as usize].killed),
            missed_in_methods = log(in_methods[test as usize].missed),
        ]
    };
    tests.iter().map(row).collect()
}

/// `ln_1p`, looked up for the small whole numbers that most counts are.
fn log(count: f32) -> f32 {
    static LOGS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|count| (count as f32).ln_1p()));
    let whole = count as u8;
    if f32::from(whole) == count { LOGS[usize::from(whole)] } else { count.ln_1p() }
}

/// How many mutants a test kills, and how many it covers without killing them.
#[derive(Clone, Copy, Default)]
struct KillCounts {
    killed: f32,
    missed: f32,
}

/// By test.
fn kill_counts(mutants: &[&Mutant], tests: usize) -> Vec<KillCounts> {
    let mut by_test = vec![KillCounts::default(); tests];
    for (killers, covering) in mutants.iter().filter_map(|mutant| Some((mutant.killers.as_ref()?, &mutant.covering))) {
        for test in killers.iter().merge_join_by(covering, Ord::cmp) {
            let kills = test.has_left();
            let counts = &mut by_test[*test.into_left() as usize];
            counts.killed += f32::from(kills);
            counts.missed += f32::from(!kills);
        }
    }
    by_test
}
