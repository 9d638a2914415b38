//! Peels off fronts of tests that no other beats on detection, cost and redundancy at once.
//! Redundancy is the share of a test's statements that earlier fronts cover.

use crate::episode::Evidence;
use crate::prioritize::{Order, Ties};
use crate::subject::TestIndex;

struct Objectives {
    cost: f64,
    redundancy: f64,
}

pub fn order(scores: &[(TestIndex, f64)], evidence: &Evidence, ties: &Ties) -> Order {
    let statements = evidence.coverage.as_ref().map(|coverage| &coverage.statements);
    let units = statements.or(evidence.kills.as_ref().map(|kills| &kills.killed));
    let totals: Vec<u32> = evidence.all_tests().map(|test| units.map_or(0, |units| units.total(test))).collect();
    let (mut repeated, mut covered) =
        (vec![0; evidence.tests], vec![false; units.map_or(0, |units| units.weights.len())]);

    let mut remaining = scores.to_vec();
    // In this order, whatever beats a test comes before it.
    remaining.sort_by(|&(a, a_score), &(b, b_score)| {
        let cheaper = evidence.seconds_of(a).total_cmp(&evidence.seconds_of(b));
        b_score.total_cmp(&a_score).then(cheaper).then(ties.of(a).cmp(&ties.of(b)))
    });
    let mut order = Vec::new();
    while !remaining.is_empty() {
        let (start, mut front) = (order.len(), Vec::<Objectives>::new());
        remaining.retain(|&(test, _)| {
            let total = totals[test as usize];
            let redundancy = if total == 0 { 1.0 } else { f64::from(repeated[test as usize]) / f64::from(total) };
            let cost = evidence.seconds_of(test);
            // A test that equals one in the front waits for a later front too, since it is wholly redundant.
            let is_dominated = front.iter().rev().any(|other| other.cost <= cost && other.redundancy <= redundancy);
            if !is_dominated {
                front.push(Objectives { cost, redundancy });
                order.push(test);
            }
            is_dominated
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
