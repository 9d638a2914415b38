//! `fast-additional`: additional greedy as FAST's authors ran it. Of equal tests the larger goes first, and it
//! starts over only once all that the suite covers is covered again.

use std::cmp::Reverse;

use itertools::Itertools;

use super::coverage_total;
use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};

pub fn order(evidence: &Evidence, ties: &Ties) -> Order {
    let (mut left, mut order) = (coverage_total::order(evidence, ties), Vec::new());
    let Some(units) = evidence.coverage.as_ref().map(|coverage| &coverage.statements) else { return left };
    let totals = evidence.all_tests().map(|test| units.total(test)).collect_vec();
    let (mut gains, mut covered, mut open) = (Vec::new(), Vec::new(), 0);
    while !left.is_empty() {
        if open == 0 {
            (gains, covered, open) = (totals.clone(), vec![false; units.weights.len()], units.weights.len());
        }
        let test = left.remove(left.iter().map(|&test| Reverse(gains[test as usize])).position_min().unwrap_or(0));
        for unit in units.units_of[test as usize].iter().map(|&unit| unit as usize) {
            if !std::mem::replace(&mut covered[unit], true) {
                open -= 1;
                units.tests_of[unit].iter().for_each(|&other| gains[other as usize] -= units.weights[unit]);
            }
        }
        order.push(test);
    }
    order
}
