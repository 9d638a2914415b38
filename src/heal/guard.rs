//! A failure that passes again is healed only if the change did not bring it.

use itertools::Itertools;

use super::comparison::{Age, Comparison};
use super::finding::Finding;
use super::memory::Memory;
use super::past::Past;
use super::session::Session;

/// Runs after which a failure that no attempt healed is taken to be mended.
const LAPSE: u32 = 20;

/// A finding that must be tried at an earlier commit.
struct Open<'f> {
    finding: &'f mut Finding,
    is_known: bool,
}

/// Sets the suspicions, and puts what was found in the memory. The user vouches for the `accepted` tests.
pub fn judge(session: &mut Session, findings: &mut [Finding], past: &Past, accepted: &[String], memory: &mut Memory) {
    let (mut open, run) = (Vec::new(), memory.runs);
    let is_unchanged =
        matches!(past, Past::Nothing(sources) if memory.first_sources.get_or_insert(sources.clone()) == sources);
    for finding in findings.iter_mut() {
        let (id, key) = (&session.tests[finding.case.test].id, finding.key(session));
        let record = memory.tests.entry(id.clone()).or_default();
        let failing = record.failing_since.take().filter(|own| run.saturating_sub(own.1) <= LAPSE).map(|own| own.0);
        let before = record.suspected_since.clone().or(failing).or_else(|| past.commit());
        let is_known =
            record.known.contains(&key) && finding.failed_fresh_attempts().all(|own| record.seen.contains(&own.1));
        // A failure by chance may be too rare to show itself again. One that the order brings always can.
        let needs_no_trial = is_known && (finding.is_by_chance() || record.accepted.contains(&key));
        finding.is_unchecked &= !accepted.contains(id);
        match (before, past) {
            (before, _) if finding.case.healing().is_none() || finding.is_unchecked => {
                record.failing_since = before.map(|commit| (commit, run))
            }
            _ if needs_no_trial || accepted.contains(id) => {}
            (Some(commit), _) => open.push((commit, Open { finding, is_known })),
            (None, Past::Unknown(reason)) => {
                finding.suspicion = Some(format!("the version before the change is unknown: {reason}"))
            }
            _ if is_known => {}
            // With nothing to compare with, this run shows what is usual.
            _ if is_unchanged => finding.diagnosis.is_by_chance = true,
            _ => finding.suspicion = Some("it did not fail so before the sources changed".into()),
        }
    }
    for (commit, mut group) in open.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        compare(session, &commit, &mut group);
        for Open { finding, .. } in group {
            let record = memory.tests.entry(session.tests[finding.case.test].id.clone()).or_default();
            record.suspected_since = finding.suspicion.as_ref().map(|_| commit.clone());
        }
    }
    remember(session, findings, accepted, memory);
}

fn compare(session: &mut Session, commit: &str, group: &mut [Open]) {
    let short = commit.chars().take(10).collect::<String>();
    let not_tried =
        |problem: &anyhow::Error| format!("it could not be tried at {short}, before the change: {problem:#}");
    let mut comparison = Comparison::new(session, commit, group.iter().map(|open| open.finding.case.test));
    for Open { finding, is_known } in group {
        let age = match &mut comparison {
            Ok(comparison) => comparison.age(finding, *is_known).map_err(|problem| not_tried(&problem)),
            Err(problem) => Err(not_tried(problem)),
        };
        finding.diagnosis.is_by_chance |= age == Ok(Age::OldByChance);
        finding.suspicion = match age {
            Ok(Age::New) => Some(format!("it did not fail so at {short}, before the change")),
            other => other.err(),
        };
    }
}

fn remember(session: &Session, findings: &[Finding], accepted: &[String], memory: &mut Memory) {
    let mut flaky = Vec::new();
    for finding in findings.iter().filter(|own| own.is_healed()) {
        let (id, key) = (&session.tests[finding.case.test].id, finding.key(session));
        let record = memory.tests.entry(id.clone()).or_default();
        record.flakes = record.flakes.saturating_add(1);
        record.seen.extend(finding.failed_fresh_attempts().map(|own| own.1).chain([key.0.clone()]));
        if accepted.contains(id) {
            record.accepted.insert(key.clone());
            record.suspected_since = None;
        }
        // A failure that the order brought, but no one test, must not pass for one by chance later.
        if key.1.is_some() || finding.is_by_chance() || accepted.contains(id) {
            record.known.insert(key);
        }
        if let Some(culprit) = &finding.diagnosis.culprit {
            record.culprits.retain(|own| own.id != culprit.id && own.role == culprit.role);
            record.culprits.push(culprit.clone());
        }
        flaky.push(id.clone());
    }
    memory.end_run(flaky);
}
