//! The features that earlier builds give.

use super::features::{BuildFeatures, OwnFeatures, RecordFeatures, TestFeatures, TestRow};
use crate::episode::{BuildEvidence, TestRecord};
use crate::graph::log_count;

/// 1 for the last cycle, and falling from there.
pub fn recency(cycles_ago: usize) -> f32 {
    (cycles_ago.max(1) as f32).sqrt().recip()
}

impl RecordFeatures {
    /// `cycles` is how many the history has.
    pub fn of(record: &TestRecord, cycles: usize) -> Self {
        let idle = record.last_cycle.map_or(0.0, |last| log_count(cycles.saturating_sub(last)));
        Self {
            quick_decay: record.decayed.quick as f32,
            medium_decay: record.decayed.medium as f32,
            slow_decay: record.decayed.slow as f32,
            failure_recency_in_own_runs: record.passes_since_failure.map_or(0.0, |passes| recency(passes + 1)),
            failure_recency_in_cycles: record.last_failure.map_or(0.0, |last| recency(cycles.saturating_sub(last))),
            has_failed: f32::from(record.last_failure.is_some()),
            failure_rate: record.failures as f32 / (record.cycles as f32 + 1.0),
            is_new: f32::from(record.cycles == 0),
            log_cycles_run: (record.cycles as f32).ln_1p() / 4.0,
            log_seconds: record.running.seconds.unwrap_or(0.0).max(0.0).ln_1p() as f32 / 10.0,
            log_idle_cycles: idle,
            idle_after_failure: idle * record.decayed.quick as f32,
            transition_rate: record.transition_rate as f32,
            last_cycle_failed_share: record.runs.failed_share,
            last_run_failed: f32::from(record.runs.last_failed),
            last_cycle_log_runs: record.runs.log_count,
            slow_excess: record.runs.slow_excess,
            quick_excess: record.runs.quick_excess,
            relative_failure_share: record.runs.relative_failure_share,
        }
    }
}

impl BuildFeatures {
    /// For a build of which no change is known.
    pub fn of_records(BuildEvidence { past, tests, .. }: BuildEvidence) -> Self {
        let row = |&test| TestRow {
            record: RecordFeatures::of(past.of(test), past.cycles),
            own: OwnFeatures::default(),
            exposing: TestFeatures::default(),
            is_failing: false,
            count: 1.0,
        };
        Self { tests: tests.iter().map(row).collect(), suspects: Vec::new() }
    }
}
