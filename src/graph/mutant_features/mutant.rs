//! The features of a mutant.

use itertools::Itertools;

use super::statements::{StatementGraph, signature_features};
use crate::episode::Evidence;
use crate::formats::tokens;
use crate::graph::feature_row::{concatenated, log_count, log_scaled, mentions, named_features, one_hot, ratio};
use crate::graph::features::ProjectIndex;
use crate::subject::{Mutant, NodeIndex, NodeKind, TestIndex, sets};

/// The first features of a row are those that are usual in predictive mutation testing.
pub const BASIC_MUTANT_FEATURES: usize = OPERATORS.len() + 1 + NodeKind::COUNT + 4 + 9;
pub const MUTANT_FEATURES: usize = BASIC_MUTANT_FEATURES + NAME_WORDS.len() + CODE_WORDS.len() + 6;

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
/// A feature for each group: whether the method's name has one of its words.
const NAME_WORDS: [&str; 6] = [
    "get is has",
    "set add put append with",
    "hash",
    "string str repr",
    "equals eq compare",
    "check validate valid verify require ensure",
];
/// The same for the mutated line.
const CODE_WORDS: [&str; 9] = [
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
pub struct LocatedMutant<'a> {
    pub mutant: &'a Mutant,
    pub node: NodeIndex,
    pub method: usize,
    pub method_name_words: String,
    /// The tests whose state it would infect, as observed on the unchanged program.
    pub infecting: Option<&'a [TestIndex]>,
    /// A position in `OPERATORS`, or one past the end for any other.
    operator: usize,
}

impl<'a> LocatedMutant<'a> {
    pub fn new(evidence: &Evidence, mutant: &'a Mutant, infecting: Option<&'a [TestIndex]>) -> Self {
        let operator_name = mutant.operator.to_lowercase();
        let operator =
            OPERATORS.iter().find_position(|(words, _)| words.iter().any(|word| operator_name.contains(word)));
        let expected_kind =
            operator.map(|(_, &(_, kind))| kind).filter(|kind| [NodeKind::Branch, NodeKind::Return].contains(kind));
        let mismatch = |&node: &NodeIndex| {
            let is_other_kind = expected_kind.is_some_and(|kind| kind != evidence.program.nodes[node as usize].kind);
            let tests = evidence.tests_covering(node);
            let differing_tests = tests.len() + mutant.covering.len() - 2 * sets::shared(tests, &mutant.covering);
            (is_other_kind, differing_tests)
        };
        let node = mutant.nodes.iter().copied().min_by_key(mismatch).unwrap_or_default();
        let method = evidence.program.method_of(node) as usize;
        let method_name_words = tokens::words(evidence.program.methods[method].name());
        let operator = operator.map_or(OPERATORS.len(), |(position, _)| position);
        Self { mutant, node, method, method_name_words, infecting, operator }
    }

    pub fn row(&self, index: &ProjectIndex, graph: &StatementGraph) -> [f32; MUTANT_FEATURES] {
        let (evidence, reach, node) = (index.evidence, &index.reach, self.node as usize);
        let (program, nodes, covering) = (&evidence.program, &index.nodes_of[self.method], &self.mutant.covering);
        let (kind_of, tests) = (|node: NodeIndex| program.nodes[node as usize].kind, covering.len() as f32);
        let executions = evidence.coverage.as_ref().map_or(0.0, |coverage| coverage.node_counts[node]);
        let controls = |kind| graph.controlled[node].iter().any(|end| kind_of(end.node) == kind);
        let infecting_share = self.infecting.map(|infecting| ratio(sets::shared(infecting, covering) as f32, tests));
        concatenated(&[
            &one_hot::<{ OPERATORS.len() + 1 }>(self.operator),
            &one_hot::<{ NodeKind::COUNT }>(kind_of(self.node) as usize),
            &signature_features(&program.methods[self.method]),
            &named_features![
                covering_tests = log_count(covering.len()) / 2.0,
                test_classes = log_count(index.classes.count_by_test_class(covering).len()),
                executions_per_test = log_scaled(ratio(executions as f32, tests)),
                method_nodes = log_count(nodes.len()),
                method_branches = log_count(nodes.iter().filter(|&&node| kind_of(node) == NodeKind::Branch).count()),
                line_nodes = log_count(self.mutant.nodes.len()),
                share_of_suite = ratio(tests, evidence.tests as f32).sqrt(),
                callers = log_count(reach.callers[self.method].len()),
                callees = log_count(reach.callees[self.method].len()),
            ],
            &mentions(&self.method_name_words, NAME_WORDS),
            &mentions(&self.mutant.tokens, CODE_WORDS),
            &named_features![
                controls_throw = f32::from(controls(NodeKind::Throw)),
                controls_return = f32::from(controls(NodeKind::Return)),
                is_loop_head = f32::from(graph.previous[node].iter().any(|end| end.node >= self.node)),
                position_in_method =
                    ratio(nodes.partition_point(|&other| other < self.node) as f32, nodes.len() as f32),
                share_of_method_tests = ratio(tests, reach.measured[self.method].len() as f32).min(1.0),
                uninfected_share = infecting_share.map_or(0.0, |share| 1.0 - share),
            ],
        ])
    }
}
