//! Peels off fronts of tests that no other beats on detection, cost and redundancy at once.
//! Redundancy is the share of a test's statements that earlier fronts cover.

use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};
use crate::subject::TestIndex;

pub fn order(scores: &[(TestIndex, f64)], evidence: &Evidence, ties: &Ties) -> Order {
    let statements = evidence.coverage.as_ref().map(|coverage| &coverage.statements);
    let units = statements.or(evidence.kills.as_ref().map(|kills| &kills.killed));
    let totals: Vec<u32> = evidence.all_tests().map(|test| units.map_or(0, |units| units.total(test))).collect();
    let (mut repeated, mut covered) =
        (vec![0; evidence.tests], vec![false; units.map_or(0, |units| units.weights.len())]);

    let mut remaining = scores.to_vec();
    // In this order, whatever beats a test comes before it.
    remaining.sort_by(|a, b| {
        let cheaper = evidence.seconds_of(a.0).total_cmp(&evidence.seconds_of(b.0));
        b.1.total_cmp(&a.1).then(cheaper).then(ties.of(a.0).cmp(&ties.of(b.0)))
    });
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let (start, mut front) = (order.len(), Vec::<(f64, f64)>::new());
        remaining.retain(|&(test, _)| {
            let total = totals[test as usize];
            let redundancy = if total == 0 { 1.0 } else { f64::from(repeated[test as usize]) / f64::from(total) };
            let cost = evidence.seconds_of(test);
            // A twin of a test in the front waits too, being wholly redundant.
            let beaten = front.iter().rev().any(|other| other.0 <= cost && other.1 <= redundancy);
            if !beaten {
                front.push((cost, redundancy));
                order.push(test);
            }
            beaten
        });
        let Some(units) = units else { continue };
        for unit in order[start..].iter().flat_map(|&test| &units.units_of[test as usize]).map(|&unit| unit as usize) {
            if !std::mem::replace(&mut covered[unit], true) {
                units.tests_of[unit].iter().for_each(|&test| repeated[test as usize] += units.weights[unit]);
            }
        }
    }
    order
}
