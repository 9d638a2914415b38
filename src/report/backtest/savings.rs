//! What each way of stopping early would have saved, and which failing builds it would have missed.

use itertools::Itertools;
use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF};

use super::durations::rounded_budget;
use crate::evaluate::bootstrap::{self, Estimate};
use crate::record::backtest::{Backtest, ScoredBuild};
use crate::report::episode_clusters::block_of;

/// Under this, a runner spends a budget on starting.
const LEAST_BUDGET_SECONDS: f64 = 5.0;
/// Each as a share of the median build.
const BUDGETS: [f64; 3] = [0.75, 0.5, 0.25];

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    FailFast,
    Confidence,
    Budget,
}

#[derive(Serialize)]
pub struct Saving {
    /// The flags of `firstfail test`.
    pub flags: String,
    #[serde(skip)]
    pub stop: Stop,
    #[serde(skip)]
    pub seconds_per_build: Estimate,
    pub seconds_saved: f64,
    pub seconds: f64,
    pub builds_cut: usize,
    pub failing: usize,
    pub missed: usize,
    /// Of the failing builds, those in which no test failed again.
    pub newly_failing: usize,
    pub newly_failing_missed: usize,
    /// Of those, the ones in which tests were left out.
    pub newly_failing_cut: usize,
}

struct Effect {
    seconds_saved: f64,
    is_cut: bool,
    is_missed: bool,
}

impl Saving {
    fn new(
        stop: Stop,
        flags: String,
        builds: &[ScoredBuild],
        effect: impl Fn(usize, &ScoredBuild) -> Effect,
    ) -> Option<Self> {
        let effects = builds.iter().enumerate().map(|(position, build)| (build, effect(position, build))).collect_vec();
        let by_block =
            effects.iter().enumerate().map(|(at, (_, own))| ("", block_of(at, builds.len()), own.seconds_saved));
        let count =
            |holds: fn(&ScoredBuild, &Effect) -> bool| effects.iter().filter(|(build, own)| holds(build, own)).count();
        Some(Self {
            flags,
            stop,
            seconds_per_build: bootstrap::clustered_estimate(&by_block.collect_vec())?,
            seconds_saved: effects.iter().map(|(_, own)| own.seconds_saved).sum(),
            seconds: builds.iter().map(|build| build.seconds).sum(),
            builds_cut: count(|_, own| own.is_cut),
            failing: count(|build, _| build.has_failed()),
            missed: count(|_, own| own.is_missed),
            newly_failing: count(|build, _| build.fails_anew()),
            newly_failing_missed: count(|build, own| build.fails_anew() && own.is_missed),
            newly_failing_cut: count(|build, own| build.fails_anew() && own.is_cut),
        })
    }

    /// In percent of the newly failing builds, with Clopper and Pearson's 95% interval.
    pub fn missed_percent(&self) -> Option<Estimate> {
        let (missed, all) = (self.newly_failing_missed as f64, self.newly_failing as f64);
        let quantile = |a, b, level| Beta::new(a, b).ok().map(|beta| beta.inverse_cdf(level));
        let low = quantile(missed, all - missed + 1.0, 0.025).unwrap_or(0.0);
        let high = quantile(missed + 1.0, all - missed, 0.975).unwrap_or(1.0);
        (all > 0.0).then(|| Estimate { mean: missed / all, interval: Some((low, high)), families: 1 }.scaled(100.0))
    }
}

/// With `method`. The first stops at the first failure, and so does the second if `method` is not the present order.
pub fn savings(backtest: &Backtest, method: &str) -> Vec<Saving> {
    let (builds, default) = (&backtest.builds, backtest.default_method());
    let flags =
        |method: &str, rest: &str| if method == default { rest.into() } else { format!("--method {method} {rest}") };
    let fail_fast = |method: &str| {
        Saving::new(Stop::FailFast, flags(method, "--fail-fast"), builds, |_, build| {
            let seconds_saved = build.first_failures.get(method).map_or(0.0, |first| build.seconds - first.seconds);
            Effect { seconds_saved, is_cut: seconds_saved > 0.0, is_missed: false }
        })
    };
    let usual_seconds = backtest.median_seconds();
    let under_budget = |share: &f64| {
        let (words, budget) = rounded_budget(share * usual_seconds);
        Saving::new(Stop::Budget, flags(method, &format!("--budget {words}")), builds, |_, build| {
            let is_cut = build.seconds > budget;
            // Only the first half of a budget goes to the likeliest tests.
            let is_late = build.first_failures.get(method).is_some_and(|first| first.start > budget / 2.0);
            Effect { seconds_saved: (build.seconds - budget).max(0.0), is_cut, is_missed: is_cut && is_late }
        })
    };
    let under_confidence = backtest.confidence.iter().map(|trial| {
        Saving::new(
            Stop::Confidence,
            flags(method, &format!("--confidence {}", trial.percent)),
            builds,
            |position, _| {
                let own = trial.builds[position];
                Effect { seconds_saved: own.seconds_saved, is_cut: own.is_cut, is_missed: own.is_missed }
            },
        )
    });
    let stopping = [method, backtest.present_method()].into_iter().unique().map(fail_fast);
    stopping
        .chain(under_confidence.rev())
        .chain(BUDGETS.iter().filter(|&share| share * usual_seconds >= LEAST_BUDGET_SECONDS).map(under_budget))
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::backtest::FirstFailure;

    #[test]
    fn savings_and_misses_are_those_worked_out_by_hand() {
        let build = |starts: Option<[f64; 2]>, fails_again| {
            let first = |start| FirstFailure { start, seconds: start + 5.0, ..FirstFailure::default() };
            let first_failures =
                ["original", "ours"].map(String::from).into_iter().zip(starts.into_iter().flatten().map(first));
            ScoredBuild {
                seconds: 120.0,
                fails_again,
                first_failures: first_failures.collect(),
                ..ScoredBuild::default()
            }
        };
        let backtest = Backtest {
            source: String::new(),
            cautions: Vec::new(),
            builds: vec![build(None, false), build(Some([100.0, 20.0]), false), build(Some([100.0, 0.0]), true)],
            methods: vec!["original", "ours"],
            builds_per_month: None,
            confidence: Vec::new(),
        };
        let all = savings(&backtest, "ours");
        let rows = all.iter().map(|own| (own.flags.as_str(), own.seconds_saved, own.missed)).collect_vec();
        let expected = [
            ("--fail-fast", 210.0, 0),
            ("--method original --fail-fast", 30.0, 0),
            ("--budget 90s", 90.0, 0),
            ("--budget 60s", 180.0, 0),
            ("--budget 30s", 270.0, 1),
        ];
        assert_eq!(rows, expected);
        let (low, high) = all[4].missed_percent().unwrap().interval.unwrap();
        assert!((low - 2.5).abs() < 0.01 && high == 100.0, "{low} {high}");
    }
}
