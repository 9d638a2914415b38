//! What `firstfail` and its graphless rivals know of a project: tests, methods, the units of code at risk, and each
//! pair of a unit and a test that may expose a fault in it.
//!
//! Nothing here reads a test's place in the suite, or a ticket in its name, which would tell that it was written for a
//! fix. Stored models depend on the order of the features.

mod affinity;
pub mod casebook;
mod pairs;
mod reach;
mod relations;
mod sheet;
mod units;
mod vertices;
mod wording;

use std::collections::HashMap;

use itertools::Itertools;

use crate::episode::Evidence;
use crate::subject::{EdgeKind, NodeIndex, TestIndex};
use affinity::Affinity;
use reach::Reach;

pub use pairs::PAIR;
pub use relations::Relations;
pub use sheet::Sheet;
pub use units::{Kind, Site, UNIT};
pub use vertices::{METHOD, TEST};

/// The work that all of a project's episodes share.
pub struct Survey<'a> {
    pub evidence: &'a Evidence,
    pub tests: Vec<[f32; TEST]>,
    pub methods: Vec<[f32; METHOD]>,
    reach: Reach<'a>,
    affinity: Affinity,
    nodes_of: Vec<Vec<NodeIndex>>,
    /// By method: how many statements each of its nodes stands for.
    node_sizes: Vec<f32>,
    /// By node: how many nodes it controls, how many use its values, and how many it uses.
    dependences: Vec<[f32; 3]>,
    /// By method: the tests that take each branch or call that leaves one of its nodes.
    paths: Vec<Vec<(Vec<TestIndex>, NodeIndex)>>,
    /// By test and top-level class: its share of the mutants killed there.
    class_kills: HashMap<(TestIndex, usize), f32>,
    /// By word: how much it tells of a test, and the tests that have it.
    words: HashMap<&'a str, (f32, Vec<TestIndex>)>,
}

impl<'a> Survey<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        let (program, affinity) = (&evidence.program, Affinity::new(evidence));
        let mut nodes_of = vec![Vec::new(); program.methods.len()];
        (0..).zip(&program.nodes).for_each(|(index, node)| nodes_of[node.method as usize].push(index));
        let class_nodes = affinity.sum_by_home(|method| nodes_of[method].len() as f32);
        let node_size = |(method, home): (&crate::subject::Method, &usize)| {
            method.class_statements.map_or(1.0, |size| size.max(1) as f32 / class_nodes[*home].max(1.0))
        };
        let mut survey = Self {
            evidence,
            tests: Vec::new(),
            methods: Vec::new(),
            reach: Reach::new(evidence, &affinity),
            node_sizes: program.methods.iter().zip(&affinity.home_of).map(node_size).collect(),
            dependences: dependences(evidence),
            paths: paths(evidence),
            class_kills: class_kills(evidence, &affinity),
            words: words(evidence),
            affinity,
            nodes_of,
        };
        (survey.tests, survey.methods) = (survey.test_rows(), survey.method_rows());
        survey
    }

    fn size_of(&self, method: usize) -> f32 {
        self.nodes_of[method].len() as f32 * self.node_sizes[method]
    }
}

fn dependences(evidence: &Evidence) -> Vec<[f32; 3]> {
    let mut counts = vec![[0.0; 3]; evidence.program.nodes.len()];
    for edge in &evidence.program.edges {
        counts[edge.from as usize][0] += f32::from(edge.kind == EdgeKind::Control);
        counts[edge.from as usize][1] += f32::from(edge.kind == EdgeKind::Data);
        counts[edge.to as usize][2] += f32::from(edge.kind == EdgeKind::Data);
    }
    counts
}

fn paths(evidence: &Evidence) -> Vec<Vec<(Vec<TestIndex>, NodeIndex)>> {
    let program = &evidence.program;
    let (mut takers, mut paths) = (vec![Vec::new(); program.edges.len()], vec![Vec::new(); program.methods.len()]);
    for (test, trace) in (0..).zip(evidence.coverage.iter().flat_map(|coverage| &coverage.traces)) {
        trace.edges.iter().for_each(|hit| takers[hit.0 as usize].push(test));
    }
    for (tests, edge) in takers.into_iter().zip(&program.edges).filter(|taken| !taken.0.is_empty()) {
        paths[program.method_of(edge.from) as usize].push((tests, edge.from));
    }
    paths
}

fn class_kills(evidence: &Evidence, affinity: &Affinity) -> HashMap<(TestIndex, usize), f32> {
    let mut shares = HashMap::new();
    for (method, &home) in affinity.home_of.iter().enumerate() {
        for killers in evidence.mutants_in(method).iter().filter_map(|mutant| mutant.killers.as_ref()) {
            killers.iter().for_each(|&test| *shares.entry((test, home)).or_default() += 1.0 / killers.len() as f32);
        }
    }
    shares
}

fn words(evidence: &Evidence) -> HashMap<&str, (f32, Vec<TestIndex>)> {
    let uses =
        (0..).zip(&*evidence.tokens).flat_map(|(test, own)| own.split_whitespace().map(move |word| (word, test)));
    let weighted = |tests: Vec<TestIndex>| ((evidence.tests as f32 / tests.len() as f32).ln(), tests);
    uses.into_group_map().into_iter().map(|(word, tests)| (word, weighted(tests))).collect()
}

/// A count on a scale that suits a network.
fn tamed(count: f32) -> f32 {
    count.ln_1p() / 3.0
}

fn counted(count: usize) -> f32 {
    tamed(count as f32)
}

/// 0 of nothing.
fn share(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn union<'t>(lists: impl IntoIterator<Item = &'t [TestIndex]>) -> Vec<TestIndex> {
    // The stable sort makes use of runs.
    lists.into_iter().flatten().copied().sorted().dedup().collect()
}
