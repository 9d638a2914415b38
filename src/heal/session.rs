//! One run of a suite, and the means to run its tests again.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::graph::Graph;
use super::memory::Memory;
use crate::runners::rig::{Request, Rig, Sequence, Setup};
use crate::runners::{Detail, Events, Outcome};

/// Of one kind, for one test.
const MOST_RESOURCES: usize = 100;

pub struct Test {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// Those that were not skipped. On the JVM, a method's cases share its id.
    pub cases: usize,
    pub detail: Detail,
}

/// What was started and run after the first run.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub processes: usize,
    pub tests: usize,
}

/// How a test did when it ran again.
pub struct Rerun {
    /// `None` if it did not run.
    pub outcome: Option<Outcome>,
    pub detail: Detail,
    /// A runner may refuse an order.
    pub is_last: bool,
    pub first: Option<String>,
}

pub struct Session<'a> {
    pub rig: Rig<'a>,
    /// As they first ran. Elsewhere a test is its position here.
    pub tests: Vec<Test>,
    pub events: Events,
    pub spent: Cost,
    pub ended: Instant,
    /// For all that follows the first run.
    pub time: Duration,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.processes += other.processes;
        self.tests += other.tests;
    }
}

impl Rerun {
    /// A class whose set-up failed stands for its tests. If fewer cases pass than first ran, some were skipped.
    pub fn of(test: &Test, mut events: Events) -> Self {
        let is_own = |id: &str| {
            id.strip_prefix(&test.id)
                .is_some_and(|rest| rest.is_empty() || (rest.starts_with('#') && !test.id.contains("::")))
        };
        let own = events.ended.iter().filter(|ended| is_own(&ended.id)).collect_vec();
        let count = |outcome| own.iter().filter(|ended| ended.outcome == outcome).count();
        // As when its class fails in tearing down.
        let has_failed = count(Outcome::Failed) > 0
            || events.ended.iter().any(|ended| {
                ended.outcome == Outcome::Failed
                    && test
                        .id
                        .strip_prefix(&ended.id)
                        .is_some_and(|rest| rest.starts_with('#') && !ended.id.contains("::"))
            });
        let outcome = match count(Outcome::Passed) {
            _ if has_failed => Some(Outcome::Failed),
            passed if passed >= test.cases.max(1) => Some(Outcome::Passed),
            _ => (!own.is_empty()).then_some(Outcome::Skipped),
        };
        let is_last = events.ended.last().is_some_and(|ended| is_own(&ended.id));
        Self {
            outcome,
            is_last,
            first: events.ended.first().map(|ended| ended.id.clone()),
            detail: events.details.remove(&test.id).unwrap_or_default(),
        }
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Some(Outcome::Passed)
    }

    pub fn has_failed(&self) -> bool {
        self.outcome == Some(Outcome::Failed)
    }
}

impl<'a> Session<'a> {
    pub fn start(setup: Setup<'a>, sequence: Sequence, time: Duration) -> Result<Self> {
        let mut rig = Rig::new(setup)?;
        let mut events = rig.first_run(sequence)?;
        let (mut details, mut tests): (HashMap<_, _>, IndexMap<&str, Test>) =
            (std::mem::take(&mut events.details), IndexMap::new());
        for ended in &events.ended {
            let detail = details.remove(&ended.id).unwrap_or_default();
            let blank = Test { id: ended.id.clone(), outcome: Outcome::Skipped, seconds: 0.0, cases: 0, detail };
            let test = tests.entry(&ended.id).or_insert(blank);
            test.seconds += ended.seconds;
            test.cases += usize::from(ended.outcome != Outcome::Skipped);
            if test.outcome != Outcome::Failed && ended.outcome != Outcome::Skipped {
                test.outcome = ended.outcome;
            }
        }
        let tests = tests.into_values().collect();
        Ok(Self { rig, tests, events, spent: Cost::default(), ended: Instant::now(), time })
    }

    fn ids(&self) -> Vec<&str> {
        self.tests.iter().map(|test| test.id.as_str()).collect()
    }

    pub fn place(&self, id: &str) -> Option<usize> {
        self.tests.iter().position(|test| test.id == id)
    }

    /// By test: its rank in the suite's own order, where the runner tells that.
    pub fn own_ranks(&self) -> Vec<usize> {
        let ranks: HashMap<&String, usize> = self.events.listed.iter().zip(0..).collect();
        self.tests.iter().enumerate().map(|(at, test)| ranks.get(&test.id).copied().unwrap_or(at)).collect()
    }

    /// Those before it in that order, unless they are the ones that it had before it.
    pub fn usual_forerunners(&self, test: usize) -> Option<Vec<usize>> {
        let ranks = self.own_ranks();
        let earlier = (0..ranks.len()).filter(|&other| ranks[other] < ranks[test]).sorted_by_key(|&other| ranks[other]);
        Some(earlier.collect_vec()).filter(|own| !own.iter().copied().eq(0..test))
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

    /// The tests, with a limit so generous that only a hang meets it.
    pub fn request(&self, before: &[usize], test: usize) -> (Vec<&str>, Duration) {
        let all = || before.iter().chain([&test]).map(|&at| &self.tests[at]);
        let usual = Duration::from_secs_f64((20.0 * all().map(|test| test.seconds).sum::<f64>() + 10.0).min(1e9));
        let limit = if self.rig.is_quick() { usual.min(self.time_left()) } else { self.time_left() };
        (all().map(|test| test.id.as_str()).collect(), limit)
    }

    /// In a fresh process.
    pub fn after(&mut self, before: &[usize], test: usize) -> Result<Rerun> {
        self.rerun(before, test, true, false)
    }

    /// Nothing runs once the time is up.
    pub fn rerun(&mut self, before: &[usize], test: usize, is_fresh: bool, has_more_time: bool) -> Result<Rerun> {
        let (ids, limit) = self.request(before, test);
        if limit.is_zero() {
            return Ok(Rerun::of(&self.tests[test], Events::default()));
        }
        let ids = ids.into_iter().map(String::from).collect_vec();
        let processes = usize::from(is_fresh || !self.rig.is_live());
        let tests = &ids.iter().map(String::as_str).collect_vec();
        let events = self.rig.run(Request { tests, is_fresh, has_more_time, limit })?;
        self.spent += Cost { processes, tests: tests.len() };
        Ok(Rerun::of(&self.tests[test], events))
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
