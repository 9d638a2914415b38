//! Repeatedly takes the test that adds the most units, and starts over when none adds any.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::{Order, Ties};
use crate::episode::Incidence;
use crate::subject::TestIndex;

/// Candidates that touch no unit come last.
pub fn order(units: &Incidence, candidates: impl IntoIterator<Item = TestIndex>, ties: &Ties) -> Order {
    let last_first = candidates.into_iter().sorted_unstable_by_key(|&test| Reverse(ties.of(test)));
    // Of tests with the same units a round takes at most one, so rounds need only look at groups.
    let mut groups = last_first.into_group_map_by(|&test| units.units_of[test as usize].as_slice());
    let idle = groups.remove([].as_slice()).unwrap_or_default();
    let mut groups: Vec<(&[u32], Vec<TestIndex>)> = groups.into_iter().collect();

    let (mut order, mut taken_in, mut round) = (Vec::new(), vec![0; units.weights.len()], 0);
    while !groups.is_empty() {
        round += 1;
        let gain = |own: &[u32], taken_in: &[u32]| -> u32 {
            own.iter().filter(|&&unit| taken_in[unit as usize] != round).map(|&unit| units.weights[unit as usize]).sum()
        };
        let entry = |(group, (own, tests)): (usize, &(&[u32], Vec<TestIndex>))| {
            Some((gain(own, &taken_in), Reverse(ties.of(*tests.last()?)), group))
        };
        // Gains only fall within a round, so an entry that is still right when it surfaces is the best.
        let mut queue: BinaryHeap<_> = groups.iter().enumerate().filter_map(entry).collect();
        while let Some((promised, tie, group)) = queue.pop() {
            let (own, tests) = &mut groups[group];
            match gain(own, &taken_in) {
                0 => {}
                now if now < promised => queue.push((now, tie, group)),
                _ => {
                    own.iter().for_each(|&unit| taken_in[unit as usize] = round);
                    order.extend(tests.pop());
                }
            }
        }
        groups.retain(|group| !group.1.is_empty());
    }
    order.extend(idle.into_iter().rev());
    order
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// The definition, step by step.
    fn plainly(units: &[Vec<TestIndex>], tests: u32, ties: &Ties) -> Order {
        let (mut order, mut open) = (Vec::new(), units.to_vec());
        while order.len() < tests as usize {
            let gain = |open: &[Vec<u32>], test: u32| open.iter().filter(|unit| unit.contains(&test)).count();
            let remaining = (0..tests).filter(|test| !order.contains(test)).collect_vec();
            if remaining.iter().all(|&test| gain(&open, test) == 0) {
                open = units.to_vec();
            }
            let best = remaining.into_iter().max_by_key(|&test| (gain(&open, test), Reverse(ties.of(test)))).unwrap();
            open.retain(|unit| !unit.contains(&best));
            order.push(best);
        }
        order
    }

    #[test]
    fn agrees_with_the_plain_definition() {
        for seed in 0..200 {
            let mut rng = crate::seed::stream(seed, &[]);
            let units: Vec<Vec<u32>> = (0..7).map(|_| (0..20).filter(|_| rng.random_bool(0.25)).collect()).collect();
            let (ties, incidence) = (Ties::random(20, seed), Incidence::new(20, units.iter().map(Vec::as_slice)));
            assert_eq!(order(&incidence, 0..20, &ties), plainly(&units, 20, &ties));
        }
    }
}
