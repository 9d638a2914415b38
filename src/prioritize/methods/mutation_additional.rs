//! `mutation-additional`: additional greedy over the evidence mutants.

use super::random;
use crate::episode::Evidence;
use crate::prioritize::{Order, Ties, additional_greedy};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    match &evidence.kills {
        Some(kills) => additional_greedy::order(&kills.killed, evidence.all_tests(), ties),
        None => random::order(evidence, ties),
    }
}
