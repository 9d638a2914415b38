//! `change-coverage-additional`: additional greedy over the changed statements.

use crate::episode::{Diff, Evidence, Incidence};
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, diff: &Diff, ties: &Ties) -> Order {
    let nodes = diff.nodes();
    let changed = Incidence::new(evidence.tests, evidence.tests_covering_each(&nodes));
    additional_greedy::order(&changed, evidence.tests_near(&nodes), ties)
}
