//! One test's trace, with what can be derived from it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::statements::{Adjacency, StatementGraph};
use crate::graph::features::ProjectIndex;
use crate::subject::{NodeIndex, NodeKind, TestIndex, Trace};

pub struct TestExecution<'a> {
    trace: Option<&'a Trace>,
    /// By method that the test enters.
    pub entries: HashMap<usize, MethodEntry>,
    /// The methods in which it runs a `throw`.
    pub throwing: HashSet<usize>,
    pub words: HashSet<&'a str>,
}

#[derive(Clone, Copy, Default)]
pub struct MethodEntry {
    /// How many other methods the test entered first.
    pub order: usize,
    /// The fewest calls within the program that led there.
    pub depth: Option<u8>,
}

impl<'a> TestExecution<'a> {
    pub fn new(index: &ProjectIndex<'a>, graph: &StatementGraph, test: TestIndex) -> Self {
        let (program, coverage) = (&index.evidence.program, &index.evidence.coverage);
        let trace = coverage.as_ref().map(|coverage| &coverage.traces[test as usize]);
        let method = |node: NodeIndex| program.method_of(node) as usize;
        let nodes = trace.iter().flat_map(|trace| &trace.nodes).map(|&(node, _)| node);
        let entered = trace.map_or(&[][..], |trace| &trace.method_order);
        let entries = (0..).zip(entered).map(|(order, &entry)| (method(entry), MethodEntry { order, depth: None }));
        let mut execution = Self {
            trace,
            entries: entries.collect(),
            throwing: nodes.filter(|&node| program.nodes[node as usize].kind == NodeKind::Throw).map(method).collect(),
            words: index.evidence.tokens[test as usize].split(' ').collect(),
        };
        let mut frontier =
            entered.iter().copied().filter(|&entry| execution.outside_calls(graph, entry) > 0).collect_vec();
        for depth in 0..u8::MAX {
            frontier.retain(|&node| {
                let unvisited = execution.entries.get_mut(&method(node)).filter(|entry| entry.depth.is_none());
                unvisited.map(|entry| entry.depth = Some(depth)).is_some()
            });
            let nodes = frontier.iter().flat_map(|&entry| &index.nodes_of[method(entry)]);
            frontier = nodes.flat_map(|&node| execution.taken(&graph.callees, node)).collect();
        }
        execution
    }

    pub fn node_count(&self, node: NodeIndex) -> u32 {
        self.trace.map_or(0, |trace| count_in(&trace.nodes, node))
    }

    pub fn edge_count(&self, edge: u32) -> u32 {
        self.trace.map_or(0, |trace| count_in(&trace.edges, edge))
    }

    /// The node's neighbours along the edges that the test took.
    pub fn taken<'e>(&'e self, edges: &'e Adjacency, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + 'e {
        edges[node as usize].iter().filter(|end| self.edge_count(end.edge) > 0).map(|end| end.node)
    }

    /// The calls of a method that came from no statement of the program. Most come from the test's own code.
    pub fn outside_calls(&self, graph: &StatementGraph, entry: NodeIndex) -> u32 {
        let inside = graph.callers[entry as usize].iter().map(|end| self.edge_count(end.edge));
        inside.fold(self.node_count(entry), u32::saturating_sub)
    }
}

fn count_in(counts: &[(u32, u32)], wanted: u32) -> u32 {
    let found = counts.binary_search_by_key(&wanted, |&(key, _)| key).map(|at| counts[at]);
    found.map_or(0, |(_, count)| count)
}
