//! `change-coverage-per-cost`: additional greedy over the changed statements, per second of a test.

use crate::episode::{Diff, Evidence, Incidence};
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, diff: &Diff, ties: &Ties) -> Order {
    let (nodes, Some(seconds)) = (diff.nodes(), &evidence.seconds) else { return Vec::new() };
    let changed = Incidence::new(evidence.tests, evidence.tests_covering_each(&nodes));
    additional_greedy::order_per_second(&changed, evidence.tests_near(&nodes), seconds, ties)
}
