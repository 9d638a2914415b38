//! `cost`: the quickest test first.

use super::{Order, Ties};
use crate::episode::Evidence;

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let seconds = |test| evidence.seconds.as_ref().map_or(0.0, |seconds| seconds[test as usize]);
    ties.highest_first(evidence.all_tests().map(|test| (test, -seconds(test))))
}
