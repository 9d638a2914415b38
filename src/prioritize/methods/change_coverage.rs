//! `change-coverage`: the test that covers the most changed statements first.

use crate::episode::{Diff, Evidence, Incidence};
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, diff: &Diff, ties: &Ties) -> Order {
    let nodes = diff.nodes();
    let changed = Incidence::new(evidence.tests, evidence.tests_covering_each(&nodes));
    ties.highest_first(evidence.tests_near(&nodes).into_iter().map(|test| (test, changed.total(test).into())))
}
