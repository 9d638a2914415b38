//! The features of a mutant.

use super::super::{Survey, counted, share, tamed};
use super::statements::{Links, manners, one_hot};
use super::{filled, mentions};
use crate::formats::tokens;
use crate::subject::sets;
use crate::subject::{Mutant, NodeIndex, NodeKind, TestIndex};

/// The first features are those that are usual in predictive mutation testing.
pub const PLAIN_MUTANT: usize = OPERATORS.len() + 1 + NodeKind::COUNT + 4 + 9;
pub const MUTANT: usize = PLAIN_MUTANT + NAMES.len() + CODE.len() + 6;

/// Words in the names that tools give to each kind of operator, and the kind of statement that it changes.
const OPERATORS: [(&[&str], NodeKind); 11] = [
    (&["boundary"], NodeKind::Branch),
    (&["negate", "condition", "ror", "cor", "equality"], NodeKind::Branch),
    (&["increment", "update"], NodeKind::Assignment),
    (&["math", "swap", "aor", "arithmetic", "invert"], NodeKind::Assignment),
    (&["void", "std", "block"], NodeKind::Call),
    (&["drop"], NodeKind::Call),
    (&["null"], NodeKind::Return),
    (&["empty", "primitive"], NodeKind::Return),
    (&["true"], NodeKind::Return),
    (&["false"], NodeKind::Return),
    (&["number", "lvr", "literal"], NodeKind::Other),
];
const NAMES: [&str; 6] = [
    "get is has",
    "set add put append with",
    "hash",
    "string str repr",
    "equals eq compare",
    "check validate valid verify require ensure",
];
const CODE: [&str; 9] = [
    "null none",
    "throw raise exception error",
    "log logger debug trace warn warning",
    "check validate require assert ensure",
    "close flush reset clear",
    "for while",
    "length size len empty",
    "append add put write set",
    "this self",
];

/// A mutant with the node of its line that it most likely changes.
pub struct Place<'a> {
    pub mutant: &'a Mutant,
    pub node: NodeIndex,
    pub method: usize,
    /// The words of its method's name.
    pub name: String,
    /// As seen on the unchanged program.
    pub infecting: Option<&'a [TestIndex]>,
    operator: usize,
}

impl<'a> Place<'a> {
    pub fn new(survey: &Survey, mutant: &'a Mutant, infecting: Option<&'a [TestIndex]>) -> Self {
        let (evidence, named) = (survey.evidence, mutant.operator.to_lowercase());
        let operator = OPERATORS.iter().position(|own| own.0.iter().any(|word| named.contains(word)));
        let misfit = |node: &NodeIndex| {
            let tests = evidence.tests_covering(*node);
            let kind =
                operator.map(|at| OPERATORS[at].1).filter(|kind| [NodeKind::Branch, NodeKind::Return].contains(kind));
            let apart = tests.len() + mutant.covering.len() - 2 * sets::shared(tests, &mutant.covering);
            (kind.is_some_and(|kind| kind != evidence.program.nodes[*node as usize].kind), apart)
        };
        let node = mutant.nodes.iter().copied().min_by_key(misfit).unwrap_or_default();
        let method = evidence.program.method_of(node) as usize;
        let name = tokens::words(evidence.program.methods[method].name());
        Self { mutant, node, method, name, infecting, operator: operator.unwrap_or(OPERATORS.len()) }
    }

    pub fn row(&self, survey: &Survey, links: &Links) -> [f32; MUTANT] {
        let (evidence, node) = (survey.evidence, self.node as usize);
        let (program, nodes, tests) = (&evidence.program, &survey.nodes_of[self.method], self.mutant.covering.len());
        let branches = nodes.iter().filter(|&&own| program.nodes[own as usize].kind == NodeKind::Branch).count();
        let runs = evidence.coverage.as_ref().map_or(0.0, |coverage| coverage.node_counts[node]);
        let classes = survey.affinity.class_counts(&self.mutant.covering).len();
        let controls = |kind| links.controlled[node].iter().any(|end| program.nodes[end.0 as usize].kind == kind);
        let loops = links.previous[node].iter().any(|end| end.0 >= self.node);
        filled(&[
            &one_hot::<{ OPERATORS.len() + 1 }>(self.operator),
            &one_hot::<{ NodeKind::COUNT }>(program.nodes[node].kind as usize),
            &manners(&program.methods[self.method]),
            &[counted(tests) / 2.0, counted(classes), tamed(share(runs as f32, tests as f32)), counted(nodes.len())],
            &[counted(branches), counted(self.mutant.nodes.len()), share(tests as f32, evidence.tests as f32).sqrt()],
            &[counted(survey.reach.callers[self.method].len()), counted(survey.reach.callees[self.method].len())],
            &mentions(&self.name, NAMES),
            &mentions(&self.mutant.tokens, CODE),
            &[controls(NodeKind::Throw), controls(NodeKind::Return), loops].map(f32::from),
            &[
                share(nodes.partition_point(|&own| own < self.node) as f32, nodes.len() as f32),
                share(tests as f32, survey.reach.measured[self.method].len() as f32).min(1.0),
                self.infecting
                    .map_or(0.0, |own| 1.0 - share(sets::shared(own, &self.mutant.covering) as f32, tests as f32)),
            ],
        ])
    }
}
