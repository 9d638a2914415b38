//! `random`: a shuffle under the seed.

use super::{Order, Ties};
use crate::episode::Evidence;

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    ties.highest_first(evidence.all_tests().map(|test| (test, 0.0)))
}
