//! `change-mutation`: additional greedy over the changed statements and the evidence mutants of their methods.

use crate::episode::{Diff, Evidence, Incidence};
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, diff: &Diff, ties: &Ties) -> Order {
    let nodes = diff.nodes();
    let units =
        Incidence::new(evidence.tests, evidence.tests_covering_each(&nodes).chain(evidence.killers_near(&nodes)));
    additional_greedy::order(&units, evidence.tests_near(&nodes), ties)
}
