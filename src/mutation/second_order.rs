//! Strongly subsuming second-order mutants (SS2OMs): pairs that are killed, but only by tests that kill both parts.

use std::collections::HashSet;

use itertools::Itertools;
use petgraph::algo::maximum_matching;
use petgraph::graph::UnGraph;
use serde::{Deserialize, Serialize};

use super::subsumption::SubsumptionGraph;
use crate::subject::sets;
use crate::subject::{Mutant, SecondOrderMutant, Subject};

/// Where an SS2OM's parts lie in the subsumption graph.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    SameMinimal,
    DifferentMinimal,
    MinimalAndSubsumed,
    SameSubsumed,
    DifferentSubsumed,
}

/// The name of each [`Class`], in order.
pub const CLASSES: [&str; 5] =
    ["Same minimal", "Different minimal", "Minimal and subsumed", "Same subsumed", "Different subsumed"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SecondOrderFindings {
    /// Of a sample: the pairs that could be SS2OMs, those that were run, and those of them drawn at random.
    pub candidates: usize,
    pub run: usize,
    pub drawn: usize,
    pub found: usize,
    /// Among the pairs that were drawn at random or published, by class; empty where the parts' killers are unknown.
    pub classes: Vec<usize>,
    /// Mutants saved when disjoint SS2OMs replace their parts: as many as can be, and as they are listed.
    pub saved: usize,
    pub saved_greedily: usize,
    /// SS2OMs that subsume several minimal nodes, and so reduce even a minimal set.
    pub beyond_minimal: usize,
    /// SS2OMs with their parts in different minimal nodes, whether drawn or guided.
    pub across_minimal: usize,
}

/// A part whose killers are unknown, as in some published datasets, is assumed to agree.
pub fn is_strongly_subsuming(pair: &SecondOrderMutant, mutants: &[Mutant]) -> bool {
    let parts = pair.parts.iter().filter_map(|&part| mutants[part as usize].killers.as_ref());
    pair.killers.as_ref().is_some_and(|own| !own.is_empty() && parts.into_iter().all(|part| sets::is_subset(own, part)))
}

/// A largest set of the pairs in which no two share a part.
pub fn disjoint<'a>(pairs: &[&'a SecondOrderMutant]) -> Vec<&'a SecondOrderMutant> {
    let graph = UnGraph::<(), ()>::from_edges(pairs.iter().map(|pair| (pair.parts[0], pair.parts[1])));
    let matching = maximum_matching(&graph);
    let is_matched = |pair: &&SecondOrderMutant| matching.contains_edge(pair.parts[0].into(), pair.parts[1].into());
    pairs.iter().copied().filter(is_matched).unique_by(|pair| pair.parts).collect()
}

impl SecondOrderFindings {
    /// `None` for a subject with no pairs.
    pub fn of(subject: &Subject, graph: &SubsumptionGraph) -> Option<Self> {
        let mutants = subject.mutants.as_deref().filter(|_| !subject.pairs.is_empty())?;
        let found = subject.pairs.iter().filter(|pair| is_strongly_subsuming(pair, mutants)).collect_vec();
        let (node_of, mut used) = (graph.node_of_each_mutant(), HashSet::new());
        let class = |pair: &&&SecondOrderMutant| {
            let (a, b) = (node_of[pair.parts[0] as usize]?, node_of[pair.parts[1] as usize]?);
            Some(match (graph.nodes[a].is_minimal, graph.nodes[b].is_minimal) {
                (true, true) if a == b => Class::SameMinimal,
                (true, true) => Class::DifferentMinimal,
                (false, false) if a == b => Class::SameSubsumed,
                (false, false) => Class::DifferentSubsumed,
                _ => Class::MinimalAndSubsumed,
            })
        };
        let classes = found
            .iter()
            .filter(|pair| !pair.is_guided)
            .filter_map(|pair| class(&pair))
            .counts_by(|class| class as usize);
        let is_free = |pair: &&&SecondOrderMutant| {
            let is_free = pair.parts.iter().all(|part| !used.contains(part));
            used.extend(pair.parts.into_iter().filter(|_| is_free));
            is_free
        };
        let subsumes_several = |pair: &&&SecondOrderMutant| {
            let own = pair.killers.as_deref().unwrap_or_default();
            graph.minimal().filter(|node| sets::is_subset(own, node.killers)).nth(1).is_some()
        };
        let tally = subject.manifest.tallies.get("pairs");
        Some(Self {
            candidates: tally.map_or(0, |counts| counts.values().sum()),
            run: tally.map_or(0, |_| subject.pairs.len()),
            drawn: tally.map_or(0, |_| subject.pairs.iter().filter(|pair| !pair.is_guided).count()),
            found: found.len(),
            classes: (0..CLASSES.len())
                .filter(|_| graph.killed() > 0)
                .map(|at| classes.get(&at).copied().unwrap_or(0))
                .collect(),
            saved: disjoint(&found).len(),
            saved_greedily: found.iter().filter(is_free).count(),
            across_minimal: found.iter().filter(|pair| class(pair) == Some(Class::DifferentMinimal)).count(),
            beyond_minimal: found.iter().filter(subsumes_several).count(),
        })
    }

    /// Not every candidate was run, so there may be more.
    pub fn is_sampled(&self) -> bool {
        self.run < self.candidates
    }
}
