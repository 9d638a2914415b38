//! Chooses the sites of mutants, and those of faults in real changes.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::changes::Change;
use super::labeller::{Label, Labeller, Trial};
use crate::collect::Options;
use crate::support::progress::Progress;
use crate::support::{seed, workers};

pub struct Mutants {
    pub trials: Vec<Trial>,
    pub population: usize,
}

#[derive(Default)]
pub struct Seeded {
    /// The positions of the changes that could hold a fault.
    pub changes: Vec<usize>,
    /// Each with its change's position.
    pub trials: Vec<(usize, Trial)>,
}

/// As in PIT, code outside functions is left alone. A larger sample holds every smaller one.
pub fn mutants(labeller: &Labeller, options: &Options) -> Result<Mutants> {
    let mut sites = labeller.graph.sites.iter().positions(|site| site.in_function).collect_vec();
    let population = sites.len();
    sites.shuffle(&mut seed::stream(options.seed, &["mutants"]));
    sites.truncate(options.amounts(false).mutants);
    sites.sort_unstable();
    if options.no_kills {
        let trials = sites.into_iter().map(|site| Trial { site, label: Label::NotRun, seconds: 0.0 }).collect();
        return Ok(Mutants { trials, population });
    }
    let progress = Progress::unless_idle("Mutants", sites.len());
    Ok(Mutants { trials: labeller.label(&sites, || progress.iter().for_each(Progress::step))?, population })
}

/// Goes round the changes until enough faults are detected, so that large changes do not take them all.
pub fn faults(labeller: &Labeller, changes: &[Change], mutants: &Mutants, options: &Options) -> Result<Seeded> {
    let (sites, wanted) = (&labeller.graph.sites, options.python.faults());
    // A mutant is evidence, and one in the same statement would be a near copy of the fault.
    let mutated: HashSet<_> = mutants.trials.iter().map(|trial| sites[trial.site].node).collect();
    let open = sites
        .iter()
        .positions(|site| !mutated.contains(&site.node) && !labeller.reaching(site).is_empty())
        .collect_vec();
    let rng = &mut seed::stream(options.seed, &["faults"]);
    let mut queues = Vec::new();
    for (number, change) in changes.iter().enumerate() {
        let mut own = open.iter().copied().filter(|&site| change.holds(&sites[site])).collect_vec();
        own.shuffle(rng);
        // The operators take turns too, since most sites are calls.
        let mut by_operator =
            own.into_iter().into_group_map_by(|&site| &sites[site].operator).into_values().sorted().collect_vec();
        by_operator.shuffle(rng);
        queues.push(in_turn(by_operator).into_iter().map(|site| (number, site)).collect_vec());
    }
    let mut seeded = Seeded { changes: queues.iter().positions(|own| !own.is_empty()).collect(), trials: Vec::new() };
    queues.shuffle(rng);
    let (candidates, mut found) = (in_turn(queues), 0);
    let progress = Progress::unless_idle("Faults in changes", wanted.min(candidates.len()));
    for batch in candidates.chunks(8 * workers::cores()) {
        let trials = labeller.label(&batch.iter().map(|own| own.1).collect_vec(), || ())?;
        let trials = labeller.confirm(&trials)?;
        for (candidate, trial) in batch.iter().zip(trials) {
            found += usize::from(trial.failing().is_some());
            seeded.trials.push((candidate.0, trial));
            progress.iter().for_each(|own| own.reach(found));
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
fn in_turn<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let placed = lists.into_iter().flat_map(|list| list.into_iter().enumerate());
    placed.sorted_by_key(|own| own.0).map(|own| own.1).collect()
}
