//! `cost`: the quickest test first.

use super::{Order, Ties};
use crate::episode::Evidence;

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    ties.highest_first(evidence.all_tests().map(|test| (test, -evidence.seconds_of(test))))
}
