//! A test's CI record as numbers.

use itertools::Itertools;

use crate::episode::{Past, TestRecord, Verdict};
use crate::subject::TestIndex;

/// How many of a test's latest verdicts are seen one by one.
pub const STEPS: usize = 8;
pub const STEP: usize = 3;
pub const SUMMARY: usize = 8;
const WINDOW_VERDICTS: usize = 10;
pub const WINDOW: usize = WINDOW_VERDICTS + 4;

#[derive(Clone, Copy)]
pub struct State {
    pub steps: [[f32; STEP]; STEPS],
    pub summary: [f32; SUMMARY],
    /// DeepOrder's inputs.
    pub window: [f32; WINDOW],
}

impl State {
    /// How often a test runs in the coming cycle is no part of it: a test is run again because it failed.
    pub fn of(past: &Past, test: TestIndex) -> Self {
        let record = past.of(test);
        let nearness = |cycle: usize| ((past.cycles - cycle) as f32).sqrt().recip();
        let mut steps = [[0.0; STEP]; STEPS];
        for (step, &Verdict { cycle, failed }) in steps.iter_mut().rev().zip(&record.latest) {
            *step = [f32::from(failed), f32::from(!failed), nearness(cycle)];
        }
        let (runs, failures) = (record.cycles as f32, record.failures as f32);
        let summary = [
            f32::from(runs == 0.0),
            runs.ln_1p() / 4.0,
            f32::from(failures > 0.0),
            failures / runs.max(1.0),
            record.last_failure.map_or(0.0, nearness),
            record.decayed.quick as f32,
            record.decayed.medium as f32,
            record.mean_seconds().ln_1p() as f32 / 10.0,
        ];
        Self { steps, summary, window: window(past.cycles, record) }
    }
}

/// The latest verdicts, as 1 for a failure and -1 for a pass; then the duration, the time since the last run, how far
/// back the last failure lies, and how often the verdict turned.
fn window(cycles: usize, record: &TestRecord) -> [f32; WINDOW] {
    let latest = record.latest.iter().take(WINDOW_VERDICTS).map(|verdict| verdict.failed).collect_vec();
    let mut window = [0.0; WINDOW];
    window.iter_mut().zip(&latest).for_each(|(cell, &failed)| *cell = if failed { 1.0 } else { -1.0 });
    window[WINDOW_VERDICTS..].copy_from_slice(&[
        record.mean_seconds().ln_1p() as f32 / 10.0,
        record.latest.front().map_or(0.0, |last| ((cycles - last.cycle) as f32).ln_1p() / 4.0),
        record.passes_since_failure.map_or(0.0, |passes| (passes as f32 + 1.0).sqrt().recip()),
        latest.iter().tuple_windows().filter(|(a, b)| a != b).count() as f32 / WINDOW_VERDICTS as f32,
    ]);
    window
}
