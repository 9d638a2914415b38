//! How soon each method meets the first failure, beside the project's present order.

use itertools::Itertools;
use serde::Serialize;

use crate::evaluate::bootstrap::{self, Estimate};
use crate::evaluate::{mean, median};
use crate::record::backtest::{Backtest, FirstFailure, ScoredBuild};

/// Builds that fail in a row mostly have one cause, so the intervals resample such streaks.
pub struct Failures<'a> {
    builds: Vec<(usize, &'a ScoredBuild)>,
}

/// One method's means over the failing builds that it has a score for.
#[derive(Serialize)]
pub struct MethodScore {
    pub method: &'static str,
    pub runs: usize,
    pub first_failure_rank: f64,
    pub first_failure_seconds: f64,
    pub median_seconds: f64,
    /// Over the builds in which no test failed again.
    pub new_failure_seconds: Option<f64>,
}

impl<'a> Failures<'a> {
    pub fn of(backtest: &'a Backtest) -> Self {
        let mut streak = 0;
        let numbered = backtest.builds.iter().filter(|build| build.has_failed()).map(|build| {
            streak += usize::from(build.fails_anew());
            (streak, build)
        });
        Self { builds: numbered.collect() }
    }

    pub fn count(&self) -> usize {
        self.builds.len()
    }

    pub fn streaks(&self) -> usize {
        self.builds.iter().map(|(streak, _)| streak).dedup().count()
    }

    fn estimate(&self, value: impl Fn(&ScoredBuild) -> Option<f64>) -> Option<Estimate> {
        let values = self.builds.iter().filter_map(|&(streak, build)| Some(("", streak, value(build)?)));
        bootstrap::clustered_estimate(&values.collect_vec())
    }

    pub fn seconds(&self, method: &str) -> Option<Estimate> {
        self.estimate(|build| Some(build.first_failures.get(method)?.seconds))
    }

    /// In seconds, on the same builds.
    pub fn lead(&self, method: &str, other: &str) -> Option<Estimate> {
        self.estimate(|build| {
            Some(build.first_failures.get(other)?.seconds - build.first_failures.get(method)?.seconds)
        })
    }

    pub fn score(&self, method: &'static str) -> Option<MethodScore> {
        let own = self.builds.iter().filter_map(|(_, build)| Some((*build, build.first_failures.get(method)?)));
        let seconds = |(_, first): (_, &FirstFailure)| first.seconds;
        Some(MethodScore {
            method,
            runs: own.clone().count(),
            first_failure_rank: mean(own.clone().map(|(_, first)| first.rank))?,
            first_failure_seconds: mean(own.clone().map(seconds))?,
            median_seconds: median(own.clone().map(seconds))?,
            new_failure_seconds: mean(own.filter(|(build, _)| build.fails_anew()).map(seconds)),
        })
    }
}

pub fn is_sure_lead(lead: Estimate) -> bool {
    lead.interval.is_some_and(|(low, _)| low > 0.0)
}

/// The default method, unless another is surely sooner. Taking the best mean would often follow chance.
pub fn recommended(backtest: &Backtest) -> &'static str {
    let (failures, default) = (Failures::of(backtest), backtest.default_method());
    let leads = backtest.methods.iter().filter_map(|&method| Some((method, failures.lead(method, default)?)));
    let best = leads.filter(|&(_, lead)| is_sure_lead(lead)).max_by(|(_, a), (_, b)| a.mean.total_cmp(&b.mean));
    best.map_or(default, |(method, _)| method)
}

/// The first is that of the present order.
pub fn scores(backtest: &Backtest) -> Vec<MethodScore> {
    let failures = Failures::of(backtest);
    backtest.methods.iter().filter_map(|method| failures.score(method)).collect()
}
