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
        // Of a measured method, only the few unmeasured tests can be guesses.
        let unmeasured = |tests: &Vec<TestIndex>| -> Vec<TestIndex> {
            tests.iter().copied().filter(|&test| reach.breadth[test as usize] == 0.0).collect()
        };
        let unmeasured_named_after = classes.tests_named_after.iter().map(unmeasured).collect_vec();
        let guess = |method: usize| {
            let calls = reach.depths[method].iter().filter(|call| call.depth <= MAX_GUESSED_DEPTH);
            let by_calls = calls.map(|call| call.test).filter(|&test| reach.is_unmeasured(test, method));
            let by_class =
                if reach.measured[method].is_empty() { &classes.tests_named_after } else { &unmeasured_named_after };
            by_calls.merge(by_class[classes.class_of_method[method]].iter().copied()).dedup().collect()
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
        let mut last_visitor = vec![TestIndex::MAX; self.depths.len()];
        // By method: its tests from the present one on. The tests are taken in order, so no list is searched.
        let mut later_tests = self.measured.iter().map(|tests| &tests[..]).collect_vec();
        let mut next = Vec::new();
        for (test, mut frontier) in (0..).zip(named) {
            let mut is_new = |method: &usize| std::mem::replace(&mut last_visitor[*method], test) != test;
            frontier.retain(&mut is_new);
            for depth in 0..=MAX_DEPTH {
                for method in frontier.drain(..) {
                    let later = &mut later_tests[method];
                    while later.first().is_some_and(|&other| other < test) {
                        *later = &later[1..];
                    }
                    if later.first() == Some(&test) || depth <= MAX_GUESSED_DEPTH && self.is_unmeasured(test, method) {
                        self.depths[method].push(CallDepth { test, depth });
                        next.extend(self.callees[method].iter().copied().filter(&mut is_new));
                    }
                }
                std::mem::swap(&mut frontier, &mut next);
            }
        }
    }
}

/// The tests of all the lists, ascending.
pub fn union<'t>(lists: impl IntoIterator<Item = &'t [TestIndex]>) -> Vec<TestIndex> {
    // The stable sort is the faster one on lists that are already sorted in parts.
    lists.into_iter().flatten().copied().sorted().dedup().collect()
}
