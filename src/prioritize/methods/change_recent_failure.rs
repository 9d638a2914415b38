//! `recent-failure` with a diff: the test that failed in the latest of the earlier changes goes first.

use crate::episode::{Diff, Evidence};
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, diff: &Diff, ties: &Ties) -> Order {
    let mut latest = vec![-1.0; evidence.tests];
    for (run, failed) in diff.earlier_failures().iter().enumerate() {
        failed.iter().for_each(|&test| latest[test as usize] = run as f64);
    }
    ties.highest_first((0..).zip(latest))
}
