//! What healing concluded about one failed test.

use anyhow::Result;
use itertools::Itertools;

use super::action::Action;
use super::classifier::signature;
use super::diagnosis::{Diagnosis, diagnose};
use super::failed_test::FailedTest;
use super::graph::TestGraph;
use super::history::{FailureKey, HealingHistory};
use super::session::Session;

/// Diagnosing one failure and checking it at the base commit takes about this many process starts and suite runs.
const STARTS_TO_CHECK: f64 = 8.0;
const SUITE_RUNS_TO_CHECK: f64 = 2.0;

pub struct Finding {
    pub failure: FailedTest,
    pub diagnosis: Diagnosis,
    /// Why it is a suspected regression, if it is one.
    pub suspicion: Option<String>,
    /// The test passed again, but was not checked at the base commit: that costs too much in a run that fails anyway.
    pub is_unchecked: bool,
}

impl Finding {
    pub fn is_healed(&self) -> bool {
        self.failure.passing_attempt().is_some() && self.suspicion.is_none() && !self.is_unchecked
    }

    /// Whether the order of the tests had no part in the failure.
    pub(super) fn is_intermittent(&self) -> bool {
        let needed_more_time = self.failure.passing_attempt().is_some_and(|attempt| attempt.action == Action::MoreTime);
        self.diagnosis.is_intermittent || needed_more_time
    }

    /// Each distinct failure in a fresh process, as the tests that ran before it and its signature. These are checked
    /// too, so that an old failure cannot hide a new one behind it.
    pub(super) fn failed_fresh_attempts(&self) -> impl Iterator<Item = (&[usize], String)> {
        let attempts = self.failure.attempts.iter();
        attempts
            .filter(|attempt| attempt.action.needs_fresh_process() && attempt.rerun.has_failed())
            .map(|attempt| (&attempt.before[..], signature(&attempt.rerun.detail)))
            .unique_by(|(_, signature)| signature.clone())
    }

    pub(super) fn key(&self, session: &Session) -> FailureKey {
        let culprit = self.diagnosis.culprit.as_ref().filter(|_| self.diagnosis.explains_failure);
        (signature(&session.tests[self.failure.test].detail), culprit.map(|culprit| culprit.id.clone()))
    }
}

/// Diagnoses each failure. The findings have not yet been checked for regressions.
pub fn diagnose_all(
    session: &mut Session,
    failures: Vec<FailedTest>,
    graph: &TestGraph,
    history: &HealingHistory,
) -> Result<Vec<Finding>> {
    let suite_seconds = session.expected_seconds(&(0..session.tests.len()).collect_vec());
    let check_seconds = STARTS_TO_CHECK * session.expected_seconds(&[]) + SUITE_RUNS_TO_CHECK * suite_seconds;
    let run_fails_anyway = failures.iter().any(|failure| failure.passing_attempt().is_none());
    let skips_checks = run_fails_anyway && check_seconds > session.allowance_left();
    let (mut findings, mut culprits) = (Vec::new(), Vec::new());
    for failure in failures {
        let diagnosis =
            if skips_checks { Diagnosis::default() } else { diagnose(session, &failure, graph, history, &culprits)? };
        culprits.extend(diagnosis.culprit.clone());
        let is_unchecked = skips_checks && failure.passing_attempt().is_some();
        findings.push(Finding { failure, diagnosis, suspicion: None, is_unchecked });
    }
    Ok(findings)
}
