//! The statement graph, and the features of its nodes.

use itertools::Itertools;

use super::super::{Survey, counted, share, tamed};
use super::filled;
use crate::episode::Evidence;
use crate::subject::{EdgeKind, Method, NodeIndex, NodeKind};

const OWN: usize = NodeKind::COUNT + 10;
const HEARD: usize = 5;
pub const STATEMENT: usize = OWN * (1 + HEARD);

/// By node: the other ends of its edges, each with the edge's position.
pub type Ends = Vec<Vec<(NodeIndex, u32)>>;

pub struct Links {
    pub next: Ends,
    pub previous: Ends,
    pub controlled: Ends,
    pub users: Ends,
    pub callees: Ends,
    pub callers: Ends,
}

impl Links {
    pub fn new(evidence: &Evidence) -> Self {
        let ends = |kind: EdgeKind, forwards: bool| {
            let mut ends: Ends = vec![Vec::new(); evidence.program.nodes.len()];
            for (at, edge) in (0..).zip(&evidence.program.edges).filter(|own| own.1.kind == kind) {
                let (own, other) = if forwards { (edge.from, edge.to) } else { (edge.to, edge.from) };
                ends[own as usize].push((other, at));
            }
            ends
        };
        Self {
            next: ends(EdgeKind::Flow, true),
            previous: ends(EdgeKind::Flow, false),
            controlled: ends(EdgeKind::Control, true),
            users: ends(EdgeKind::Data, true),
            callees: ends(EdgeKind::Call, true),
            callers: ends(EdgeKind::Call, false),
        }
    }
}

/// Whether it builds an object, returns nothing, returns a truth value, or returns an object.
pub fn manners(method: &Method) -> [f32; 4] {
    let returns = |ending: &str| method.signature.ends_with(ending);
    [["<init>", "__init__"].contains(&method.name()), returns(")V"), returns(")Z"), returns(";")].map(f32::from)
}

pub fn one_hot<const WIDTH: usize>(at: usize) -> [f32; WIDTH] {
    std::array::from_fn(|own| (own == at).into())
}

pub fn rows(survey: &Survey, links: &Links) -> Vec<[f32; STATEMENT]> {
    let program = &survey.evidence.program;
    let own = |at: usize| -> [f32; OWN] {
        let (node, tests) = (program.nodes[at], survey.evidence.tests_covering(at as NodeIndex).len());
        let [controls, feeds, uses] = survey.dependences[at].map(tamed);
        let entering = survey.reach.measured[node.method as usize].len();
        filled(&[
            &one_hot::<{ NodeKind::COUNT }>(node.kind as usize),
            &manners(&program.methods[node.method as usize]),
            &[counted(tests) / 2.0, share(tests as f32, entering as f32), controls, feeds, uses],
            &[counted(links.callees[at].len())],
        ])
    };
    let own = (0..program.nodes.len()).map(own).collect_vec();
    let mean = |ends: &[(NodeIndex, u32)]| -> [f32; OWN] {
        std::array::from_fn(|at| share(ends.iter().map(|end| own[end.0 as usize][at]).sum(), ends.len() as f32))
    };
    let row = |at: usize| {
        let heard: [_; HEARD] =
            [&links.next, &links.previous, &links.controlled, &links.users, &links.callers].map(|ends| mean(&ends[at]));
        filled(&[&own[at], heard.as_flattened()])
    };
    (0..program.nodes.len()).map(row).collect()
}
