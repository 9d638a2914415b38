//! Chooses the second-order mutants to run.

use std::collections::HashSet;

use itertools::Itertools;
use rand::seq::SliceRandom;

use super::Options;
use crate::subject::sets;
use crate::subject::{Mutant, SecondOrderMutant, Subject};
use crate::support::seed;

const TALLY_KEY: &str = "pairs";

/// Only two mutants with a killer in common can be strongly subsumed, so only those are candidates. Half the budget is
/// drawn from them evenly. The other half goes to those whose killers are most alike, with each mutant in one pair
/// before any is in two, since only disjoint pairs reduce the mutants.
pub fn choose(
    subject: &mut Subject,
    options: &Options,
    can_combine: impl Fn(usize, usize) -> bool,
) -> Vec<SecondOrderMutant> {
    subject.manifest.tallies.remove(TALLY_KEY);
    if options.pairs == 0 {
        return Vec::new();
    }
    let mutants = subject.mutants.as_deref().unwrap_or_default();
    let killers = |mutant: usize| mutants[mutant].killers.as_deref().unwrap_or_default();
    let with_similarity = |(a, b): (usize, usize)| {
        let shared = sets::shared(killers(a), killers(b));
        let similarity = shared as f64 / (killers(a).len() + killers(b).len() - shared) as f64;
        (shared > 0 && can_combine(a, b)).then_some(([a as u32, b as u32], similarity))
    };
    let killed = (0..mutants.len()).filter(|&mutant| !killers(mutant).is_empty()).collect_vec();
    let all = killed.iter().enumerate().flat_map(|(at, &a)| killed[at + 1..].iter().map(move |&b| (a, b)));
    let mut candidates = all.filter_map(with_similarity).collect_vec();
    let population = candidates.len();
    candidates.shuffle(&mut seed::stream(options.seed, &["pairs"]));

    let drawn = if population <= options.pairs { population } else { options.pairs / 2 };
    let mut rest = candidates.split_off(drawn);
    let mut pairs = candidates
        .into_iter()
        .map(|(parts, _)| SecondOrderMutant { parts, ..SecondOrderMutant::default() })
        .collect_vec();
    rest.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    while pairs.len() < options.pairs.min(population) {
        let mut used = HashSet::new();
        rest.retain(|&(parts, _)| {
            let is_taken = pairs.len() < options.pairs && parts.iter().all(|part| !used.contains(part));
            if is_taken {
                used.extend(parts);
                pairs.push(SecondOrderMutant { parts, is_guided: true, killers: None });
            }
            !is_taken
        });
    }
    let outcomes = [("drawn", drawn), ("guided", pairs.len() - drawn), ("not sampled", population - pairs.len())];
    subject.manifest.tallies.insert(TALLY_KEY.into(), outcomes.map(|(outcome, count)| (outcome.into(), count)).into());
    pairs
}

/// The tests that reach either part; the others run as on the original.
pub fn reaching_tests(mutants: &[Mutant], pair: &SecondOrderMutant) -> Vec<u32> {
    pair.parts.iter().map(|&part| &mutants[part as usize].covering).kmerge().dedup().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(killers: &[&[u32]], budget: &str) -> Vec<SecondOrderMutant> {
        let mutant = |tests: &&[u32]| Mutant { killers: Some(tests.to_vec()), ..Mutant::default() };
        let mut subject = Subject { mutants: Some(killers.iter().map(mutant).collect()), ..Subject::default() };
        choose(&mut subject, &Options::of(&["x", "--out=y", "--pairs", budget]), |a, b| (a, b) != (0, 4))
    }

    #[test]
    fn only_mutants_with_a_common_killer_are_paired() {
        let pairs = chosen(&[&[0], &[0, 1], &[2], &[], &[0]], "9");
        assert_eq!(pairs.iter().map(|pair| pair.parts).sorted().collect_vec(), [[0, 1], [1, 4]]);
        assert!(pairs.iter().all(|pair| !pair.is_guided));
    }

    #[test]
    fn the_guided_half_starts_with_the_most_alike() {
        let pairs = chosen(&[&[0, 1], &[0, 2], &[0, 3], &[0, 3]], "1");
        assert_eq!(pairs, [SecondOrderMutant { parts: [2, 3], is_guided: true, killers: None }]);
    }
}
