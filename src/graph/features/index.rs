//! Look-up tables over a project's evidence, from which the features are computed.

use std::collections::HashMap;

use itertools::Itertools;

use super::class_names::ClassNames;
use super::reach::Reach;
use crate::episode::Evidence;
use crate::subject::{EdgeKind, Method, NodeIndex, TestIndex};

pub struct ProjectIndex<'a> {
    pub evidence: &'a Evidence,
    pub reach: Reach<'a>,
    pub classes: ClassNames,
    /// By method.
    pub nodes_of: Vec<Vec<NodeIndex>>,
    /// By method: how many statements each of its nodes stands for.
    pub node_sizes: Vec<f32>,
    /// By node.
    pub dependences: Vec<DependenceCounts>,
    /// By method: the branches and calls that leave its nodes, and that some test takes.
    pub taken_edges: Vec<Vec<TakenEdge>>,
    /// By test and top-level class: its kills there, when each mutant is divided equally among its killers.
    pub class_kill_credit: HashMap<(TestIndex, usize), f32>,
    pub words: HashMap<&'a str, WordUse>,
}

#[derive(Clone, Copy, Default)]
pub struct DependenceCounts {
    /// The nodes that this one controls.
    pub controlled: f32,
    /// The nodes that use its values.
    pub users: f32,
    /// The nodes whose values it uses.
    pub sources: f32,
}

#[derive(Clone)]
pub struct TakenEdge {
    pub from: NodeIndex,
    pub tests: Vec<TestIndex>,
}

/// The tests that have a word, and its inverse document frequency among the tests.
pub struct WordUse {
    pub idf: f32,
    pub tests: Vec<TestIndex>,
}

impl<'a> ProjectIndex<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        let (program, classes) = (&evidence.program, ClassNames::new(evidence));
        let mut nodes_of = vec![Vec::new(); program.methods.len()];
        (0..).zip(&program.nodes).for_each(|(index, node)| nodes_of[node.method as usize].push(index));
        let class_nodes = classes.sum_by_class(|method| nodes_of[method].len() as f32);
        let node_size = |(method, &class): (&Method, &usize)| {
            method.class_statements.map_or(1.0, |size| size.max(1) as f32 / class_nodes[class].max(1.0))
        };
        Self {
            evidence,
            reach: Reach::new(evidence, &classes),
            node_sizes: program.methods.iter().zip(&classes.class_of_method).map(node_size).collect(),
            dependences: dependence_counts(evidence),
            taken_edges: taken_edges(evidence),
            class_kill_credit: class_kill_credit(evidence, &classes),
            words: word_uses(evidence),
            classes,
            nodes_of,
        }
    }

    /// In statements.
    pub fn method_size(&self, method: usize) -> f32 {
        self.nodes_of[method].len() as f32 * self.node_sizes[method]
    }

    /// Breaks ties between methods. Their numbers must not, because an import assigns them in the suite's order.
    pub fn method_hash(&self, method: usize) -> u64 {
        let method = &self.evidence.program.methods[method];
        let hash = |seed: u64, text: &String| twox_hash::XxHash64::oneshot(seed, text.as_bytes());
        [&method.file, &method.class, &method.signature].into_iter().fold(0, hash)
    }
}

fn dependence_counts(evidence: &Evidence) -> Vec<DependenceCounts> {
    let mut counts = vec![DependenceCounts::default(); evidence.program.nodes.len()];
    for edge in &evidence.program.edges {
        counts[edge.from as usize].controlled += f32::from(edge.kind == EdgeKind::Control);
        counts[edge.from as usize].users += f32::from(edge.kind == EdgeKind::Data);
        counts[edge.to as usize].sources += f32::from(edge.kind == EdgeKind::Data);
    }
    counts
}

fn taken_edges(evidence: &Evidence) -> Vec<Vec<TakenEdge>> {
    let program = &evidence.program;
    let mut tests_by_edge = vec![Vec::new(); program.edges.len()];
    for (test, trace) in (0..).zip(evidence.coverage.iter().flat_map(|coverage| &coverage.traces)) {
        trace.edges.iter().for_each(|&(edge, _)| tests_by_edge[edge as usize].push(test));
    }
    let mut by_method = vec![Vec::new(); program.methods.len()];
    for (tests, edge) in tests_by_edge.into_iter().zip(&program.edges).filter(|(tests, _)| !tests.is_empty()) {
        by_method[program.method_of(edge.from) as usize].push(TakenEdge { from: edge.from, tests });
    }
    by_method
}

fn class_kill_credit(evidence: &Evidence, classes: &ClassNames) -> HashMap<(TestIndex, usize), f32> {
    let mut credit = HashMap::new();
    for (method, &class) in classes.class_of_method.iter().enumerate() {
        for killers in evidence.mutants_in(method).iter().filter_map(|mutant| mutant.killers.as_ref()) {
            killers.iter().for_each(|&test| *credit.entry((test, class)).or_default() += 1.0 / killers.len() as f32);
        }
    }
    credit
}

fn word_uses(evidence: &Evidence) -> HashMap<&str, WordUse> {
    let uses =
        (0..).zip(&*evidence.tokens).flat_map(|(test, words)| words.split_whitespace().map(move |word| (word, test)));
    let weighted = |tests: Vec<TestIndex>| WordUse { idf: (evidence.tests as f32 / tests.len() as f32).ln(), tests };
    uses.into_group_map().into_iter().map(|(word, tests)| (word, weighted(tests))).collect()
}
