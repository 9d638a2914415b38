//! Joins blocks, methods and tests by weighted links.

use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex as Vertex};

use super::Layout;
use crate::episode::Evidence;
use crate::subject::{EdgeKind, NodeKind};

/// A test keeps its links to this many methods, those with the fewest tests. The rest say little
/// about it, and would make up most of the graph.
const MOST_LINKS_OF_A_TEST: usize = 32;

/// Of a test's three kinds of link to a method, a later one replaces an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkKind {
    Flow,
    Control,
    Data,
    Call,
    Contains,
    Enters,
    Names,
    Kills,
}

impl LinkKind {
    pub const COUNT: usize = Self::Kills as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub kind: LinkKind,
    /// Times taken for flow, variables for data, calls for a call, mutants for kills.
    pub count: f64,
}

pub fn dependence_graph(evidence: &Evidence, layout: &Layout) -> DiGraph<(), Link> {
    let mut graph = DiGraph::with_capacity(layout.count(), evidence.program.edges.len());
    for _ in 0..layout.count() {
        graph.add_node(());
    }
    for (from, to, link) in code_links(evidence, layout).chain(test_links(evidence, layout)) {
        graph.add_edge(Vertex::new(from), Vertex::new(to), link);
    }
    graph
}

fn code_links(evidence: &Evidence, layout: &Layout) -> impl Iterator<Item = (usize, usize, Link)> {
    let (program, coverage) = (&evidence.program, evidence.coverage.as_deref());
    let mut counts = Vec::with_capacity(program.edges.len() + program.nodes.len());
    for (index, edge) in program.edges.iter().enumerate() {
        let taken = coverage.map_or(0.0, |coverage| coverage.edge_counts[index]);
        let decides = matches!(program.nodes[edge.from as usize].kind, NodeKind::Branch | NodeKind::Switch);
        let (kind, count) = match edge.kind {
            // Traces count only the edges that leave a decision.
            EdgeKind::Flow if !decides => (LinkKind::Flow, coverage.map_or(0.0, |c| c.node_counts[edge.from as usize])),
            EdgeKind::Flow | EdgeKind::Catch => (LinkKind::Flow, taken),
            EdgeKind::Control => (LinkKind::Control, 0.0),
            EdgeKind::Data => (LinkKind::Data, edge.variables.into()),
            EdgeKind::Call => (LinkKind::Call, taken),
        };
        counts.push(((layout.vertex(edge.from) as u32, layout.vertex(edge.to) as u32, kind), count));
    }
    for (index, node) in (0..).zip(&program.nodes) {
        counts
            .push(((layout.method(node.method as usize) as u32, layout.vertex(index) as u32, LinkKind::Contains), 0.0));
    }
    counts.retain(|((from, to, _), _)| from != to);
    counts.sort_by_key(|link| link.0);
    let merged = counts.into_iter().coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
    merged.map(|((from, to, kind), count)| (from as usize, to as usize, Link { kind, count }))
}

fn test_links(evidence: &Evidence, layout: &Layout) -> impl Iterator<Item = (usize, usize, Link)> {
    let entering = |method: usize| evidence.coverage.as_ref().map_or(&[][..], |coverage| &coverage.entered_by[method]);
    // Each test of a method, once. Most methods have only tests that enter them, and these need no list.
    let linked = |method: usize| {
        let killing = evidence.mutants_in(method).iter().flat_map(|mutant| mutant.killers.iter().flatten());
        let mut reasons = evidence.named_by[method].iter().map(|&test| (test, LinkKind::Names)).collect_vec();
        reasons.extend(killing.map(|&test| (test, LinkKind::Kills)));
        if !reasons.is_empty() {
            reasons.extend(entering(method).iter().map(|&test| (test, LinkKind::Enters)));
        }
        // The stable sort makes use of runs.
        reasons.sort();
        let link = |of_test: &[(u32, LinkKind)]| {
            let kills = of_test.iter().filter(|reason| reason.1 == LinkKind::Kills).count();
            of_test.last().map(|&(test, kind)| (test, Link { kind, count: kills as f64 }))
        };
        let links = reasons.chunk_by(|a, b| a.0 == b.0).filter_map(link).collect_vec();
        (if links.is_empty() { entering(method) } else { &[] }, links)
    };
    let rarest_first = (0..layout.methods.len())
        .map(|method| (method, linked(method)))
        .sorted_by_key(|(_, (only, links))| only.len() + links.len());
    let mut by_test: Vec<Vec<(usize, Link)>> = vec![Vec::new(); evidence.tests];
    for (method, (only_entering, links)) in rarest_first {
        for (test, link) in
            only_entering.iter().map(|&test| (test, Link { kind: LinkKind::Enters, count: 0.0 })).chain(links)
        {
            let own = &mut by_test[test as usize];
            if own.len() < MOST_LINKS_OF_A_TEST {
                own.push((layout.method(method), link));
            }
        }
    }
    by_test
        .into_iter()
        .enumerate()
        .flat_map(|(test, links)| links.into_iter().map(move |(method, link)| (test, method, link)))
}
