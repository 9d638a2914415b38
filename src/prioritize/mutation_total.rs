//! `mutation-total`: the test that kills the most evidence mutants first.

use super::{Order, Ties};
use crate::episode::Evidence;

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let killed = |test| evidence.kills.as_ref().map_or(0, |kills| kills.killed.total(test));
    ties.highest_first(evidence.all_tests().map(|test| (test, killed(test).into())))
}
