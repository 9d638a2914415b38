//! The measures of a healing study.

use itertools::Itertools;

use crate::evaluate::bootstrap::{self, Estimate};
use crate::record::healing::{Blame, FULL, METHODS, NONE, Paper, REAL, Record, Score};

/// Some of one method's runs.
pub struct Runs<'a>(pub Vec<&'a Score>);

impl Runs<'_> {
    pub fn total(&self, count: fn(&Score) -> usize) -> usize {
        self.0.iter().map(|score| count(score)).sum()
    }

    /// In a run of every project: the sum of their means.
    pub fn per_run(&self, measure: fn(&Score) -> f64) -> f64 {
        let runs = self.0.iter().counts_by(|score| &score.project);
        self.0.iter().map(|score| measure(score) / runs[&score.project] as f64).sum()
    }

    /// The percentage of failures that are healed.
    pub fn healed(&self) -> Option<Estimate> {
        let failures =
            self.0.iter().flat_map(|own| (0..own.failures).map(|at| (own.project.as_str(), f64::from(at >= own.left))));
        bootstrap::estimate(failures).map(|own| own.scaled(100.0))
    }
}

impl Record {
    pub fn runs(&self, method: &str, is_wanted: impl Fn(&Score) -> bool) -> Runs<'_> {
        Runs(self.scores.iter().filter(|score| score.method == method && is_wanted(score)).collect())
    }

    pub fn all(&self, method: &str) -> Runs<'_> {
        self.runs(method, |_| true)
    }

    /// The mean by which the full system's measure lies below the other's, in real runs with a failure.
    pub fn saving(&self, other: &str, measure: fn(&Score) -> f64) -> Option<Estimate> {
        let (full, other) = (self.all(FULL).0, self.all(other).0);
        let pairs = full.iter().zip(other).filter(|pair| pair.0.failures > 0 && pair.0.dataset == REAL);
        bootstrap::estimate(pairs.map(|(full, other)| (full.project.as_str(), measure(other) - measure(full))))
    }

    /// The paper's rerun and debugging rates (%), scaled by the red runs and the failures that are left, and its dollars.
    pub fn cost(&self, paper: &Paper, method: &str) -> Option<[f64; 3]> {
        let left = |measure| {
            Some(self.all(method).per_run(measure) / self.all(NONE).per_run(measure)).filter(|own| own.is_finite())
        };
        let reruns = paper.reruns[0] * left(|own| own.left.min(1) as f64)?;
        let debugging = paper.debugging[0] * left(|own| own.left as f64)?;
        let graph = if method == FULL { paper.graph } else { 0.0 };
        Some([reruns, debugging, (paper.pipeline * reruns + paper.developers * debugging) / 100.0 + graph])
    }

    /// Each test's first failure.
    pub fn first_sightings(&self) -> impl Iterator<Item = (&Blame, usize)> {
        self.culprits
            .iter()
            .unique_by(|own| (&own.project, &own.test))
            .filter_map(|own| Some((own, own.bisection_runs?)))
    }

    pub fn methods(&self) -> impl Iterator<Item = &'static str> {
        METHODS.into_iter().filter(|method| !self.all(method).0.is_empty())
    }
}
