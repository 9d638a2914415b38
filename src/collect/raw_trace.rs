//! Turns what a run recorded into traces over the program's edges.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::subject::{Edge, EdgeKind, NodeIndex, NodeKind, Program, Trace};

#[derive(Serialize, Deserialize)]
pub struct RawTrace {
    pub nodes: Vec<(NodeIndex, u32)>,
    /// Branches and calls: from, to and how often.
    #[serde(rename = "transfers")]
    pub edges: Vec<(NodeIndex, NodeIndex, u32)>,
    pub method_order: Vec<NodeIndex>,
}

/// Calls that only a run reveals, such as those through reflection, are added to the program's edges.
pub fn into_traces(program: &mut Program, traces: &[&RawTrace]) -> Vec<Trace> {
    let calls = traces.iter().flat_map(|trace| &trace.edges).map(|&(from, to, _)| (from, to));
    let calls = calls.filter(|&(_, to)| program.nodes[to as usize].kind == NodeKind::Method).unique();
    program.edges.extend(calls.map(|(from, to)| Edge { kind: EdgeKind::Call, from, to, variables: 0 }));
    program.edges.sort();
    program.edges.dedup();
    let positions: HashMap<_, u32> = (0..)
        .zip(&program.edges)
        .filter(|(_, edge)| matches!(edge.kind, EdgeKind::Flow | EdgeKind::Call))
        .map(|(position, edge)| ((edge.from, edge.to), position))
        .collect();
    traces
        .iter()
        .map(|trace| Trace {
            nodes: trace.nodes.clone(),
            // Racing threads can pair a decision with another thread's statement.
            edges: trace
                .edges
                .iter()
                .filter_map(|&(from, to, count)| Some((*positions.get(&(from, to))?, count)))
                .sorted()
                .collect(),
            method_order: trace.method_order.clone(),
        })
        .collect()
}
