//! A failed test with its diagnosis and its judgement.

use anyhow::Result;
use itertools::Itertools;

use super::action::Action;
use super::case::Case;
use super::diagnosis::{Diagnosis, diagnose};
use super::graph::Graph;
use super::memory::Memory;
use super::reading::signature;
use super::session::Session;

/// About what it takes to diagnose one failure and to try it before the change: so many starts, and runs of the suite.
const STARTS_TO_CHECK: f64 = 8.0;
const SUITES_TO_CHECK: f64 = 2.0;

pub struct Finding {
    pub case: Case,
    pub diagnosis: Diagnosis,
    /// Why it is a suspected regression.
    pub suspicion: Option<String>,
    /// It passed again, but the run fails anyway, and it would cost too much to tell whether the change brought it.
    pub is_unchecked: bool,
}

impl Finding {
    pub fn is_healed(&self) -> bool {
        self.case.healing().is_some() && self.suspicion.is_none() && !self.is_unchecked
    }

    /// The order had no part in its failure.
    pub(super) fn is_by_chance(&self) -> bool {
        self.diagnosis.is_by_chance || self.case.healing().is_some_and(|healing| healing.action == Action::MoreTime)
    }

    /// Fresh attempts that failed, each with the tests before it. An old failure must not cover for a new one behind it.
    pub(super) fn failed_fresh_attempts(&self) -> impl Iterator<Item = (&[usize], String)> {
        let failed = self.case.attempts.iter().filter(|own| own.action.is_fresh() && own.rerun.has_failed());
        failed.map(|own| (&own.before[..], signature(&own.rerun.detail))).unique_by(|(_, signature)| signature.clone())
    }

    /// Its signature and its culprit. A test that is known to be flaky in one way may still catch a fault in another.
    pub(super) fn key(&self, session: &Session) -> (String, Option<String>) {
        let culprit = self.diagnosis.culprit.as_ref().filter(|_| self.diagnosis.explains);
        (signature(&session.tests[self.case.test].detail), culprit.map(|own| own.id.clone()))
    }
}

/// The diagnosis of each case, not yet judged.
pub fn findings(session: &mut Session, cases: Vec<Case>, graph: &Graph, memory: &Memory) -> Result<Vec<Finding>> {
    let suite = session.seconds_of(&(0..session.tests.len()).collect_vec());
    let is_too_costly = STARTS_TO_CHECK * session.seconds_of(&[]) + SUITES_TO_CHECK * suite > session.seconds_left();
    let skips_checks = is_too_costly && cases.iter().any(|case| case.healing().is_none());
    let mut findings: Vec<Finding> = Vec::new();
    for case in cases {
        let so_far = findings.iter().filter_map(|own| own.diagnosis.culprit.clone()).collect_vec();
        let diagnosis =
            if skips_checks { Diagnosis::default() } else { diagnose(session, &case, graph, memory, &so_far)? };
        findings.push(Finding {
            is_unchecked: skips_checks && case.healing().is_some(),
            case,
            diagnosis,
            suspicion: None,
        });
    }
    Ok(findings)
}
