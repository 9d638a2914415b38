//! Look-up tables over a project's evidence, from which the features are computed. What only a method's units need is
//! computed when it is asked for, since a diff has few methods.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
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
    /// The tests that have each word, ascending.
    pub words: HashMap<&'a str, Vec<TestIndex>>,
    /// By method: the runs of the program's edges that leave its nodes, and of which some test takes an edge.
    taken_edges: Vec<Vec<Range<u32>>>,
    /// By top-level class.
    class_kill_credit: Vec<OnceLock<HashMap<TestIndex, f32>>>,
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

pub struct TakenEdge {
    pub from: NodeIndex,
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
            class_kill_credit: vec![OnceLock::new(); class_nodes.len()],
            words: word_uses(evidence),
            classes,
            nodes_of,
        }
    }

    /// The branches and calls that leave the method's nodes, and that some test takes.
    pub fn taken_edges(&self, method: usize) -> Vec<TakenEdge> {
        let (runs, program) = (&self.taken_edges[method], &self.evidence.program);
        let Some(coverage) = self.evidence.coverage.as_ref().filter(|_| !runs.is_empty()) else { return Vec::new() };
        let positions = runs.iter().cloned().flatten();
        let mut edges = positions
            .map(|edge| TakenEdge { from: program.edges[edge as usize].from, tests: Vec::new() })
            .collect_vec();
        for &test in &coverage.entered_by[method] {
            let (mut taken, mut first) = (&coverage.traces[test as usize].edges[..], 0);
            for run in runs {
                taken = &taken[taken.partition_point(|&(edge, _)| edge < run.start)..];
                for &(edge, _) in taken.iter().take_while(|&&(edge, _)| edge < run.end) {
                    edges[first + (edge - run.start) as usize].tests.push(test);
                }
                first += run.len();
            }
        }
        edges.retain(|edge| !edge.tests.is_empty());
        edges
    }

    /// By test: its kills in the method's top-level class, when each mutant is divided equally among its killers.
    pub fn class_kill_credit(&self, method: usize) -> &HashMap<TestIndex, f32> {
        let class = self.classes.class_of_method[method];
        self.class_kill_credit[class].get_or_init(|| {
            let mut credit = HashMap::default();
            let methods = self.classes.methods_of_class[class].iter();
            let mutants = methods.flat_map(|&method| self.evidence.mutants_in(method));
            for killers in mutants.filter_map(|mutant| mutant.killers.as_ref()) {
                killers.iter().for_each(|&test| *credit.entry(test).or_default() += 1.0 / killers.len() as f32);
            }
            credit
        })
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

fn taken_edges(evidence: &Evidence) -> Vec<Vec<Range<u32>>> {
    let program = &evidence.program;
    let mut by_method = vec![Vec::new(); program.methods.len()];
    let Some(coverage) = &evidence.coverage else { return by_method };
    let mut start = 0;
    for edges in program.edges.chunk_by(|a, b| program.method_of(a.from) == program.method_of(b.from)) {
        let end = start + edges.len();
        if coverage.edge_counts[start..end].iter().any(|&count| count > 0.0) {
            by_method[program.method_of(edges[0].from) as usize].push(start as u32..end as u32);
        }
        start = end;
    }
    by_method
}

fn word_uses(evidence: &Evidence) -> HashMap<&str, Vec<TestIndex>> {
    let mut uses: HashMap<&str, Vec<TestIndex>> = HashMap::default();
    for (test, words) in (0..).zip(&*evidence.tokens) {
        words.split_ascii_whitespace().for_each(|word| uses.entry(word).or_default().push(test));
    }
    uses
}
