//! Sets of tests as ascending lists.

use std::cmp::Ordering;

/// How many members they have in common.
pub fn shared(left: &[u32], right: &[u32]) -> usize {
    let (mut a, mut b, mut count) = (0, 0, 0);
    while a < left.len() && b < right.len() {
        match left[a].cmp(&right[b]) {
            Ordering::Less => a += 1,
            Ordering::Greater => b += 1,
            Ordering::Equal => (a, b, count) = (a + 1, b + 1, count + 1),
        }
    }
    count
}

pub fn is_subset(part: &[u32], mut whole: &[u32]) -> bool {
    part.len() <= whole.len()
        && part.iter().all(|test| whole.binary_search(test).map(|at| whole = &whole[at + 1..]).is_ok())
}
