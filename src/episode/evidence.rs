//! What a prioritizer may know of a subject: no test ids, no faults, no held-out mutants.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Ablation, Coverage, Incidence};
use crate::subject::{Mutant, Node, NodeIndex, Program, TestIndex};

/// Cheap to clone: the large parts are shared.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub tests: usize,
    pub seconds: Option<Arc<[f64]>>,
    /// Empty when the subject has no graph.
    pub program: Arc<Program>,
    /// For each method, the tests whose code names it.
    pub named_by: Arc<[Vec<TestIndex>]>,
    pub coverage: Option<Arc<Coverage>>,
    pub kills: Option<Arc<Kills>>,
    /// By test: the words of its identifiers, which have no digits.
    pub tokens: Arc<[String]>,
    /// By test: every use of a name in it, whole, where more than its words are known.
    pub names: Option<Arc<[String]>>,
    /// By test: its class or module, less any digits. Empty where its id names none.
    pub test_classes: Arc<[String]>,
    /// A user's own columns.
    pub features: Arc<[(String, Vec<Option<f64>>)]>,
    pub past_defects: Option<u32>,
    pub(super) has_past_durations: bool,
    pub(super) has_dated_changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Durations,
    Graph,
    Traces,
    Mutants,
    TracesOrMutants,
    Tokens,
    Features,
    Changes,
    Edges,
    AllKillers,
    Pairs,
}

impl Need {
    pub fn name(self) -> &'static str {
        [
            "durations",
            "a dependence graph",
            "traces",
            "mutants",
            "traces or mutants",
            "the tests' text",
            "extra columns",
            "a CI history, or faults in a series of changes",
            "a dependence graph with edges",
            "a full kill matrix",
            "second-order mutants",
        ][self as usize]
    }
}

/// Which kinds of evidence a subject has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Available {
    pub durations: bool,
    pub graph: bool,
    pub edges: bool,
    pub tokens: bool,
    pub features: bool,
    traces: bool,
    mutants: bool,
    changes: bool,
    /// Only a project can tell these.
    pub(super) all_killers: bool,
    pub(super) pairs: bool,
}

impl Available {
    pub fn has(self, need: Need, ablation: Ablation) -> bool {
        let (traces, mutants) = (self.traces && !ablation.no_traces, self.mutants && !ablation.no_mutation);
        match need {
            Need::Durations => self.durations,
            Need::Graph => self.graph,
            Need::Traces => traces,
            Need::Mutants => mutants,
            Need::TracesOrMutants => traces || mutants,
            Need::Tokens => self.tokens,
            Need::Features => self.features,
            Need::Changes => self.changes,
            Need::Edges => self.edges,
            Need::AllKillers => self.all_killers,
            Need::Pairs => self.pairs,
        }
    }
}

impl Evidence {
    pub fn all_tests(&self) -> impl Iterator<Item = TestIndex> + Clone + use<> {
        0..self.tests as TestIndex
    }

    pub fn available(&self) -> Available {
        Available {
            durations: self.seconds.is_some() || self.has_past_durations,
            graph: !self.program.nodes.is_empty(),
            edges: !self.program.edges.is_empty(),
            tokens: self.tokens.iter().any(|words| !words.is_empty()),
            features: !self.features.is_empty(),
            traces: self.coverage.is_some(),
            mutants: self.kills.is_some(),
            changes: self.has_dated_changes,
            all_killers: false,
            pairs: false,
        }
    }

    pub fn names_or_words(&self) -> &[String] {
        self.names.as_ref().unwrap_or(&self.tokens)
    }

    /// The filled cells of its coverage and kill matrices.
    pub fn cells(&self) -> usize {
        let covered = self.coverage.iter().flat_map(|coverage| &coverage.covered_by).map(Vec::len);
        covered.chain(self.kills.iter().flat_map(|kills| &kills.covered).map(|&count| count as usize)).sum()
    }

    /// 0 without durations.
    pub fn seconds_of(&self, test: TestIndex) -> f64 {
        self.seconds.as_ref().map_or(0.0, |seconds| seconds[test as usize])
    }

    pub fn methods_of(&self, nodes: &[NodeIndex]) -> Vec<usize> {
        nodes.iter().map(|&node| self.program.method_of(node) as usize).sorted_unstable().dedup().collect()
    }

    /// The tests that enter the nodes' methods or, without traces, name them or reach their mutants.
    pub fn tests_near(&self, nodes: &[NodeIndex]) -> Vec<TestIndex> {
        let mut near = vec![false; self.tests];
        let mut mark = |tests: &[TestIndex]| tests.iter().for_each(|&test| near[test as usize] = true);
        for method in self.methods_of(nodes) {
            if let Some(coverage) = &self.coverage {
                mark(&coverage.entered_by[method]);
            } else {
                mark(&self.named_by[method]);
                self.mutants_in(method).iter().for_each(|mutant| mark(&mutant.covering));
            }
        }
        self.all_tests().filter(|&test| near[test as usize]).collect()
    }

    pub fn tests_covering(&self, node: NodeIndex) -> &[TestIndex] {
        self.coverage.as_ref().map_or(&[], |coverage| &coverage.covered_by[node as usize])
    }

    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.kills.iter().flat_map(|kills| &kills.by_method).flatten()
    }

    pub fn with_mutants(&self, mutants: Vec<Mutant>) -> Self {
        Self { kills: Some(Arc::new(Kills::new(self.tests, &self.program, mutants))), ..self.clone() }
    }

    pub fn mutants_in(&self, method: usize) -> &[Mutant] {
        self.kills.as_ref().map_or(&[], |kills| &kills.by_method[method])
    }

    /// The tests of each of the nodes. PIT's blocks have no lines, so those of a changed method stand for its lines.
    pub fn coverers<'a>(&'a self, nodes: &'a [NodeIndex]) -> impl Iterator<Item = &'a [TestIndex]> {
        let methods = self.methods_of(nodes).into_iter().filter(|_| !self.available().edges).collect_vec();
        let is_block = move |node: &Node| node.line == 0 && methods.binary_search(&(node.method as usize)).is_ok();
        let blocks = self.program.nodes.iter().positions(is_block).map(|node| node as NodeIndex);
        let blocks = blocks.filter(|node| nodes.binary_search(node).is_err());
        nodes.iter().copied().chain(blocks).map(|node| self.tests_covering(node))
    }

    /// The killers of each mutant in the nodes' methods.
    pub fn killers_near<'a>(&'a self, nodes: &[NodeIndex]) -> impl Iterator<Item = &'a [TestIndex]> + use<'a> {
        let mutants = self.methods_of(nodes).into_iter().flat_map(|method| self.mutants_in(method));
        mutants.filter_map(|mutant| mutant.killers.as_deref())
    }
}

/// The mutants that serve as evidence.
#[derive(Debug)]
pub struct Kills {
    pub by_method: Vec<Vec<Mutant>>,
    pub killed: Incidence,
    /// By test: how many mutants it reaches, and how many of those have known killers.
    pub covered: Vec<u32>,
    pub judged: Vec<u32>,
}

impl Kills {
    pub(super) fn new(tests: usize, program: &Program, mutants: Vec<Mutant>) -> Self {
        let killed = Incidence::new(tests, mutants.iter().filter_map(|mutant| mutant.killers.as_deref()));
        let (mut covered, mut judged) = (vec![0; tests], vec![0; tests]);
        let mut by_method = vec![Vec::new(); program.methods.len()];
        for mutant in mutants {
            for &test in &mutant.covering {
                covered[test as usize] += 1;
                judged[test as usize] += u32::from(mutant.killers.is_some());
            }
            by_method[program.method_of(mutant.nodes[0]) as usize].push(mutant);
        }
        Self { by_method, killed, covered, judged }
    }
}
