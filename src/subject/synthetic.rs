//! A generated subject of any size, for the benchmarks. It says nothing of how well a method orders real tests.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Edge, EdgeKind, Edit, Manifest, Method, Node, NodeKind, Program, Subject, Test, Trace};
use crate::support::seed::{self, Rng};

/// The statements in a method. There are as many methods as tests.
const STATEMENTS: u32 = 10;
const NODES: u32 = STATEMENTS + 1;
const CLASS: u32 = 20;
/// A test runs this many statements.
const COVERED: usize = 500;

pub fn subject(tests: u32) -> Subject {
    let rng = &mut seed::stream(0, &["synthetic"]);
    let traces = (0..tests).map(|test| trace(test, tests, rng)).collect_vec();
    let fault = |number: u32| {
        let test = rng.random_range(0..tests);
        let nodes = traces[test as usize].nodes.choose(rng).map(|&(node, _)| node).into_iter().collect();
        Edit {
            id: format!("fault-{number}"),
            dataset: "generated".into(),
            nodes,
            failing: vec![test],
            ..Edit::default()
        }
    };
    let (edits, name) = ((0..tests / 100).map(fault).collect(), format!("generated-{tests}"));
    let test = |test: u32| Test { id: format!("generated.{}Test#t{test}", class(test)), ..Test::default() };
    Subject {
        manifest: Manifest { family: name.clone(), name, origin: "generated".into(), ..Manifest::default() },
        tests: (0..tests).map(test).collect(),
        seconds: Some((0..tests).map(|_| rng.random_range(0.001..0.1)).collect()),
        program: Some(program(tests, rng)),
        traces: Some(traces),
        edits,
        ..Subject::default()
    }
}

/// In letters, since digits in a test's class are ignored.
fn class(member: u32) -> String {
    ['C'].into_iter().chain((member / CLASS).to_string().bytes().map(|digit| char::from(digit - b'0' + b'a'))).collect()
}

/// Half of its methods lie near its own class, and the others anywhere, the first most often. Each is left at some statement.
fn trace(test: u32, methods: u32, rng: &mut Rng) -> Trace {
    let (mut trace, mut covered) = (Trace::default(), 0);
    while covered < COVERED {
        let method = match rng.random_bool(0.5) {
            true => (test + rng.random_range(0..5 * CLASS)) % methods,
            false => (f64::from(methods) * rng.random::<f64>().powi(4)) as u32,
        };
        if !trace.method_order.contains(&(method * NODES)) {
            let statements = (2 * rng.random_range(1..=STATEMENTS / 2)).min((COVERED - covered) as u32);
            trace.nodes.extend((0..=statements).map(|at| (method * NODES + at, 1)));
            trace.method_order.push(method * NODES);
            covered += statements as usize;
        }
    }
    trace.nodes.sort_unstable();
    trace.nodes.shrink_to_fit();
    trace
}

/// Every second statement may leave its method, and one calls another.
fn program(methods: u32, rng: &mut Rng) -> Program {
    let method = |at: u32| Method {
        class: format!("generated.{}", class(at)),
        signature: format!("m{at}()V"),
        file: format!("generated/{}.java", class(at)),
        class_statements: None,
    };
    let node = |at: u32| {
        let kind = match at % NODES {
            0 => NodeKind::Method,
            STATEMENTS => NodeKind::Return,
            own => [NodeKind::Branch, NodeKind::Call][own as usize % 2],
        };
        Node { method: at / NODES, kind, line: 1 + at % (CLASS * NODES) }
    };
    let mut edges = Vec::new();
    for entry in (0..methods).map(|method| method * NODES) {
        let mut add = |kind, from: u32, to| edges.push(Edge { kind, from: entry + from, to, variables: 0 });
        (0..STATEMENTS).for_each(|at| add(EdgeKind::Flow, at, entry + at + 1));
        (2..STATEMENTS).step_by(2).for_each(|at| add(EdgeKind::Flow, at, entry + STATEMENTS));
        add(EdgeKind::Call, 1, NODES * rng.random_range(0..methods));
    }
    edges.sort_unstable();
    Program { methods: (0..methods).map(method).collect(), nodes: (0..methods * NODES).map(node).collect(), edges }
}
