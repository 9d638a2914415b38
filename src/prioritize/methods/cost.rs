//! `cost`: the quickest test first.

use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    ties.highest_first(evidence.all_tests().map(|test| (test, -evidence.seconds_of(test))))
}
