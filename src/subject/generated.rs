//! Small generated subjects for tests, with a signal planted in them.
//!
//! Every test covers five methods, and only the tests that cover a method with a `throw` ever
//! fail. A test's own features are alike either way, so a model must look at the code to tell.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Edge, EdgeKind, Edit, Manifest, Method, Mutant, Node, NodeKind, Program, Subject, Test, Trace};
use crate::support::seed::{self, Rng};

const TESTS: u32 = 120;
const METHODS: u32 = 60;
const THROWING: u32 = 4;

pub struct GeneratedSubject<'a> {
    name: &'a str,
    /// Faults lie anywhere, and their outcomes go to random tests.
    pub shuffled: bool,
}

impl<'a> GeneratedSubject<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, shuffled: false }
    }

    pub fn subject(&self) -> Subject {
        let rng = &mut seed::stream(0, &[self.name]);
        let mut all = (0..METHODS).collect_vec();
        let five_methods = |_| {
            let (chosen, _) = all.partial_shuffle(rng, 5);
            chosen.to_vec()
        };
        let entered = (0..TESTS).map(five_methods).collect_vec();
        let tests_of = |method: u32| (0..TESTS).filter(|&test| entered[test as usize].contains(&method)).collect_vec();
        let outcome = |method: u32, rng: &mut Rng| -> Vec<u32> {
            let among = if self.shuffled { (0..TESTS).collect() } else { tests_of(method) };
            among.sample(rng, usize::from(method < THROWING)).copied().collect()
        };
        let edit = |number: u32| {
            let method = if number < 120 { number % THROWING } else { number % METHODS };
            let (id, dataset) = (format!("e{number}"), "planted".into());
            let place = if self.shuffled { number % METHODS } else { method };
            Edit { id, dataset, nodes: vec![3 * place + 1], failing: outcome(method, rng), ..Edit::default() }
        };
        let edits = (0..180).map(edit).collect();
        let mutant = |node: u32| Mutant {
            id: format!("m{node}"),
            nodes: vec![node],
            covering: tests_of(node / 3),
            killers: Some(if rng.random_bool(0.5) {
                tests_of(node / 3).sample(rng, 1).copied().collect()
            } else {
                Vec::new()
            }),
            ..Mutant::default()
        };
        let mutants = (0..3 * METHODS).filter(|node| node % 3 > 0).map(mutant).collect();
        let trace = |methods: &Vec<u32>| Trace {
            nodes: methods.iter().sorted().flat_map(|method| (0..3).map(move |at| (3 * method + at, 1))).collect(),
            edges: Vec::new(),
            method_order: methods.iter().map(|method| 3 * method).collect(),
        };
        Subject {
            manifest: Manifest {
                name: self.name.into(),
                family: self.name.into(),
                origin: "generated".into(),
                ..Manifest::default()
            },
            tests: (0..TESTS).map(|test| Test { id: format!("T{}#t{test}", test / 10), ..Test::default() }).collect(),
            seconds: Some((0..TESTS).map(|_| rng.random_range(0.001..0.1)).collect()),
            program: Some(self.program()),
            traces: Some(entered.iter().map(trace).collect()),
            mutants: Some(mutants),
            edits,
            ..Subject::default()
        }
    }

    /// A method is its entry, a call, and a throw or a return.
    fn program(&self) -> Program {
        let method = |number| Method {
            class: format!("{}.C", self.name),
            signature: format!("m{number}()V"),
            file: "C.java".into(),
            class_statements: None,
        };
        let node = |index: u32| {
            let last = if index / 3 < THROWING { NodeKind::Throw } else { NodeKind::Return };
            Node {
                method: index / 3,
                kind: [NodeKind::Method, NodeKind::Call, last][index as usize % 3],
                line: 10 * (index / 3) + index % 3,
            }
        };
        let flow = |to: u32| Edge { kind: EdgeKind::Flow, from: to - 1, to, variables: 0 };
        Program {
            methods: (0..METHODS).map(method).collect(),
            nodes: (0..3 * METHODS).map(node).collect(),
            edges: (0..3 * METHODS).filter(|node| node % 3 > 0).map(flow).collect(),
        }
    }
}
