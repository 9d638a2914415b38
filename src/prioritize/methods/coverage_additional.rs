//! `coverage-additional`: additional greedy over statements.

use super::random;
use crate::episode::Evidence;
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    match &evidence.coverage {
        Some(coverage) => additional_greedy::order(&coverage.statements, evidence.all_tests(), ties),
        None => random::order(evidence, ties),
    }
}
