//! Scores one order against outcomes.

use crate::episode::{Outcome, Project};
use crate::evaluate::metrics::{self, Ranks};
use crate::prioritize::Order;

pub struct Scored {
    ranks: Ranks,
    tests: usize,
    elapsed: Option<Vec<f64>>,
    mutation_score: Option<f64>,
    rank_seconds: f64,
}

impl Scored {
    pub fn new(order: &Order, project: &Project, rank_seconds: f64) -> Self {
        let ranks = Ranks::of(order);
        assert!(
            order.len() == project.evidence.tests && ranks.is_complete(),
            "a method gave an order that is no permutation"
        );
        Self {
            tests: order.len(),
            elapsed: project.evidence.seconds.as_ref().map(|seconds| metrics::elapsed(order, seconds)),
            mutation_score: ranks.mutation_score(project.held_out_killers()),
            rank_seconds,
            ranks,
        }
    }

    /// In the order of `scores::METRICS`. APFD keeps every digit, because the statistics look for ties in it.
    pub fn values(&self, outcome: &Outcome, budget_percent: usize) -> Vec<Option<f64>> {
        let first = self.ranks.first(&outcome.failing);
        let short = |value: Option<f64>| value.map(|value| (value * 1e6).round() / 1e6);
        vec![
            metrics::apfd(self.tests, first.as_slice()),
            short(self.elapsed.as_ref().and_then(|elapsed| metrics::apfdc(elapsed, first.as_slice()))),
            short(self.mutation_score),
            first.map(|rank| rank as f64),
            short(self.elapsed.as_ref().zip(first).map(|(elapsed, rank)| elapsed[rank])),
            short(Some(self.rank_seconds)),
            short(metrics::napfd(metrics::first_percent(self.tests, budget_percent), first.as_slice(), 1)),
            Some(self.tests as f64),
        ]
    }
}
