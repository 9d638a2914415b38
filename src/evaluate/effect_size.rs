//! Vargha and Delaney's A12.

use super::{doubled_ranks, rounded};

/// The chance that a value of `a` exceeds one of `b`, ties counting half.
pub fn a12(a: &[f64], b: &[f64]) -> f64 {
    let ranks = doubled_ranks(&a.iter().chain(b).map(|&value| rounded(value)).collect::<Vec<_>>());
    let doubled_wins = ranks[..a.len()].iter().sum::<usize>() - a.len() * (a.len() + 1);
    doubled_wins as f64 / (2 * a.len() * b.len()) as f64
}
