//! Tells which method would have served a project best, and what it would have saved: on its past builds for
//! `backtest`, and on the runs that `test` has recorded for `replay`.

mod confidence_trial;
mod failed_runs;
mod past_builds;
mod seeding;
pub mod source;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::history::{SuiteRecord, TestHistory};
use super::method::{METHODS, Orderer};
use crate::episode::CiHistory;
use crate::prioritize::ORIGINAL;
use crate::record::backtest::{Backtest, ScoredBuild};
use crate::report::backtest as report;
use crate::repository::Repository;
use crate::runners::RUNNERS;
use crate::support::progress::Progress;
use past_builds::PastBuilds;
use source::Source;

const CONFIDENCES: [f64; 3] = [80.0, 90.0, 95.0];
const SECONDS_PER_MONTH: f64 = 30.44 * 86_400.0;
/// A shorter span says too little about a month.
const SHORTEST_SPAN_SECONDS: i64 = 7 * 86_400;

/// A backtest, with what `test` would know after those builds.
pub struct PlayedBacktest {
    pub backtest: Backtest,
    ids: Vec<String>,
    past: CiHistory,
    suite: SuiteRecord,
}

/// `--confidence` is tried with `method`, or else with the one that the report recommends.
pub fn run(source: Source, method: Option<&str>) -> Result<PlayedBacktest> {
    let (description, cautions) = (source.description.clone(), source.subject.manifest.cautions.clone());
    let (progress, past_builds) = (Progress::new("Builds", source.subject.history.len()), PastBuilds::new(source));
    let (mut methods, mut past, mut builds) = (Orderer::all(None)?, CiHistory::new(past_builds.ids.len()), Vec::new());
    past_builds.play(&mut |build| {
        let (evidence, outcome) = (build.evidence(&past), build.outcome(&past));
        builds.extend(build.is_build.then(|| outcome.score(evidence, &mut methods)));
        methods.iter_mut().filter(|_| !outcome.is_partial).for_each(|method| method.learn(evidence, build.cycle));
        past.add(build.cycle);
        progress.step();
    })?;
    drop(progress);
    let adaptation = methods.iter_mut().find_map(Orderer::learnt);
    let mut suite = SuiteRecord { adaptation, ..SuiteRecord::default() };
    suite.add_builds(builds.clone());

    let mut backtest = of_builds(builds, description, cautions);
    let method = method.unwrap_or(report::recommended(&backtest));
    let percents = CONFIDENCES.par_iter().filter(|_| method != ORIGINAL);
    backtest.confidence =
        percents.map(|&percent| confidence_trial::run(&past_builds, method, percent)).collect::<Result<_>>()?;
    Ok(PlayedBacktest { backtest, ids: past_builds.ids, past, suite })
}

impl PlayedBacktest {
    /// Returns a sentence for the user.
    pub fn save_state(self, repository: &Repository) -> Result<String> {
        seeding::seed(repository, &self.ids, &self.past, self.suite)
    }
}

pub fn of_recorded_runs(repository: &Repository) -> Result<Backtest> {
    let mut recorded = Vec::new();
    for runner in RUNNERS {
        recorded.extend(TestHistory::load(&repository.state_folder, runner.name())?.suite.builds);
    }
    recorded.sort_by_key(|build| build.time);
    let builds = [failed_runs::read(&repository.state_folder)?, recorded].concat();
    ensure!(
        builds.iter().any(ScoredBuild::has_failed),
        "{} holds no run that had a failure; run `firstfail test` until one does, or `firstfail backtest` on past builds",
        repository.state_folder.display()
    );
    let caution = "the present order is taken to be that of the source files, which a runner may not keep";
    Ok(of_builds(builds, "the runs that `firstfail test` has recorded".into(), vec![caution.into()]))
}

fn of_builds(builds: Vec<ScoredBuild>, source: String, cautions: Vec<String>) -> Backtest {
    let times = builds.iter().filter_map(|build| build.time).collect_vec();
    let span = times.iter().minmax().into_option().map(|(first, last)| last - first);
    let span = span.filter(|&span| span >= SHORTEST_SPAN_SECONDS);
    let builds_per_month = span.map(|span| (times.len() - 1) as f64 * SECONDS_PER_MONTH / span as f64);
    Backtest { source, cautions, builds, methods: METHODS.into(), builds_per_month, confidence: Vec::new() }
}
