//! Which tests reach which methods: as measured or, where a test or a method was not measured, as the code suggests.

use std::borrow::Cow;

use itertools::Itertools;

use super::affinity::Affinity;
use super::union;
use crate::episode::Evidence;
use crate::subject::{EdgeKind, TestIndex};

/// How many calls from a test's own code are followed, through methods that it entered and through guesses.
const DEEPEST: u8 = 6;
const DEEPEST_GUESS: u8 = 2;

pub struct Reach<'a> {
    /// By method: the tests that enter it or, without traces, reach its mutants.
    pub measured: Vec<Cow<'a, [TestIndex]>>,
    pub guessed: Vec<Vec<TestIndex>>,
    pub callers: Vec<Vec<usize>>,
    pub callees: Vec<Vec<usize>>,
    /// By test: how many methods it is measured to reach, and its share of them, each being divided among its tests.
    pub breadth: Vec<f32>,
    pub credit: Vec<f32>,
    /// By method: tests, ascending, with the calls between their code and it.
    depths: Vec<Vec<(TestIndex, u8)>>,
}

impl<'a> Reach<'a> {
    pub fn new(evidence: &'a Evidence, affinity: &Affinity) -> Self {
        let (program, count) = (&evidence.program, evidence.program.methods.len());
        let measure = |method: usize| match &evidence.coverage {
            Some(coverage) => Cow::from(&coverage.entered_by[method]),
            None => union(evidence.mutants_in(method).iter().map(|mutant| &mutant.covering[..])).into(),
        };
        let mut reach = Self {
            measured: (0..count).map(measure).collect(),
            guessed: Vec::new(),
            callers: vec![Vec::new(); count],
            callees: vec![Vec::new(); count],
            breadth: vec![0.0; evidence.tests],
            credit: vec![0.0; evidence.tests],
            depths: vec![Vec::new(); count],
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
            let by_calls = reach.depths[method].iter().map(|visit| visit.0);
            let by_name = affinity.namesakes[affinity.home_of[method]].iter().copied();
            by_calls.merge(by_name).dedup().filter(|&test| reach.is_unknown(test, method)).collect()
        };
        reach.guessed = (0..count).map(guess).collect();
        reach
    }

    pub fn is_unknown(&self, test: TestIndex, method: usize) -> bool {
        self.measured[method].is_empty() || self.breadth[test as usize] == 0.0
    }

    pub fn depth(&self, test: TestIndex, method: usize) -> Option<u8> {
        let visits = &self.depths[method];
        visits.binary_search_by_key(&test, |visit| visit.0).ok().map(|at| visits[at].1)
    }

    fn follow_calls(&mut self, evidence: &Evidence) {
        let mut named = vec![Vec::new(); evidence.tests];
        for (method, tests) in evidence.named_by.iter().enumerate() {
            tests.iter().for_each(|&test| named[test as usize].push(method));
        }
        let mut last_visitor = vec![None; self.depths.len()];
        for (test, mut frontier) in (0..).zip(named) {
            for depth in 0..=DEEPEST {
                frontier.retain(|&method| {
                    last_visitor[method].replace(test) != Some(test)
                        && match self.is_unknown(test, method) {
                            true => depth <= DEEPEST_GUESS,
                            false => self.measured[method].binary_search(&test).is_ok(),
                        }
                });
                frontier.iter().for_each(|&method| self.depths[method].push((test, depth)));
                frontier = frontier.iter().flat_map(|&method| &self.callees[method]).copied().collect();
            }
        }
    }
}
