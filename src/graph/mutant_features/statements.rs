//! The statement graph, and the features of its nodes.

use itertools::Itertools;

use crate::episode::Evidence;
use crate::graph::feature_row::{concatenated, log_count, log_scaled, named_features, one_hot, ratio};
use crate::graph::features::ProjectIndex;
use crate::subject::{EdgeKind, Method, NodeIndex, NodeKind};

const OWN_FEATURES: usize = NodeKind::COUNT + 10;
/// The kinds of neighbour whose mean features follow a node's own.
const NEIGHBOUR_KINDS: usize = 5;
pub const STATEMENT_FEATURES: usize = OWN_FEATURES * (1 + NEIGHBOUR_KINDS);

/// The node at the other end of an edge, and the edge's position in the program.
#[derive(Clone, Copy)]
pub struct EdgeEnd {
    pub node: NodeIndex,
    pub edge: u32,
}

/// By node.
pub type Adjacency = Vec<Vec<EdgeEnd>>;

pub struct StatementGraph {
    pub next: Adjacency,
    pub previous: Adjacency,
    pub controlled: Adjacency,
    pub users: Adjacency,
    pub callees: Adjacency,
    pub callers: Adjacency,
}

impl StatementGraph {
    pub fn new(evidence: &Evidence) -> Self {
        let adjacency = |kind: EdgeKind, forwards: bool| {
            let mut ends: Adjacency = vec![Vec::new(); evidence.program.nodes.len()];
            for (position, edge) in (0..).zip(&evidence.program.edges).filter(|(_, edge)| edge.kind == kind) {
                let (start, node) = if forwards { (edge.from, edge.to) } else { (edge.to, edge.from) };
                ends[start as usize].push(EdgeEnd { node, edge: position });
            }
            ends
        };
        Self {
            next: adjacency(EdgeKind::Flow, true),
            previous: adjacency(EdgeKind::Flow, false),
            controlled: adjacency(EdgeKind::Control, true),
            users: adjacency(EdgeKind::Data, true),
            callees: adjacency(EdgeKind::Call, true),
            callers: adjacency(EdgeKind::Call, false),
        }
    }
}

pub fn signature_features(method: &Method) -> [f32; 4] {
    named_features![
        is_constructor = f32::from(["<init>", "__init__"].contains(&method.name())),
        returns_void = f32::from(method.signature.ends_with(")V")),
        returns_boolean = f32::from(method.signature.ends_with(")Z")),
        returns_object = f32::from(method.signature.ends_with(';')),
    ]
}

pub fn rows(index: &ProjectIndex, graph: &StatementGraph) -> Vec<[f32; STATEMENT_FEATURES]> {
    let program = &index.evidence.program;
    let own_features = |at: usize| -> [f32; OWN_FEATURES] {
        let (node, tests) = (program.nodes[at], index.evidence.tests_covering(at as NodeIndex).len());
        concatenated(&[
            &one_hot::<{ NodeKind::COUNT }>(node.kind as usize),
            &signature_features(&program.methods[node.method as usize]),
            &named_features![
                covering_tests = log_count(tests) / 2.0,
                share_of_method_tests = ratio(tests as f32, index.reach.measured[node.method as usize].len() as f32),
                controlled_nodes = log_scaled(index.dependences[at].controlled),
                data_users = log_scaled(index.dependences[at].users),
                data_sources = log_scaled(index.dependences[at].sources),
                callees = log_count(graph.callees[at].len()),
            ],
        ])
    };
    let own_rows = (0..program.nodes.len()).map(own_features).collect_vec();
    let mean = |ends: &[EdgeEnd]| -> [f32; OWN_FEATURES] {
        let sum = |column: usize| ends.iter().map(|end| own_rows[end.node as usize][column]).sum();
        std::array::from_fn(|column| ratio(sum(column), ends.len() as f32))
    };
    let neighbours: [_; NEIGHBOUR_KINDS] =
        [&graph.next, &graph.previous, &graph.controlled, &graph.users, &graph.callers];
    let row = |at: usize| concatenated(&[&own_rows[at], neighbours.map(|ends| mean(&ends[at])).as_flattened()]);
    (0..program.nodes.len()).map(row).collect()
}
