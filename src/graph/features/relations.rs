//! The graph along which tests and methods pass messages.

use std::sync::Arc;

use itertools::Itertools;

use super::index::ProjectIndex;
use crate::graph::packed::Sparse;

/// Each matrix has a row for each receiver, which takes the mean of its senders.
pub struct Relations {
    /// To each test, from those of its methods that have the fewest tests.
    pub runs: Arc<Sparse>,
    /// To each method, from those of its tests that reach the fewest methods.
    pub run_by: Arc<Sparse>,
    pub callers: Arc<Sparse>,
    pub callees: Arc<Sparse>,
}

impl Relations {
    /// Code that nearly every test runs says little about any one test, so a test keeps its `max_links` most specific
    /// methods, and a method as many of its tests.
    pub(super) fn new(index: &ProjectIndex, max_links: usize) -> Self {
        let (reach, methods) = (&index.reach, 0..index.nodes_of.len());
        let tests_of =
            |method: usize| reach.measured[method].iter().chain(&reach.guessed[method]).map(|&test| test as usize);
        let test_count = |method: usize| reach.measured[method].len() + reach.guessed[method].len();
        let mut rarest_methods = (0..index.evidence.tests).map(|_| Vec::with_capacity(max_links.min(16))).collect_vec();
        for method in methods.clone().sorted_by_cached_key(|&method| (test_count(method), index.method_hash(method))) {
            tests_of(method).for_each(|test| {
                if rarest_methods[test].len() < max_links {
                    rarest_methods[test].push(method);
                }
            });
        }
        // All tests that tie are kept, since otherwise their positions in the suite would decide.
        let mut breadths = Vec::new();
        let narrowest_tests = |method: usize| {
            let mut tests = tests_of(method).collect_vec();
            if tests.len() > max_links {
                breadths.clear();
                breadths.extend(tests.iter().map(|&test| reach.breadth[test] as u32));
                let widest = max_links.checked_sub(1).map(|last| *breadths.select_nth_unstable(last).1);
                tests.retain(|&test| Some(reach.breadth[test] as u32) <= widest);
            }
            tests
        };
        let means = |senders: Vec<Vec<usize>>| Arc::new(Sparse::means(senders));
        Self {
            runs: means(rarest_methods),
            run_by: means(methods.map(narrowest_tests).collect()),
            callers: means(reach.callers.clone()),
            callees: means(reach.callees.clone()),
        }
    }
}
