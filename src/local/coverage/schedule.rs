//! Decides which tests a run measures, so that over a series of runs coverage adds less than a tenth to their time.
//!
//! A measurement is charged to a debt, which later runs pay off. Until then no test is measured a second time.

use crate::local::history::{KnownTest, TestHistory};
use crate::runners::CoverageRequest;

/// The share of each run's time that pays off the debt.
const ALLOWED_SHARE: f64 = 0.07;
const RUNS_UNTIL_STALE: u32 = 20;
/// The shares of a measured test's time that are charged at the least, and where its usual time is unknown. The first
/// stands for the work between tests.
const LEAST_CHARGE: f64 = 0.25;
const CHARGE_IF_UNTIMED: f64 = 0.5;

/// `None` if nothing is to be measured. The request has no files yet.
pub fn request(history: &TestHistory, has_unknown_tests: bool) -> Option<CoverageRequest> {
    let ids_where = |holds: &dyn Fn(&KnownTest) -> bool| {
        history.tests.iter().filter(|(_, known)| holds(known)).map(|(id, _)| id.clone()).collect::<Vec<_>>()
    };
    let is_fresh =
        |known: &KnownTest| known.measured_in.is_some_and(|run| history.runs.saturating_sub(run) < RUNS_UNTIL_STALE);
    // In debt, a new test waits for its second run, since a case whose id is random would be new every time.
    let is_in_debt = history.suite.coverage_debt > 0.0;
    let is_due = |known: &KnownTest| {
        history.is_current(known) && if is_in_debt { known.measured_in.is_none() } else { !is_fresh(known) }
    };
    let due = ids_where(&is_due);
    let is_wanted = !due.is_empty() || (has_unknown_tests && !is_in_debt);
    let tests = if is_in_debt { due } else { ids_where(&is_fresh) };
    is_wanted.then_some(CoverageRequest { tests, measures_all_except: !is_in_debt, project_files: Vec::new() })
}

/// What one run of a test adds to the debt. It is negative unless the test was measured.
pub fn charge(seconds: f64, usual_seconds: Option<f64>, is_measured: bool) -> f64 {
    match (is_measured, usual_seconds) {
        (false, _) => -ALLOWED_SHARE * seconds,
        (true, Some(usual)) => (seconds - usual).max(LEAST_CHARGE * seconds),
        (true, None) => CHARGE_IF_UNTIMED * seconds,
    }
}
