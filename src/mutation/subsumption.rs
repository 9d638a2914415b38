//! The dynamic subsumption graph. A mutant subsumes another if every test that kills it kills the other too.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::subject::sets;
use crate::subject::{Mutant, Subject, TestIndex};

/// How many of a node's rarest killers the index holds, so that most nodes are ruled out without reading the others.
const PROBED: usize = 4;

/// Mutants with the same killers.
pub struct SubsumptionNode<'a> {
    pub killers: &'a [TestIndex],
    pub mutants: Vec<usize>,
    /// No other node subsumes it.
    pub is_minimal: bool,
}

#[derive(Clone)]
struct IndexEntry {
    node: u32,
    next_rarest_killers: [TestIndex; PROBED],
}

pub struct SubsumptionGraph<'a> {
    /// From the fewest killers to the most.
    pub nodes: Vec<SubsumptionNode<'a>>,
    pub unkilled: Vec<usize>,
    /// Those whose killers are not all known.
    pub unknown: Vec<usize>,
    /// For each test, the nodes whose rarest killer it is, ascending.
    index: Vec<Vec<IndexEntry>>,
}

impl<'a> SubsumptionGraph<'a> {
    pub fn of(subject: &'a Subject) -> Self {
        let mutants = subject.mutants.as_deref().unwrap_or_default();
        Self::new(subject.tests.len(), mutants, subject.manifest.first_killer_only)
    }

    pub fn new(tests: usize, mutants: impl IntoIterator<Item = &'a Mutant>, first_killer_only: bool) -> Self {
        let mut graph = Self { nodes: Vec::new(), unkilled: Vec::new(), unknown: Vec::new(), index: Vec::new() };
        let mut alike: IndexMap<&[TestIndex], Vec<usize>> = IndexMap::new();
        for (at, mutant) in mutants.into_iter().enumerate() {
            match mutant.killers.as_deref() {
                Some([]) => graph.unkilled.push(at),
                Some(killers) if !first_killer_only => alike.entry(killers).or_default().push(at),
                _ => graph.unknown.push(at),
            }
        }
        let node = |(killers, mutants)| SubsumptionNode { killers, mutants, is_minimal: false };
        graph.nodes = alike.into_iter().map(node).sorted_by_key(|node| node.killers.len()).collect();
        graph.index = index(tests, &graph.nodes);
        for (at, is_minimal) in graph.for_each_node(|mut above| above.next().is_none()).into_iter().enumerate() {
            graph.nodes[at].is_minimal = is_minimal;
        }
        graph
    }

    pub fn minimal(&self) -> impl Iterator<Item = &SubsumptionNode<'a>> + Clone {
        self.nodes.iter().filter(|node| node.is_minimal)
    }

    /// One mutant of each minimal node. Tests that kill these kill all that the suite kills.
    pub fn minimal_set(&self) -> Vec<usize> {
        self.minimal().map(|node| node.mutants[0]).sorted().collect()
    }

    pub fn killed(&self) -> usize {
        self.nodes.iter().map(|node| node.mutants.len()).sum()
    }

    pub fn mutants(&self) -> usize {
        self.killed() + self.unkilled.len() + self.unknown.len()
    }

    /// For each mutant, its node, if it is killed.
    pub fn node_of_each_mutant(&self) -> Vec<Option<usize>> {
        let mut node_of = vec![None; self.mutants()];
        for (at, node) in self.nodes.iter().enumerate() {
            node.mutants.iter().for_each(|&mutant| node_of[mutant] = Some(at));
        }
        node_of
    }

    /// By node: those that subsume it with no other between.
    pub fn parents(&self) -> Vec<Vec<usize>> {
        self.for_each_node(|above| {
            let mut nearest: Vec<usize> = Vec::new();
            for node in above.sorted_by_key(|&node| Reverse(node)) {
                let killers = self.nodes[node].killers;
                if !nearest.iter().any(|&other| sets::is_subset(killers, self.nodes[other].killers)) {
                    nearest.push(node);
                }
            }
            nearest
        })
    }

    /// Calls `visit` once for each node, with the nodes that subsume it.
    fn for_each_node<T: Send>(&self, visit: impl Fn(Box<dyn Iterator<Item = usize> + '_>) -> T + Sync) -> Vec<T> {
        let each = |kills: &mut Vec<bool>, node: &SubsumptionNode| {
            node.killers.iter().for_each(|&test| kills[test as usize] = true);
            let smaller = self.nodes.partition_point(|other| other.killers.len() < node.killers.len()) as u32;
            let within = |tests: &[TestIndex]| tests.iter().all(|&test| kills[test as usize]);
            let listed =
                |test: &TestIndex| self.index[*test as usize].iter().take_while(move |entry| entry.node < smaller);
            let likely = node.killers.iter().flat_map(listed).filter(|entry| within(&entry.next_rarest_killers));
            let answer =
                visit(Box::new(likely.map(|entry| entry.node as usize).filter(|&at| within(self.nodes[at].killers))));
            node.killers.iter().for_each(|&test| kills[test as usize] = false);
            answer
        };
        self.nodes.par_iter().map_init(|| vec![false; self.index.len()], each).collect()
    }
}

fn index(tests: usize, nodes: &[SubsumptionNode]) -> Vec<Vec<IndexEntry>> {
    let mut kills = vec![0_u32; tests];
    nodes.iter().flat_map(|node| node.killers).for_each(|&test| kills[test as usize] += 1);
    let mut index = vec![Vec::new(); tests];
    for (at, node) in (0..).zip(nodes) {
        let rarest =
            node.killers.iter().copied().k_smallest_by_key(1 + PROBED, |&test| kills[test as usize]).collect_vec();
        let next_rarest_killers = std::array::from_fn(|next| rarest[(1 + next) % rarest.len()]);
        index[rarest[0] as usize].push(IndexEntry { node: at, next_rarest_killers });
    }
    index
}
