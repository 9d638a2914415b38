//! `coverage-total`: the test that covers the most statements first.

use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let covered = |test| evidence.coverage.as_ref().map_or(0, |coverage| coverage.statements.total(test));
    ties.highest_first(evidence.all_tests().map(|test| (test, covered(test).into())))
}
