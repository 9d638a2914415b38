//! What the subsumption graph says of operators and of tests.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::subsumption::SubsumptionGraph;
use crate::subject::{Subject, TestIndex};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SubsumptionCounts {
    pub mutants: usize,
    pub killed: usize,
    pub unkilled: usize,
    pub unknown: usize,
    /// How many of the unkilled mutants are proved equivalent.
    pub equivalent: usize,
    pub nodes: usize,
    pub minimal_nodes: usize,
    /// The mutants in the minimal nodes.
    pub minimal_mutants: usize,
}

impl SubsumptionCounts {
    pub fn of(subject: &Subject, graph: &SubsumptionGraph) -> Self {
        let is_equivalent =
            |mutant: &&usize| subject.mutant_analyses.get(**mutant).is_some_and(|own| own.is_equivalent);
        Self {
            mutants: graph.mutants(),
            killed: graph.killed(),
            unkilled: graph.unkilled.len(),
            unknown: graph.unknown.len(),
            equivalent: graph.unkilled.iter().filter(is_equivalent).count(),
            nodes: graph.nodes.len(),
            minimal_nodes: graph.minimal().count(),
            minimal_mutants: graph.minimal().map(|node| node.mutants.len()).sum(),
        }
    }

    /// No test tells survivors apart, so each counts as a node of its own.
    pub fn subsuming_score(&self, nodes_killed: usize) -> Option<f64> {
        (self.killed > 0 || self.unknown == 0).then(|| share(nodes_killed, self.minimal_nodes + self.live())).flatten()
    }

    /// Of the mutants whose killers are known, less those proved equivalent.
    pub fn mutation_score(&self, killed: usize) -> Option<f64> {
        share(killed, self.killed + self.live())
    }

    /// The unkilled that are not proved equivalent.
    pub fn live(&self) -> usize {
        self.unkilled - self.equivalent
    }
}

pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

#[derive(Debug, Serialize)]
pub struct OperatorSummary<'a> {
    pub operator: &'a str,
    pub mutants: usize,
    pub killed: usize,
    pub minimal_mutants: usize,
    /// Minimal nodes that hold no other operator's mutant.
    pub own_nodes: usize,
    /// Every minimal node keeps a mutant when all the redundant operators go at once.
    pub redundant: bool,
}

pub fn operators<'a>(subject: &'a Subject, graph: &SubsumptionGraph) -> Vec<OperatorSummary<'a>> {
    let mutants = subject.mutants.as_deref().unwrap_or_default();
    let name = |mutant: &usize| mutants[*mutant].operator.as_str();
    let killed = graph.nodes.iter().flat_map(|node| &node.mutants).counts_by(name);
    let minimal = graph.minimal().flat_map(|node| &node.mutants).counts_by(name);
    let operators_by_node = graph.minimal().map(|node| node.mutants.iter().map(name).collect::<BTreeSet<_>>()).counts();
    let (all, mut dropped) = (mutants.iter().counts_by(|mutant| mutant.operator.as_str()), BTreeSet::new());
    // The largest goes first, since that saves most.
    let operator = |(operator, mutants): (&'a str, usize)| {
        let killed = killed.get(operator).copied().unwrap_or(0);
        let has_other = |own: &BTreeSet<&str>| own.iter().any(|other| *other != operator && !dropped.contains(other));
        let redundant = killed > 0 && operators_by_node.keys().all(has_other);
        dropped.extend(redundant.then_some(operator));
        OperatorSummary {
            operator,
            mutants,
            killed,
            minimal_mutants: minimal.get(operator).copied().unwrap_or(0),
            own_nodes: operators_by_node.get(&BTreeSet::from([operator])).copied().unwrap_or(0),
            redundant,
        }
    };
    let named = all.into_iter().filter(|(operator, _)| !operator.is_empty());
    named.sorted_by_key(|&(operator, count)| (Reverse(count), operator)).map(operator).collect()
}

/// Each test that is the only killer of some mutants, with those; the tests with most come first.
pub fn sole_killers<'a>(graph: &'a SubsumptionGraph) -> Vec<(TestIndex, &'a [usize])> {
    let sole = graph.nodes.iter().take_while(|node| node.killers.len() == 1);
    sole.map(|node| (node.killers[0], &node.mutants[..]))
        .sorted_by_key(|&(test, mutants)| (Reverse(mutants.len()), test))
        .collect()
}
