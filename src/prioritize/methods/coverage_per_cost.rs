//! `coverage-per-cost`: additional greedy over statements, per second of a test.

use super::cost;
use crate::episode::Evidence;
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    match evidence.coverage.as_ref().zip(evidence.seconds.as_ref()) {
        Some((coverage, seconds)) => {
            additional_greedy::order_per_second(&coverage.statements, evidence.all_tests(), seconds, ties)
        }
        None => cost::order(evidence, ties),
    }
}
