//! What `test` knows before its command starts, and after it has ended.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use itertools::Itertools;

use super::budget;
use super::candidates::{Candidates, OrderOptions};
use super::confidence::{self, Cut};
use super::coverage::schedule;
use super::history::TestHistory;
use super::options::Options;
use super::shards::ShardRun;
use crate::prioritize::ORIGINAL;
use crate::repository::Repository;
use crate::runners::status::{CommandExit, StopReason};
use crate::runners::{CommandLine, CoverageRequest, Events, Precedence};

pub struct Plan {
    pub repository: Repository,
    pub line: CommandLine,
    pub history: TestHistory,
    pub candidates: Candidates,
    /// The commit under test, noted before the run, since the user may commit during it.
    pub head: Option<String>,
    pub precedences: Vec<Precedence>,
    pub budget: Option<Duration>,
    pub shard_run: Option<ShardRun>,
    /// Under `--confidence`, how far the run goes, and the tests or classes beyond that.
    pub cut: Option<Cut>,
    pub left_out: Vec<String>,
    pub coverage: Option<CoverageRequest>,
}

pub struct FinishedRun {
    pub events: Events,
    pub exit: CommandExit,
    pub exit_code: Option<i32>,
    pub stop: Option<StopReason>,
    pub started: SystemTime,
    pub seconds: f64,
}

impl Plan {
    pub fn new(options: &Options, line: CommandLine) -> Result<Self> {
        let (repository, runner) = (options.state.repository()?.readable()?, line.runner);
        let head = repository.commit("HEAD");
        let shard_run = ShardRun::start(options.shard, &repository.state_folder, runner, head.as_deref())?;
        let history = TestHistory::load(&repository.state_folder, runner.name())?;
        let base = repository
            .base(&options.state.named_base(&options.base), &history.commits, |path| runner.may_hold_tests(path));
        let ordering =
            OrderOptions { method: &options.method, subject: options.subject.as_deref(), explains: options.explain };
        let candidates = Candidates::new(&repository, runner, &history, base, ordering)?;
        let precedences = history.all_precedences(&repository.state_folder, runner.name())?;
        let cut = options.confidence.map(|percent| {
            let samples = confidence::samples(&history.suite.builds, &candidates.method);
            Cut::choose(percent, &samples, history.most_times_left_out())
        });
        let has_unknown_tests = candidates.discovered_ids().iter().any(|id| !history.tests.contains_key(id));
        let mut coverage = schedule::request(&history, has_unknown_tests || history.runs == 0);
        coverage.take_if(|_| options.no_coverage || !runner.measures_coverage());
        if let Some(request) = &mut coverage {
            request.project_files = repository.files()?;
        }
        let (budget, left_out) = (options.budget, Vec::new());
        let plan = Self {
            repository,
            line,
            history,
            candidates,
            head,
            precedences,
            budget,
            shard_run,
            cut,
            left_out,
            coverage,
        };
        Ok(Self { left_out: plan.units_beyond_cut(), ..plan })
    }

    /// It is empty where the runner is to keep its own order.
    pub fn order(&self) -> Vec<&str> {
        let order = self.candidates.order();
        match self.budget {
            Some(_) => budget::with_waiting_tests(order, &self.history),
            None if self.candidates.method == ORIGINAL => Vec::new(),
            None => order,
        }
    }

    /// A class stays if any of its tests does, and so does every test that another is known to depend on.
    fn units_beyond_cut(&self) -> Vec<String> {
        let Some(cut @ Cut::At { .. }) = &self.cut else { return Vec::new() };
        let (kept, beyond): (Vec<_>, Vec<_>) =
            self.candidates.needed_shares().partition(|&(_, share)| cut.keeps(share));
        let unit = |id| self.line.runner.selectable_unit(id);
        let needed = self.precedences.iter().map(|(first, _)| first.as_str());
        let kept: HashSet<&str> = kept.into_iter().map(|(id, _)| id).chain(needed).map(unit).collect();
        beyond
            .into_iter()
            .map(|(id, _)| unit(id))
            .filter(|unit| !kept.contains(unit))
            .unique()
            .map(String::from)
            .collect()
    }
}
