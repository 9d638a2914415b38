//! Chooses the sites of mutants, and those of faults in real changes.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::changes::Change;
use super::labeller::{FaultOutcome, Labeller, SiteResult};
use crate::collect::Options;
use crate::support::progress::Progress;
use crate::support::{seed, workers};

pub struct MutantSample {
    pub results: Vec<SiteResult>,
    pub population: usize,
}

#[derive(Default)]
pub struct SeededFaults {
    /// The positions of the changes that could hold a fault.
    pub changes: Vec<usize>,
    pub results: Vec<SeededFault>,
}

pub struct SeededFault {
    /// A position among the changes.
    pub change: usize,
    pub result: SiteResult,
}

/// As in PIT, code outside functions is left alone. A larger sample holds every smaller one.
pub fn mutants(labeller: &Labeller, options: &Options) -> Result<MutantSample> {
    let mut sites = labeller.graph.sites.iter().positions(|site| site.in_function).collect_vec();
    let population = sites.len();
    sites.shuffle(&mut seed::stream(options.seed, &["mutants"]));
    sites.truncate(options.sample_sizes(false).mutants);
    sites.sort_unstable();
    if options.no_kills {
        let results =
            sites.into_iter().map(|site| SiteResult { site, label: FaultOutcome::NotRun, seconds: 0.0 }).collect();
        return Ok(MutantSample { results, population });
    }
    let progress = Progress::unless_empty("Mutants", sites.len());
    Ok(MutantSample { results: labeller.label(&sites, || progress.iter().for_each(Progress::step))?, population })
}

/// Goes round the changes until enough faults are detected, so that large changes do not take them all.
pub fn faults(
    labeller: &Labeller,
    changes: &[Change],
    mutants: &MutantSample,
    options: &Options,
) -> Result<SeededFaults> {
    let (sites, wanted) = (&labeller.graph.sites, options.python.faults());
    // A mutant is evidence, and one in the same statement would be a near copy of the fault.
    let mutated: HashSet<_> = mutants.results.iter().map(|result| sites[result.site].node).collect();
    let eligible = sites
        .iter()
        .positions(|site| !mutated.contains(&site.node) && !labeller.reaching(site).is_empty())
        .collect_vec();
    let rng = &mut seed::stream(options.seed, &["faults"]);
    let mut queues = Vec::new();
    for (number, change) in changes.iter().enumerate() {
        let mut in_change = eligible.iter().copied().filter(|&site| change.contains_site(&sites[site])).collect_vec();
        in_change.shuffle(rng);
        // The operators take turns too, since most sites are calls.
        let mut by_operator =
            in_change.into_iter().into_group_map_by(|&site| &sites[site].operator).into_values().sorted().collect_vec();
        by_operator.shuffle(rng);
        queues.push(round_robin(by_operator).into_iter().map(|site| (number, site)).collect_vec());
    }
    let mut seeded =
        SeededFaults { changes: queues.iter().positions(|queue| !queue.is_empty()).collect(), results: Vec::new() };
    queues.shuffle(rng);
    let (candidates, mut found) = (round_robin(queues), 0);
    let progress = Progress::unless_empty("Faults in changes", wanted.min(candidates.len()));
    for batch in candidates.chunks(8 * workers::cores()) {
        let results = labeller.label(&batch.iter().map(|&(_, site)| site).collect_vec(), || ())?;
        let results = labeller.confirm(&results)?;
        for (&(change, _), result) in batch.iter().zip(results) {
            found += usize::from(result.failing().is_some());
            seeded.results.push(SeededFault { change, result });
            progress.iter().for_each(|progress| progress.reach(found));
            if found == wanted {
                return Ok(seeded);
            }
        }
    }
    if !changes.is_empty() {
        eprintln!(
            "warning: the changes gave {found} of {wanted} faults; take more earlier versions, or fewer --mutants"
        );
    }
    Ok(seeded)
}

/// The first of each list, then the second of each, and so on.
fn round_robin<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let placed = lists.into_iter().flat_map(|list| list.into_iter().enumerate());
    placed.sorted_by_key(|&(round, _)| round).map(|(_, item)| item).collect()
}
