//! `fast-pw`: repeatedly takes a test whose MinHash shares nothing with that of the tests taken so far.
//!
//! The hashes, their number and their ceiling are those of Miranda et al.'s runs, whose means depend on them.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use rand::RngExt;
use twox_hash::XxHash64;

use super::random;
use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};
use crate::subject::Node;
use crate::support::names;

const HASHES: usize = 10;
type Signature = [u64; HASHES];
/// The signature of no units. A hash above it never counts.
const EMPTY: Signature = [0x6666_6666_6666_6666; HASHES];

fn merged(a: Signature, b: &Signature) -> Signature {
    std::array::from_fn(|at| a[at].min(b[at]))
}

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let Some(coverage) = &evidence.coverage else { return random::order(evidence, ties) };
    let mut seen = HashSet::new();
    let mut of_unit = |node: &Node| -> Signature {
        let method = &evidence.program.methods[node.method as usize];
        let line =
            Some(node.line).filter(|&line| line > 0).map(|line| format!("{}:{line}", method.file)).unwrap_or_default();
        // Overloads and blocks share a name, and are units of their own all the same.
        let name = names::unused(&format!("{}{}{line}", method.class, method.signature), |name| seen.contains(name));
        seen.insert(name.clone());
        std::array::from_fn(|at| XxHash64::oneshot(37 * (2 * at as u64 + 1), name.as_bytes()))
    };
    let mut signatures = vec![EMPTY; evidence.tests];
    for (node, tests) in evidence.program.nodes.iter().zip(&coverage.covered_by).filter(|(_, tests)| !tests.is_empty())
    {
        let unit = of_unit(node);
        tests.iter().for_each(|&test| signatures[test as usize] = merged(signatures[test as usize], &unit));
    }

    let mut left = random::order(evidence, ties);
    let (mut order, mut taken, mut next) = (Vec::new(), EMPTY, ties.rng("fast-pw").random_range(0..left.len()));
    loop {
        let test = left.remove(next);
        order.push(test);
        taken = merged(taken, &signatures[test as usize]);
        let shared = |taken: &Signature, test: &u32| {
            taken.iter().zip(&signatures[*test as usize]).filter(|(a, b)| a == b).count()
        };
        let disjoint = left.iter().position(|test| shared(&taken, test) == 0);
        if disjoint.is_none() {
            taken = EMPTY;
        }
        let farthest = || left.iter().enumerate().map(|(at, test)| Reverse((shared(&taken, test), at))).position_max();
        let Some(best) = disjoint.or_else(farthest) else { return order };
        next = best;
    }
}
