//! One run of a suite, and the means to run its tests again within limits of time and cost.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use itertools::Itertools;

use super::graph::TestGraph;
use super::history::HealingHistory;
use super::rerun::{FirstRunTest, Rerun};
use crate::runners::{Events, Instructions, Outcome, RerunRequest, Rerunner, RunSetup};

/// The history keeps at most this many written resources of a test, and as many used ones.
const MAX_RESOURCES: usize = 100;
/// Reruns may cost this many times the first run, or `MIN_ALLOWANCE_SECONDS` if that is more.
const ALLOWANCE_IN_FIRST_RUNS: f64 = 2.0;
const MIN_ALLOWANCE_SECONDS: f64 = 5.0;

/// The processes that were started and the tests that were run after the first run.
#[derive(Clone, Copy, Default)]
pub struct RerunCost {
    pub processes: usize,
    pub tests: usize,
    /// Not measured, but expected from the durations in the first run.
    pub seconds: f64,
}

pub struct Session<'a> {
    pub rerunner: Rerunner<'a>,
    /// In the order of the first run. The rest of this module refers to a test by its index here.
    pub tests: Vec<FirstRunTest>,
    /// The events of the first run, and when it started and ended.
    pub events: Events,
    pub started: SystemTime,
    pub ended: Instant,
    pub first_run_seconds: f64,
    startup_seconds: f64,
    /// The hard limit on everything that follows the first run.
    pub time_for_reruns: Duration,
    /// Optional reruns stop once the seconds in `spent` reach this.
    pub allowance: Option<f64>,
    pub spent: RerunCost,
}

impl AddAssign for RerunCost {
    fn add_assign(&mut self, other: Self) {
        self.processes += other.processes;
        self.tests += other.tests;
        self.seconds += other.seconds;
    }
}

impl<'a> Session<'a> {
    /// Makes the first run.
    pub fn start(setup: RunSetup<'a>, instructions: Instructions, time_for_reruns: Duration) -> Result<Self> {
        let (started, clock) = (SystemTime::now(), Instant::now());
        let (rerunner, mut events) = Rerunner::start(setup, instructions)?;
        let first_run_seconds = clock.elapsed().as_secs_f64();
        Ok(Self {
            rerunner,
            tests: FirstRunTest::take_all(&mut events),
            startup_seconds: events.startup_seconds(first_run_seconds),
            events,
            started,
            ended: Instant::now(),
            first_run_seconds,
            time_for_reruns,
            allowance: None,
            spent: RerunCost::default(),
        })
    }

    /// Sets the allowance to about twice the first run.
    pub fn limit_cost(&mut self) {
        self.allowance = Some((ALLOWANCE_IN_FIRST_RUNS * self.first_run_seconds).max(MIN_ALLOWANCE_SECONDS));
    }

    /// In expected seconds and not measured ones, so that a busy machine makes the same attempts.
    pub fn allowance_left(&self) -> f64 {
        self.allowance.map_or(f64::INFINITY, |allowance| allowance - self.spent.seconds)
    }

    /// How long these tests should take in a fresh process.
    pub fn expected_seconds(&self, tests: &[usize]) -> f64 {
        let startup = if self.rerunner.can_fork() { 0.0 } else { self.startup_seconds };
        startup + self.test_seconds(tests)
    }

    fn test_seconds(&self, tests: &[usize]) -> f64 {
        tests.iter().map(|&test| self.tests[test].seconds).sum()
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.tests.iter().position(|test| test.id == id)
    }

    /// Each test's rank in the suite's default order, or in the first run if the runner does not report that order.
    pub fn default_ranks(&self) -> Vec<usize> {
        let ranks: HashMap<&String, usize> = self.events.default_order.iter().zip(0..).collect();
        self.tests.iter().enumerate().map(|(index, test)| ranks.get(&test.id).copied().unwrap_or(index)).collect()
    }

    /// The tests before this one in the default order, unless just those ran before it in the first run.
    pub fn default_predecessors_if_different(&self, test: usize) -> Option<Vec<usize>> {
        let ranks = self.default_ranks();
        let earlier = (0..ranks.len()).filter(|&other| ranks[other] < ranks[test]).sorted_by_key(|&other| ranks[other]);
        Some(earlier.collect_vec()).filter(|earlier| *earlier != self.predecessors(test))
    }

    /// The tests that ran before this one in its process.
    pub fn predecessors(&self, test: usize) -> Vec<usize> {
        (0..test).filter(|&other| self.tests[other].process == self.tests[test].process).collect()
    }

    pub fn graph(&self, history: &HealingHistory) -> TestGraph {
        let ids = self.tests.iter().map(|test| test.id.as_str()).collect_vec();
        TestGraph::new(&ids, &self.failed(), self.default_ranks(), history)
    }

    pub fn failed(&self) -> Vec<usize> {
        self.tests.iter().positions(|test| test.outcome == Outcome::Failed).collect()
    }

    pub fn time_left(&self) -> Duration {
        self.time_for_reruns.saturating_sub(self.ended.elapsed())
    }

    /// Runs the test after these others, in a fresh process.
    pub fn run_after(&mut self, before: &[usize], test: usize) -> Result<Rerun> {
        let events = self.run(&[before, &[test]].concat(), true, false)?;
        Ok(Rerun::of(&self.tests[test], &events))
    }

    /// Once the time is up, this runs nothing and returns no events.
    pub fn run(&mut self, tests: &[usize], needs_fresh_process: bool, has_more_time: bool) -> Result<Events> {
        let limit = self.time_limit(tests, self.rerunner.can_fork());
        if limit.is_zero() {
            return Ok(Events::default());
        }
        let processes = usize::from(needs_fresh_process || !self.rerunner.has_server());
        self.spent += RerunCost { processes, tests: tests.len(), seconds: self.expected_seconds(tests) };
        let tests = &tests.iter().map(|&test| self.tests[test].id.as_str()).collect_vec();
        self.rerunner.run(RerunRequest { tests, needs_fresh_process, has_more_time, limit })
    }

    /// A limit for one rerun, so generous that only a hang reaches it.
    pub fn time_limit(&self, tests: &[usize], can_fork: bool) -> Duration {
        let generous = Duration::from_secs_f64((20.0 * self.test_seconds(tests) + 10.0).min(1e9));
        if can_fork { generous.min(self.time_left()) } else { self.time_left() }
    }

    /// Adds each test's duration and resources to the history.
    pub fn record_first_run(&self, history: &mut HealingHistory) {
        let run = history.begin_run();
        for test in self.tests.iter().filter(|test| test.outcome != Outcome::Skipped) {
            let record = history.tests.entry(test.id.clone()).or_default();
            record.seconds = test.seconds;
            record.runs = record.runs.saturating_add(1);
            record.last_run = run;
            // A write is seen only when it changes a value, so the writes of earlier runs are kept.
            let wrote = test.detail.wrote.iter().cloned().chain(std::mem::take(&mut record.wrote));
            record.wrote = wrote.take(MAX_RESOURCES).collect();
            record.used = test.detail.used.iter().take(MAX_RESOURCES).cloned().collect();
        }
    }
}
