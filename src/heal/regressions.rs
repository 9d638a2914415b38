//! Marks suspected regressions. A test that passes again counts as healed only if the change did not cause its failure.

use std::collections::BTreeMap;

use super::base_comparison::{BaseComparison, FailureAge};
use super::base_version::BaseVersion;
use super::finding::Finding;
use super::history::HealingHistory;
use super::session::Session;

/// After this many runs, a failure that no attempt healed is assumed to have been fixed.
const RUNS_UNTIL_ASSUMED_FIXED: u32 = 20;

/// A finding that must be compared with an earlier commit.
struct PendingCheck<'f> {
    finding: &'f mut Finding,
    /// Earlier runs showed the same failure to be flaky.
    is_known: bool,
}

/// Sets each finding's suspicion, and records the findings in the history. The user vouches for the `accepted` tests.
pub fn check(
    session: &mut Session,
    findings: &mut [Finding],
    base: &BaseVersion,
    accepted: &[String],
    history: &mut HealingHistory,
) {
    let (run, mut checks_by_commit) = (history.runs, BTreeMap::<String, Vec<PendingCheck>>::new());
    let are_sources_unchanged = match base {
        BaseVersion::None { source_digest } => {
            history.suite.first_source_digest.get_or_insert(source_digest.clone()) == source_digest
        }
        _ => false,
    };
    for finding in findings.iter_mut() {
        let (id, key) = (&session.tests[finding.failure.test].id, finding.key(session));
        let record = history.tests.entry(id.clone()).or_default();
        let is_recent = |(_, failed_in): &(String, u32)| run.saturating_sub(*failed_in) <= RUNS_UNTIL_ASSUMED_FIXED;
        let failing_since = record.failing_since.take().filter(is_recent).map(|(commit, _)| commit);
        let commit = record.suspected_since.clone().or(failing_since).or_else(|| base.commit());
        let is_known = record.known.contains(&key)
            && finding.failed_fresh_attempts().all(|(_, signature)| record.seen_signatures.contains(&signature));
        // An intermittent failure may be too rare to reproduce. One that the order causes can always be checked again.
        let needs_no_check = is_known && (finding.is_intermittent() || record.accepted.contains(&key));
        finding.is_unchecked &= !accepted.contains(id);
        match (commit, base) {
            (commit, _) if finding.failure.passing_attempt().is_none() || finding.is_unchecked => {
                record.failing_since = commit.map(|commit| (commit, run))
            }
            _ if needs_no_check || accepted.contains(id) => {}
            (Some(commit), _) => checks_by_commit.entry(commit).or_default().push(PendingCheck { finding, is_known }),
            (None, BaseVersion::Unknown { reason }) => {
                finding.suspicion = Some(format!("the version before the change is unknown: {reason}"))
            }
            _ if is_known => {}
            // With nothing to compare with, this run shows what is normal for the suite.
            _ if are_sources_unchanged => finding.diagnosis.is_intermittent = true,
            _ => finding.suspicion = Some("it did not fail in this way before the sources changed".into()),
        }
    }
    for (commit, mut checks) in checks_by_commit {
        compare_with_commit(session, &commit, &mut checks);
        for PendingCheck { finding, .. } in checks {
            let record = history.tests.entry(session.tests[finding.failure.test].id.clone()).or_default();
            record.suspected_since = finding.suspicion.as_ref().map(|_| commit.clone());
        }
    }
    record_healed(session, findings, accepted, history);
}

fn compare_with_commit(session: &mut Session, commit: &str, checks: &mut [PendingCheck]) {
    let short = commit.chars().take(10).collect::<String>();
    let not_tried =
        |problem: &anyhow::Error| format!("it could not be tried at {short}, before the change: {problem:#}");
    let mut comparison = BaseComparison::new(session, commit, checks.iter().map(|check| check.finding.failure.test));
    for PendingCheck { finding, is_known } in checks {
        let age = match &mut comparison {
            Ok(comparison) => comparison.age(finding, *is_known).map_err(|problem| not_tried(&problem)),
            Err(problem) => Err(not_tried(problem)),
        };
        finding.diagnosis.is_intermittent |= age == Ok(FailureAge::OldAndIntermittent);
        finding.suspicion = match age {
            Ok(FailureAge::New) => Some(format!("it did not fail in this way at {short}, before the change")),
            other => other.err(),
        };
    }
}

fn record_healed(session: &Session, findings: &[Finding], accepted: &[String], history: &mut HealingHistory) {
    let mut flaky = Vec::new();
    for finding in findings.iter().filter(|finding| finding.is_healed()) {
        let (id, key) = (&session.tests[finding.failure.test].id, finding.key(session));
        let (signature, explaining_culprit) = &key;
        let record = history.tests.entry(id.clone()).or_default();
        record.flakes = record.flakes.saturating_add(1);
        record.seen_signatures.extend(finding.failed_fresh_attempts().map(|(_, signature)| signature));
        record.seen_signatures.insert(signature.clone());
        if accepted.contains(id) {
            record.accepted.insert(key.clone());
            record.suspected_since = None;
        }
        // A failure that the order caused, though no single test did, must not be taken for intermittent later.
        if explaining_culprit.is_some() || finding.is_intermittent() || accepted.contains(id) {
            record.known.insert(key);
        }
        if let Some(culprit) = &finding.diagnosis.culprit {
            record.culprits.retain(|known| known.id != culprit.id && known.role == culprit.role);
            record.culprits.push(culprit.clone());
        }
        flaky.push(id.clone());
    }
    history.end_run(flaky);
}
