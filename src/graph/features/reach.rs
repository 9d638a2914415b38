//! Which tests reach which methods. Where a test or a method was not measured, calls and class names give a guess.

use std::borrow::Cow;

use itertools::Itertools;

use super::class_names::ClassNames;
use crate::episode::Evidence;
use crate::graph::feature_row::ratio;
use crate::subject::{EdgeKind, TestIndex};

/// How many calls from a test's own code are followed through methods that it is measured to enter.
const MAX_DEPTH: u8 = 6;
/// The same, where the test or the method was not measured.
const MAX_GUESSED_DEPTH: u8 = 2;

pub struct Reach<'a> {
    /// By method: the tests that enter it or, without traces, reach its mutants.
    pub measured: Vec<Cow<'a, [TestIndex]>>,
    pub guessed: Vec<Vec<TestIndex>>,
    pub callers: Vec<Vec<usize>>,
    pub callees: Vec<Vec<usize>>,
    /// By test: how many methods it is measured to reach.
    pub breadth: Vec<f32>,
    /// By test: its share of those methods, when each is divided equally among its tests.
    pub credit: Vec<f32>,
    /// By method, in ascending order of tests.
    depths: Vec<Vec<CallDepth>>,
}

/// The number of calls between a test's own code and a method.
#[derive(Clone, Copy)]
struct CallDepth {
    test: TestIndex,
    depth: u8,
}

impl<'a> Reach<'a> {
    pub fn new(evidence: &'a Evidence, classes: &ClassNames) -> Self {
        let (program, methods) = (&evidence.program, evidence.program.methods.len());
        let measure = |method: usize| match &evidence.coverage {
            Some(coverage) => Cow::from(&coverage.entered_by[method]),
            None => union(evidence.mutants_in(method).iter().map(|mutant| &mutant.covering[..])).into(),
        };
        let mut reach = Self {
            measured: (0..methods).map(measure).collect(),
            guessed: Vec::new(),
            callers: vec![Vec::new(); methods],
            callees: vec![Vec::new(); methods],
            breadth: vec![0.0; evidence.tests],
            credit: vec![0.0; evidence.tests],
            depths: vec![Vec::new(); methods],
        };
        for tests in &reach.measured {
            for &test in tests.iter() {
                reach.breadth[test as usize] += 1.0;
                reach.credit[test as usize] += 1.0 / tests.len() as f32;
            }
        }
        let calls = program.edges.iter().filter(|edge| edge.kind == EdgeKind::Call);
        let calls = calls.map(|edge| [edge.from, edge.to].map(|node| program.method_of(node) as usize));
        for [caller, callee] in calls.sorted_unstable().dedup() {
            reach.callees[caller].push(callee);
            reach.callers[callee].push(caller);
        }
        reach.follow_calls(evidence);
        let guess = |method: usize| {
            let by_calls = reach.depths[method].iter().map(|call| call.test);
            let by_name = classes.tests_named_after[classes.class_of_method[method]].iter().copied();
            by_calls.merge(by_name).dedup().filter(|&test| reach.is_unmeasured(test, method)).collect()
        };
        reach.guessed = (0..methods).map(guess).collect();
        reach
    }

    pub fn is_unmeasured(&self, test: TestIndex, method: usize) -> bool {
        self.measured[method].is_empty() || self.breadth[test as usize] == 0.0
    }

    /// 0 if the test's own code names the method.
    pub fn call_depth(&self, test: TestIndex, method: usize) -> Option<u8> {
        let depths = &self.depths[method];
        depths.binary_search_by_key(&test, |call| call.test).ok().map(|at| depths[at].depth)
    }

    /// The part of the test's credit that this method accounts for. Near 1, the test is about little else.
    pub fn focus(&self, test: TestIndex, method: usize) -> f32 {
        ratio(1.0, self.measured[method].len() as f32 * self.credit[test as usize]).min(1.0)
    }

    /// A breadth-first search from the methods that each test names.
    fn follow_calls(&mut self, evidence: &Evidence) {
        let mut named = vec![Vec::new(); evidence.tests];
        for (method, tests) in evidence.named_by.iter().enumerate() {
            tests.iter().for_each(|&test| named[test as usize].push(method));
        }
        let mut last_visitor = vec![None; self.depths.len()];
        for (test, mut frontier) in (0..).zip(named) {
            for depth in 0..=MAX_DEPTH {
                frontier.retain(|&method| {
                    last_visitor[method].replace(test) != Some(test)
                        && match self.is_unmeasured(test, method) {
                            true => depth <= MAX_GUESSED_DEPTH,
                            false => self.measured[method].binary_search(&test).is_ok(),
                        }
                });
                frontier.iter().for_each(|&method| self.depths[method].push(CallDepth { test, depth }));
                frontier = frontier.iter().flat_map(|&method| &self.callees[method]).copied().collect();
            }
        }
    }
}

/// The tests of all the lists, ascending.
pub fn union<'t>(lists: impl IntoIterator<Item = &'t [TestIndex]>) -> Vec<TestIndex> {
    // The stable sort is the faster one on lists that are already sorted in parts.
    lists.into_iter().flatten().copied().sorted().dedup().collect()
}
