//! `mutation-total`: the test that kills the most evidence mutants first.

use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let killed = |test| evidence.kills.as_ref().map_or(0, |kills| kills.killed.total(test));
    ties.highest_first(evidence.all_tests().map(|test| (test, killed(test).into())))
}
