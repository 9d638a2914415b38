//! What earlier CI cycles say of each test, kept as running sums so that the cycles need not be read again.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::running_means::{LATEST_RUN_WEIGHT, RunningMeans};
use crate::subject::{Cycle, Run, TestIndex};

/// How many of a test's verdicts are kept one by one.
pub const KEPT_VERDICTS: usize = 10;
/// The weight of the latest verdict in the quickest running mean.
pub const QUICK_DECAY: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct CycleVerdict {
    /// Counted from 0.
    pub cycle: usize,
    /// Whether any of the test's runs in that cycle failed.
    pub failed: bool,
    /// Of its last timed run in that cycle.
    pub seconds: Option<f32>,
}

/// Running means of a test's verdicts, in which the latest weighs .8, .2 and .05.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DecayedFailures {
    pub quick: f64,
    pub medium: f64,
    pub slow: f64,
}

/// What a test's single runs show, beyond its one verdict for each cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunStatistics {
    /// These three describe its runs in the last cycle that it ran in.
    pub failed_share: f32,
    pub last_failed: bool,
    pub log_count: f32,
    /// Running means of its share of failed runs, less that of the whole cycle.
    pub slow_excess: f32,
    pub quick_excess: f32,
    /// A running mean of the ratio of those shares, which is high if it failed when few others did.
    pub relative_failure_share: f32,
}

/// `firstfail test` stores the fields that its model reads. Most are empty for a test that has never failed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRecord {
    /// How many cycles it ran in, and how many it failed in.
    pub cycles: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub failures: usize,
    pub last_cycle: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub last_failure: Option<usize>,
    /// How many cycles it has passed in since it last failed.
    #[serde(skip_serializing_if = "is_default")]
    pub passes_since_failure: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub decayed: DecayedFailures,
    /// A running mean of how often its verdict differed from the one before, and how often it did in all.
    #[serde(skip_serializing_if = "is_default")]
    pub transition_rate: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub transitions: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub runs: RunStatistics,
    #[serde(skip)]
    pub running: RunningMeans,
    /// Newest first.
    #[serde(skip)]
    pub latest: VecDeque<CycleVerdict>,
    #[serde(skip)]
    pub cycles_since_transition: Option<usize>,
    #[serde(skip)]
    pub first_cycle: Option<usize>,
    /// Of its last timed run, and of its longest.
    #[serde(skip)]
    pub last_seconds: Option<f64>,
    #[serde(skip)]
    pub longest_seconds: f64,
    #[serde(skip)]
    seconds: f64,
    #[serde(skip)]
    timed_runs: usize,
}

/// For fields that a stored record leaves out.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl RunStatistics {
    /// `cycle_share` is the share of all the cycle's runs that failed.
    fn add(&mut self, runs: &[&Run], cycle_share: f32) {
        let share = runs.iter().filter(|run| run.failed).count() as f32 / runs.len() as f32;
        (self.failed_share, self.log_count) = (share, (runs.len() as f32).ln());
        self.last_failed = runs.last().is_some_and(|run| run.failed);
        self.slow_excess += 0.2 * (share - cycle_share - self.slow_excess);
        self.quick_excess += 0.5 * (share - cycle_share - self.quick_excess);
        if cycle_share > 0.0 {
            self.relative_failure_share += 0.3 * ((share / cycle_share).sqrt() / 3.0 - self.relative_failure_share);
        }
    }
}

/// A running mean after one more verdict, which weighs `weight`.
pub fn decayed(mean: f64, failed: bool, weight: f64) -> f64 {
    weight * f64::from(failed) + (1.0 - weight) * mean
}

impl TestRecord {
    /// The closest record to one of which only the running means were kept, after that many cycles.
    pub fn of_running_means(running: RunningMeans, cycles: usize) -> Self {
        let mut record = Self { cycles, last_cycle: cycles.checked_sub(1), running, ..Self::default() };
        if running.failures > 0.0 {
            let passes = (running.failures / LATEST_RUN_WEIGHT).log(1.0 - LATEST_RUN_WEIGHT).round() as usize;
            let mut recent = Self { cycles: cycles.saturating_sub(passes + 1), ..record };
            for age in (0..=passes).rev() {
                recent.add(CycleVerdict {
                    cycle: cycles.saturating_sub(age + 1),
                    failed: age == passes,
                    seconds: None,
                });
            }
            record = recent;
        }
        record
    }

    /// For a stored record, which keeps only the running mean of its durations.
    pub fn with_running_means(self, running: RunningMeans) -> Self {
        let (seconds, timed_runs) = running.seconds.map_or((0.0, 0), |seconds| (seconds, 1));
        Self { running, last_seconds: running.seconds, longest_seconds: seconds, seconds, timed_runs, ..self }
    }

    /// 0 until a run is timed.
    pub fn mean_seconds(&self) -> f64 {
        self.seconds / self.timed_runs.max(1) as f64
    }

    /// Whether it failed in the last cycle that it ran in.
    pub fn is_failing(&self) -> bool {
        self.passes_since_failure == Some(0)
    }

    fn add(&mut self, verdict @ CycleVerdict { cycle, failed, .. }: CycleVerdict) {
        if self.cycles > 0 {
            let differs = self.is_failing() != failed;
            self.transition_rate = 0.8 * self.transition_rate + 0.2 * f64::from(differs);
            self.transitions += usize::from(differs);
            self.cycles_since_transition =
                if differs { Some(0) } else { self.cycles_since_transition.map(|cycles| cycles + 1) };
        }
        self.first_cycle.get_or_insert(cycle);
        self.last_cycle = Some(cycle);
        self.latest.truncate(KEPT_VERDICTS - 1);
        self.latest.push_front(verdict);
        (self.cycles, self.failures) = (self.cycles + 1, self.failures + usize::from(failed));
        self.last_failure = failed.then_some(cycle).or(self.last_failure);
        self.passes_since_failure = if failed { Some(0) } else { self.passes_since_failure.map(|passes| passes + 1) };
        let DecayedFailures { quick, medium, slow } = &mut self.decayed;
        for (mean, weight) in [(quick, QUICK_DECAY), (medium, 0.2), (slow, 0.05)] {
            *mean = decayed(*mean, failed, weight);
        }
    }
}

/// Grows by one cycle at a time, and only once that cycle has been ordered.
#[derive(Clone, Debug)]
pub struct CiHistory {
    pub cycles: usize,
    records: Vec<TestRecord>,
}

impl CiHistory {
    pub fn new(tests: usize) -> Self {
        Self { cycles: 0, records: vec![TestRecord::default(); tests] }
    }

    pub fn of_records(cycles: usize, records: Vec<TestRecord>) -> Self {
        Self { cycles, records }
    }

    pub fn of(&self, test: TestIndex) -> &TestRecord {
        &self.records[test as usize]
    }

    pub fn add(&mut self, cycle: &Cycle) {
        let failed_share = cycle.runs.iter().filter(|run| run.failed).count() as f32 / cycle.runs.len() as f32;
        cycle.for_each_test(|test, runs| {
            let record = &mut self.records[test as usize];
            record.runs.add(runs, failed_share);
            record.running.add(runs.iter().any(|run| run.failed), runs.iter().map(|run| run.seconds).sum());
            let seconds = runs.iter().rev().find_map(|run| run.seconds).map(|seconds| seconds as f32);
            record.add(CycleVerdict { cycle: self.cycles, failed: runs.iter().any(|run| run.failed), seconds });
            for seconds in runs.iter().filter_map(|run| run.seconds) {
                (record.seconds, record.timed_runs) = (record.seconds + seconds, record.timed_runs + 1);
                (record.last_seconds, record.longest_seconds) = (Some(seconds), record.longest_seconds.max(seconds));
            }
        });
        self.cycles += 1;
    }
}
