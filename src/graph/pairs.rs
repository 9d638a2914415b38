//! What the evidence says of one test and one edit together.

use std::cell::OnceCell;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::episode::{Coverage, Edit, Evidence};
use crate::subject::{Mutant, NodeIndex, TestIndex};

pub const WIDTH: usize = 12;

/// By node: the count of each test that covers it, once asked for. A ranking keeps none, so that no episode is timed
/// with another's work done for it.
#[derive(Default)]
pub struct Memo(Vec<OnceCell<Box<[u32]>>>);

impl Memo {
    pub fn for_training(evidence: &Evidence) -> Self {
        Self(vec![OnceCell::new(); evidence.program.nodes.len()])
    }

    fn count(&self, coverage: &Coverage, test: TestIndex, node: NodeIndex) -> u32 {
        let tests = &coverage.covered_by[node as usize];
        let all = || tests.iter().map(|&test| coverage.count(test, node)).collect();
        tests.binary_search(&test).map_or(0, |at| match self.0.get(node as usize) {
            Some(kept) => kept.get_or_init(all)[at],
            None => coverage.count(test, node),
        })
    }
}

/// A row for each of the tests, which are some of the `near` ones that reach the edit's methods.
pub fn features(evidence: &Evidence, edit: &Edit, tests: &[TestIndex], near: usize, memo: &Memo) -> Vec<[f32; WIDTH]> {
    let methods = evidence.methods_of(&edit.nodes);
    let in_methods: Vec<&Mutant> = methods.iter().flat_map(|&method| evidence.mutants_in(method)).collect();
    let on_edit = |mutant: &&Mutant| mutant.nodes.iter().any(|node| edit.nodes.binary_search(node).is_ok());
    let on_edit: Vec<&Mutant> = in_methods.iter().copied().filter(on_edit).collect();
    let (here, nearby) = (records(&on_edit, evidence.tests), records(&in_methods, evidence.tests));
    let mut named = vec![false; evidence.tests];
    methods.iter().flat_map(|&method| &evidence.named_by[method]).for_each(|&test| named[test as usize] = true);
    let (nearness, size) = ((near as f32).ln_1p() / 3.0, (edit.nodes.len() as f32).ln_1p());
    let row = |&test: &TestIndex| {
        let (mut covered, mut executions, mut fewest_tests) = (0.0, 0.0, f32::INFINITY);
        for (coverage, &node) in evidence.coverage.iter().cartesian_product(&edit.nodes) {
            let count = memo.count(coverage, test, node);
            if count > 0 {
                (covered, executions) = (covered + 1.0, executions + count as f32);
                fewest_tests = fewest_tests.min(evidence.tests_covering(node).len() as f32);
            }
        }
        let [[killed_here, missed_here], [killed_near, missed_near]] =
            [&here, &nearby].map(|records| records[test as usize].map(log));
        [
            f32::from(covered > 0.0),
            covered / edit.nodes.len().max(1) as f32,
            log(covered),
            log(executions / covered.max(1.0)) / 3.0,
            fewest_tests.sqrt().recip(),
            nearness,
            size,
            f32::from(named[test as usize]),
            killed_here,
            missed_here,
            killed_near,
            missed_near,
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

/// By test: how many of the mutants it kills, and how many it reaches in vain.
fn records(mutants: &[&Mutant], tests: usize) -> Vec<[f32; 2]> {
    let mut records = vec![[0.0; 2]; tests];
    for (killers, covering) in mutants.iter().filter_map(|mutant| Some((mutant.killers.as_ref()?, &mutant.covering))) {
        for test in killers.iter().merge_join_by(covering, Ord::cmp) {
            let missed = usize::from(!test.has_left());
            records[*test.into_left() as usize][missed] += 1.0;
        }
    }
    records
}
