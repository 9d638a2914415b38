//! The graph along which tests and methods pass messages.

use std::sync::Arc;

use itertools::Itertools;

use super::Survey;
use crate::graph::packed::{Entry, Sparse};

/// Code that nearly every test runs says little of any, so a vertex hears only its most telling neighbours.
const NEIGHBOURS: usize = 12;

/// Each averages its senders.
pub struct Relations {
    /// To each test from its rarest methods.
    pub runs: Arc<Sparse>,
    /// To each method from its narrowest tests.
    pub run_by: Arc<Sparse>,
    pub callers: Arc<Sparse>,
    pub callees: Arc<Sparse>,
}

impl Survey<'_> {
    pub fn relations(&self) -> Relations {
        let reach = &self.reach;
        let tests_of =
            |method: usize| reach.measured[method].iter().chain(&reach.guessed[method]).map(|&test| test as usize);
        let reached = |method: usize| reach.measured[method].len() + reach.guessed[method].len();
        let mut runs = vec![Vec::new(); self.tests.len()];
        for method in (0..self.methods.len()).sorted_by_cached_key(|&method| (reached(method), self.lot_of(method))) {
            for test in tests_of(method) {
                if runs[test].len() < NEIGHBOURS {
                    runs[test].push(method);
                }
            }
        }
        // Tests that tie all stay, or their places in the suite would decide.
        let narrowest = |method: usize| {
            let breadths = tests_of(method).map(|test| reach.breadth[test] as u32);
            let widest = breadths.k_smallest(NEIGHBOURS).next_back().unwrap_or(0);
            tests_of(method).filter(|&test| reach.breadth[test] as u32 <= widest).collect_vec()
        };
        let averaging = |rows: &[Vec<usize>]| {
            let entries =
                |row: &Vec<usize>| row.iter().map(|&from| Entry::plain(from, 1.0 / row.len() as f32)).collect_vec();
            Arc::new(Sparse::from_rows(rows.iter().map(entries)))
        };
        Relations {
            runs: averaging(&runs),
            run_by: averaging(&(0..self.methods.len()).map(narrowest).collect_vec()),
            callers: averaging(&reach.callers),
            callees: averaging(&reach.callees),
        }
    }

    /// Decides between equal methods. Their numbers cannot, as an import gives them in the suite's order.
    pub fn lot_of(&self, method: usize) -> u64 {
        let method = &self.evidence.program.methods[method];
        let hash = |seed: u64, text: &String| twox_hash::XxHash64::oneshot(seed, text.as_bytes());
        [&method.file, &method.class, &method.signature].into_iter().fold(0, hash)
    }
}
