//! Additional greedy: repeatedly takes the test that adds the most units, and starts over when none adds any.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use fearless_simd::{Level, dispatch};
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Order, Ties};
use crate::episode::Incidence;
use crate::subject::TestIndex;

/// Fewer groups than this are not worth another thread.
const GROUPS_PER_THREAD: usize = 4096;

/// From the highest bits down: a group's gain per cost (64 bits), its next test's tie-break (32) and its index (32).
/// They are packed into one number so that the queue compares them without branching.
type QueueKey = u128;

/// Tests with the same units.
struct Group {
    /// The units as bits, 64 at a time, since most are soon taken and can then be passed over together.
    words: Vec<(usize, u64)>,
    /// How many of the words, which are kept first, may still add something in this round.
    live: usize,
    total: u32,
    /// The last one goes next.
    tests: Vec<TestIndex>,
    /// The cost of that test.
    cost: f64,
}

/// Ascending units as bits: each word of 64 that has any, with its position.
pub(super) fn as_words(units: &[u32]) -> Vec<(usize, u64)> {
    let word = |run: &[u32]| (run[0] as usize / 64, run.iter().fold(0, |bits, unit| bits | 1 << (unit % 64)));
    units.chunk_by(|a, b| a / 64 == b / 64).map(word).collect()
}

impl Group {
    fn new(own: &[u32], tests: Vec<TestIndex>, units: &Incidence) -> Self {
        Self { words: as_words(own), live: 0, total: units.total(tests[0]), tests, cost: 0.0 }
    }

    /// The bits of numbers above zero sort as the numbers do.
    fn gain_per_cost(&self, gain: u32) -> QueueKey {
        QueueKey::from((f64::from(gain) / self.cost).to_bits()) << 64
    }

    #[inline(always)]
    fn gain(&mut self, taken: &[u64], weights: &Weights) -> u32 {
        let mut live = 0;
        for at in 0..self.live {
            let (word, bits) = self.words[at];
            self.words.swap(live, at);
            live += usize::from(bits & !taken[word] != 0);
        }
        self.live = live;
        self.words[..live].iter().fold(0, |gain, &(word, bits)| gain + weights.sum(word, bits & !taken[word]))
    }
}

/// For each word of units, a word for each binary digit of their weights. A sum is then a few counts of bits.
struct Weights {
    digits: usize,
    words: Vec<u64>,
}

impl Weights {
    fn new(weights: &[u32]) -> Self {
        let digits = weights.iter().max().map_or(0, |most| most.ilog2() + 1) as usize;
        let digit = |own: &[u32], digit| own.iter().rfold(0, |bits, weight| bits << 1 | u64::from(weight >> digit & 1));
        Self { digits, words: weights.chunks(64).flat_map(|own| (0..digits).map(move |at| digit(own, at))).collect() }
    }

    #[inline(always)]
    fn sum(&self, word: usize, units: u64) -> u32 {
        let digits = &self.words[word * self.digits..][..self.digits];
        digits.iter().rfold(0, |sum, digit| 2 * sum + (units & digit).count_ones())
    }
}

/// Candidates that touch no unit come last.
pub fn order(units: &Incidence, candidates: impl IntoIterator<Item = TestIndex>, ties: &Ties) -> Order {
    order_by_cost(units, candidates, ties, |_| 1.0)
}

/// By the units that a test adds per second.
pub fn order_per_second(
    units: &Incidence,
    candidates: impl IntoIterator<Item = TestIndex>,
    seconds: &[f64],
    ties: &Ties,
) -> Order {
    let least = least_seconds(seconds);
    order_by_cost(units, candidates, ties, |test| seconds[test as usize].max(least))
}

/// The duration assumed for a test that was too quick to measure: half of the shortest measured one.
pub(super) fn least_seconds(seconds: &[f64]) -> f64 {
    seconds.iter().copied().filter(|&own| own > 0.0).reduce(f64::min).map_or(1.0, |least| least / 2.0)
}

fn order_by_cost(
    units: &Incidence,
    candidates: impl IntoIterator<Item = TestIndex>,
    ties: &Ties,
    cost: impl Fn(TestIndex) -> f64,
) -> Order {
    let last_first =
        candidates.into_iter().sorted_unstable_by_key(|&test| Reverse((cost(test).to_bits(), ties.of(test))));
    // Of tests with the same units a round takes at most one, so rounds need only look at groups.
    let mut groups = HashMap::<&[u32], Vec<TestIndex>>::default();
    last_first.for_each(|test| groups.entry(&units.units_of[test as usize]).or_default().push(test));
    let without_units = groups.remove([].as_slice()).unwrap_or_default();
    let groups = groups.into_iter().collect_vec().into_par_iter().with_min_len(GROUPS_PER_THREAD);
    let mut groups: Vec<Group> = groups.map(|(own, tests)| Group::new(own, tests, units)).collect();

    let (mut order, weights) = (Vec::new(), Weights::new(&units.weights));
    while !groups.is_empty() {
        let mut taken = vec![0_u64; units.weights.len().div_ceil(64)];
        let entry = |(at, group): (u32, &mut Group)| {
            let &test = group.tests.last()?;
            (group.live, group.cost) = (group.words.len(), cost(test));
            Some(group.gain_per_cost(group.total) | QueueKey::from(!ties.of(test)) << 32 | QueueKey::from(at))
        };
        // Gains only fall within a round, so an entry at the top whose gain is up to date is the best.
        let mut queue: BinaryHeap<QueueKey> = (0..).zip(&mut groups).filter_map(entry).collect();
        while let Some(mut best) = queue.peek_mut() {
            let group = &mut groups[*best as u32 as usize];
            // The dispatch lets `count_ones` use the processor's instruction.
            let gain = dispatch!(Level::new(), _ => group.gain(&taken, &weights));
            match group.gain_per_cost(gain) | QueueKey::from(*best as u64) {
                _ if gain == 0 => _ = PeekMut::pop(best),
                now if now < *best => *best = now,
                _ => {
                    group.words[..group.live].iter().for_each(|&(word, bits)| taken[word] |= bits);
                    order.extend(group.tests.pop());
                    PeekMut::pop(best);
                }
            }
        }
        groups.retain(|group| !group.tests.is_empty());
    }
    order.extend(without_units.into_iter().rev());
    order
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    /// The definition, step by step.
    fn by_definition(units: &[Vec<TestIndex>], seconds: &[f64], ties: &Ties) -> Order {
        let (mut order, mut open, tests) = (Vec::new(), units.to_vec(), seconds.len() as u32);
        while order.len() < tests as usize {
            let gain = |open: &[Vec<u32>], test: u32| open.iter().filter(|unit| unit.contains(&test)).count();
            let remaining = (0..tests).filter(|test| !order.contains(test)).collect_vec();
            if remaining.iter().all(|&test| gain(&open, test) == 0) {
                open = units.to_vec();
            }
            let merit = |&test: &u32| {
                let (gain, seconds) = (gain(&open, test) as f64, seconds[test as usize]);
                (if gain > 0.0 { gain / seconds } else { -seconds }, Reverse(ties.of(test)))
            };
            let best = remaining.into_iter().max_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap()).unwrap();
            open.retain(|unit| !unit.contains(&best));
            order.push(best);
        }
        order
    }

    #[test]
    fn agrees_with_the_plain_definition() {
        for seed in 0..200 {
            let mut rng = crate::support::seed::stream(seed, &[]);
            let units: Vec<Vec<u32>> = (0..[7, 7, 7, 150][seed as usize % 4])
                .map(|_| (0..20).filter(|_| rng.random_bool(0.25)).collect())
                .collect();
            let (ties, incidence) = (Ties::random(20, seed), Incidence::new(20, units.iter().map(Vec::as_slice)));
            assert_eq!(order(&incidence, 0..20, &ties), by_definition(&units, &[1.0; 20], &ties));
            let seconds = (0..20).map(|_| rng.random_range(1..5).into()).collect_vec();
            assert_eq!(order_per_second(&incidence, 0..20, &seconds, &ties), by_definition(&units, &seconds, &ties));
        }
    }
}
