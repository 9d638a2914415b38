//! `genetic`: evolves orders toward covering the statements early (Li, Harman and Hierons, 2007).

use anyhow::Result;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::random;
use crate::episode::{Evidence, Incidence};
use crate::prioritize::algorithm::{Algorithm, Heuristic, PerDiff};
use crate::prioritize::parameters::Parameters;
use crate::prioritize::{Order, Ties, additional_greedy};
use crate::subject::TestIndex;
use crate::support::seed::Rng;

const CROSSOVER_RATE: f64 = 0.8;

struct Genetic {
    population: usize,
    generations: usize,
    /// The share of the first generation that is additional greedy, each under other ties.
    greedy_share: f64,
}

struct Individual {
    /// Lower is fitter; see [`Fitness::delay`].
    delay: u64,
    order: Order,
}

pub fn build(parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::Heuristic(Box::new(Genetic {
        population: parameters.count("population", 50, 2..=10_000, 1)?,
        generations: parameters.count("generations", 200, 1..=1_000_000, 1)?,
        greedy_share: parameters.real("greedy_share", 0.1, 0.0..=1.0)?,
    })))
}

impl Heuristic for Genetic {
    fn reads_diff(&self) -> bool {
        false
    }

    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, Order> {
        let order = match &evidence.coverage {
            Some(coverage) if evidence.tests > 1 => self.evolve(&coverage.statements, &mut ties.rng("genetic")),
            _ => random::order(evidence, ties),
        };
        Box::new(move |_| order.clone())
    }
}

impl Genetic {
    fn evolve(&self, units: &Incidence, rng: &mut Rng) -> Order {
        let (tests, fitness) = (units.units_of.len(), Fitness::new(units));
        let initial_order = |number: usize| {
            if (number as f64) < self.greedy_share * self.population as f64 {
                return additional_greedy::order(units, 0..tests as u32, &Ties::random(tests, rng.random()));
            }
            let mut order = (0..tests as u32).collect_vec();
            order.shuffle(rng);
            order
        };
        let evaluated = |order: Order| Individual { delay: fitness.delay(&order), order };
        let mut population = (0..self.population).map(initial_order).map(evaluated).collect_vec();
        for _ in 0..self.generations {
            // The sort is stable, so an order gives way only to a better one.
            population.sort_by_key(|individual| individual.delay);
            let child = |_| {
                // A tournament of two.
                let mut parent = || {
                    &population[rng.random_range(0..self.population).min(rng.random_range(0..self.population))].order
                };
                let (mother, father) = (parent(), parent());
                let cut = if rng.random_bool(CROSSOVER_RATE) { early_place(tests, rng) } else { tests };
                let mut child = crossover(mother, father, cut);
                child.swap(early_place(tests, rng), rng.random_range(0..tests));
                evaluated(child)
            };
            let children = (1..self.population).map(child).collect_vec();
            population.splice(1.., children);
        }
        population.into_iter().min_by_key(|individual| individual.delay).map(|best| best.order).unwrap_or_default()
    }
}

/// A log-uniform position. In a large suite, a uniform one would seldom touch the early tests, which matter most.
fn early_place(tests: usize, rng: &mut Rng) -> usize {
    ((tests as f64).powf(rng.random()) as usize).clamp(1, tests) - 1
}

/// The mother's first tests, and then the others as the father has them.
fn crossover(mother: &[TestIndex], father: &[TestIndex], cut: usize) -> Order {
    let mut is_placed = vec![false; mother.len()];
    mother[..cut].iter().for_each(|&test| is_placed[test as usize] = true);
    mother[..cut].iter().chain(father.iter().filter(|&&test| !is_placed[test as usize])).copied().collect()
}

/// A unit with few tests is quickest to find by its tests. One with many is met early in any order.
struct Fitness<'a> {
    units: &'a Incidence,
    rare: Vec<usize>,
    /// By test, the other units, as bits of some words.
    common: Vec<Vec<(usize, u64)>>,
}

impl<'a> Fitness<'a> {
    const MOST_TESTS_OF_RARE: usize = 24;

    fn new(units: &'a Incidence) -> Self {
        let is_rare = |unit: usize| units.tests_of[unit].len() <= Self::MOST_TESTS_OF_RARE;
        let common = |own: &Vec<u32>| {
            additional_greedy::as_words(&own.iter().copied().filter(|&unit| !is_rare(unit as usize)).collect_vec())
        };
        let rare = (0..units.weights.len()).filter(|&unit| is_rare(unit)).collect();
        Self { units, rare, common: units.units_of.iter().map(common).collect() }
    }

    /// The sum over statements of the place of the first test to cover each. The lower, the higher the order's APSC.
    fn delay(&self, order: &[TestIndex]) -> u64 {
        let (weights, mut places) = (&self.units.weights, vec![0; order.len()]);
        (0..).zip(order).for_each(|(place, &test)| places[test as usize] = place);
        let first =
            |unit: usize| self.units.tests_of[unit].iter().map(|&test| places[test as usize]).min().unwrap_or(0);
        let mut delay = self.rare.iter().map(|&unit| u64::from(weights[unit]) * first(unit)).sum();
        let (mut covered, mut left) = (vec![0_u64; weights.len().div_ceil(64)], weights.len() - self.rare.len());
        for (place, &test) in (0..).zip(order) {
            if left == 0 {
                break;
            }
            for &(word, bits) in &self.common[test as usize] {
                let mut new = bits & !covered[word];
                covered[word] |= bits;
                while new != 0 {
                    delay += u64::from(weights[64 * word + new.trailing_zeros() as usize]) * place;
                    (new, left) = (new & (new - 1), left - 1);
                }
            }
        }
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seed;

    fn incidence(tests: usize, units: &[Vec<u32>]) -> Incidence {
        Incidence::new(tests, units.iter().map(Vec::as_slice))
    }

    #[test]
    fn the_delay_is_the_sum_of_first_places_for_rare_and_common_units_alike() {
        let rng = &mut seed::stream(0, &[]);
        let units = (1..200)
            .map(|unit| (0..80).filter(|_| rng.random_bool(f64::from(unit) / 250.0)).collect_vec())
            .collect_vec();
        let (units, mut order) = ([units.clone(), units[100..].into()].concat(), (0..80).collect_vec());
        order.shuffle(rng);
        let plain: usize = units.iter().filter_map(|unit| order.iter().position(|test| unit.contains(test))).sum();
        assert_eq!(Fitness::new(&incidence(80, &units)).delay(&order), plain as u64);
    }

    #[test]
    fn it_finds_the_best_order_where_greedy_does_not() {
        // Test 0 covers the most, yet 1 and 2 together cover everything.
        let units = [vec![vec![0, 1]; 4], vec![vec![0, 2]; 4], vec![vec![1]; 3], vec![vec![2]; 3]].concat();
        let units = incidence(30, &units);
        assert_eq!(additional_greedy::order(&units, 0..30, &Ties::random(30, 1))[0], 0);
        for greedy_share in [0.0, 1.0] {
            let order =
                Genetic { population: 20, generations: 100, greedy_share }.evolve(&units, &mut seed::stream(1, &[]));
            assert_eq!(order[..2].iter().sorted().collect_vec(), [&1, &2]);
        }
    }

    #[test]
    fn a_child_has_its_mothers_start_and_its_fathers_order_after_it() {
        assert_eq!(crossover(&[3, 1, 0, 2, 4], &[4, 3, 2, 1, 0], 2), [3, 1, 4, 2, 0]);
    }

    #[test]
    fn of_a_hundred_places_the_first_nine_are_drawn_half_of_the_time() {
        let rng = &mut seed::stream(0, &[]);
        let places = (0..2000).map(|_| early_place(100, rng)).collect_vec();
        // The share below place k is ln(k + 1) / ln(100).
        for (below, share) in [(1, 0.1505), (9, 0.5), (99, 1.0)] {
            assert!((places.iter().filter(|&&place| place < below).count() as f64 / 2000.0 - share).abs() < 0.03);
        }
    }

    #[test]
    fn just_the_greedy_share_of_the_first_generation_is_greedy() {
        // A shuffle would seldom start with the one test that covers anything.
        let (units, rng) = (incidence(500, &[vec![7]]), &mut seed::stream(0, &[]));
        let first = |greedy_share| Genetic { population: 4, generations: 0, greedy_share }.evolve(&units, rng)[0] == 7;
        assert_eq!([0.0, 0.25].map(first), [false, true]);
    }

    #[test]
    fn greedy_initial_orders_break_their_ties_in_different_ways() {
        // Tests 0 to 2 cover two units each, but a start with test 1 needs both of the others.
        let units = incidence(100, &[vec![0], vec![0, 1], vec![1, 2], vec![2]]);
        let genetic = Genetic { population: 12, generations: 0, greedy_share: 1.0 };
        for seed in 0..12 {
            assert_eq!(
                genetic.evolve(&units, &mut seed::stream(seed, &[]))[..2].iter().sorted().collect_vec(),
                [&0, &2]
            );
        }
    }
}
