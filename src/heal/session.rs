//! One run of a suite, and the means to run its tests again.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use itertools::Itertools;

use super::graph::Graph;
use super::memory::Memory;
use super::rerun::{Rerun, Test};
use crate::runners::rig::{Request, Rig, Setup};
use crate::runners::{Events, Instructions, Outcome};

/// Of one kind, for one test.
const MOST_RESOURCES: usize = 100;
/// Reruns may cost as much as this many first runs, or else these seconds.
const RUNS_ALLOWED: f64 = 2.0;
const LEAST_ALLOWANCE: f64 = 5.0;

/// What was started and run after the first run.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub processes: usize,
    pub tests: usize,
    /// As expected from the first run.
    pub seconds: f64,
}

pub struct Session<'a> {
    pub rig: Rig<'a>,
    /// As they first ran. Elsewhere a test is its position here.
    pub tests: Vec<Test>,
    pub events: Events,
    pub spent: Cost,
    pub started: SystemTime,
    pub ended: Instant,
    /// For all that follows the first run.
    pub time: Duration,
    /// Of the first run.
    pub wall_seconds: f64,
    startup_seconds: f64,
    /// The seconds after which what is optional stops.
    pub allowance: Option<f64>,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.processes += other.processes;
        self.tests += other.tests;
        self.seconds += other.seconds;
    }
}

impl<'a> Session<'a> {
    pub fn start(setup: Setup<'a>, instructions: Instructions, time: Duration) -> Result<Self> {
        let (started, clock) = (SystemTime::now(), Instant::now());
        let (rig, mut events) = Rig::start(setup, instructions)?;
        let (tests, wall_seconds) = (Test::all_of(&mut events), clock.elapsed().as_secs_f64());
        let startup_seconds = events.startup_seconds(wall_seconds);
        let (spent, ended) = (Cost::default(), Instant::now());
        Ok(Self { rig, tests, events, spent, started, ended, time, wall_seconds, startup_seconds, allowance: None })
    }

    /// From now on, what is optional stops once the reruns have cost about twice the first run.
    pub fn limit_cost(&mut self) {
        self.allowance = Some((RUNS_ALLOWED * self.wall_seconds).max(LEAST_ALLOWANCE));
    }

    /// Of the allowance. Costs go by the first run's times, so that a busy machine makes the same attempts.
    pub fn seconds_left(&self) -> f64 {
        self.allowance.map_or(f64::INFINITY, |allowance| allowance - self.spent.seconds)
    }

    pub fn seconds_of(&self, tests: &[usize]) -> f64 {
        let startup = if self.rig.is_quick() { 0.0 } else { self.startup_seconds };
        startup + tests.iter().map(|&at| self.tests[at].seconds).sum::<f64>()
    }

    fn ids(&self) -> Vec<&str> {
        self.tests.iter().map(|test| test.id.as_str()).collect()
    }

    pub fn place(&self, id: &str) -> Option<usize> {
        self.tests.iter().position(|test| test.id == id)
    }

    /// By test: its rank in the suite's own order, where the runner tells that.
    pub fn own_ranks(&self) -> Vec<usize> {
        let ranks: HashMap<&String, usize> = self.events.own_order.iter().zip(0..).collect();
        self.tests.iter().enumerate().map(|(at, test)| ranks.get(&test.id).copied().unwrap_or(at)).collect()
    }

    /// Those before it in that order, unless they are the ones that it had before it.
    pub fn usual_forerunners(&self, test: usize) -> Option<Vec<usize>> {
        let ranks = self.own_ranks();
        let earlier = (0..ranks.len()).filter(|&other| ranks[other] < ranks[test]).sorted_by_key(|&other| ranks[other]);
        Some(earlier.collect_vec()).filter(|own| *own != self.forerunners(test))
    }

    /// Those that ran before it in its process.
    pub fn forerunners(&self, test: usize) -> Vec<usize> {
        (0..test).filter(|&other| self.tests[other].process == self.tests[test].process).collect()
    }

    pub fn graph(&self, memory: &Memory) -> Graph {
        Graph::new(&self.ids(), &self.failed(), self.own_ranks(), memory)
    }

    pub fn failed(&self) -> Vec<usize> {
        self.tests.iter().positions(|test| test.outcome == Outcome::Failed).collect()
    }

    pub fn time_left(&self) -> Duration {
        self.time.saturating_sub(self.ended.elapsed())
    }

    /// In a fresh process.
    pub fn after(&mut self, before: &[usize], test: usize) -> Result<Rerun> {
        let events = self.run(&[before, &[test]].concat(), true, false)?;
        Ok(Rerun::of(&self.tests[test], &events))
    }

    /// Nothing runs once the time is up.
    pub fn run(&mut self, tests: &[usize], is_fresh: bool, has_more_time: bool) -> Result<Events> {
        let (limit, seconds) = (self.limit(tests, self.rig.is_quick()), self.seconds_of(tests));
        if limit.is_zero() {
            return Ok(Events::default());
        }
        let processes = usize::from(is_fresh || !self.rig.is_live());
        self.spent += Cost { processes, tests: tests.len(), seconds };
        let tests = &tests.iter().map(|&at| self.tests[at].id.as_str()).collect_vec();
        self.rig.run(Request { tests, is_fresh, has_more_time, limit })
    }

    /// So generous that only a hang meets it.
    pub fn limit(&self, tests: &[usize], is_quick: bool) -> Duration {
        let seconds: f64 = tests.iter().map(|&at| self.tests[at].seconds).sum();
        let usual = Duration::from_secs_f64((20.0 * seconds + 10.0).min(1e9));
        if is_quick { usual.min(self.time_left()) } else { self.time_left() }
    }

    /// A write shows only where it changes something, so those of earlier runs are kept.
    pub fn note(&self, memory: &mut Memory) {
        memory.runs = memory.runs.saturating_add(1);
        for test in self.tests.iter().filter(|test| test.outcome != Outcome::Skipped) {
            let record = memory.tests.entry(test.id.clone()).or_default();
            (record.seconds, record.runs, record.last_run) = (test.seconds, record.runs.saturating_add(1), memory.runs);
            let wrote = test.detail.wrote.iter().cloned().chain(std::mem::take(&mut record.wrote));
            record.wrote = wrote.take(MOST_RESOURCES).collect();
            record.used = test.detail.used.iter().take(MOST_RESOURCES).cloned().collect();
        }
    }
}
