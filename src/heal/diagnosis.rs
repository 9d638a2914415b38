//! Explains why a test that passed on a rerun failed at first: finds its culprit, confirms it, and looks for a cleaner.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::action::Action;
use super::classifier::signature;
use super::failed_test::FailedTest;
use super::graph::TestGraph;
use super::history::{Culprit, CulpritRole, HealingHistory};
use super::rerun::Rerun;
use super::session::Session;
use super::{culprit, reproduction};

/// How often a new culprit must change the outcome again, so that an intermittent failure is not blamed on it.
const CONFIRMATIONS_WITH_FORKS: usize = 3;
const CONFIRMATIONS_WITHOUT_FORKS: usize = 1;
/// The search for a cleaner has a time limit where forks make it cheap, and otherwise a number of runs.
const LONG_CLEANER_SEARCH: Duration = Duration::from_secs(5);
const SHORT_CLEANER_SEARCH_RUNS: usize = 3;

#[derive(Default)]
pub struct Diagnosis {
    pub culprit: Option<Culprit>,
    /// How many runs it took to narrow the suspects down.
    pub runs: usize,
    /// Whether the failure that the culprit causes has the same signature as that of the first run.
    pub explains_failure: bool,
    /// The test passed after the very tests that it had failed after.
    pub is_intermittent: bool,
}

impl CulpritRole {
    /// Whether the test ended as it does after a culprit of this role.
    pub fn is_shown_by(self, rerun: &Rerun) -> bool {
        rerun.ran_last && if self == Self::Polluter { rerun.has_failed() } else { rerun.has_passed() }
    }

    /// Whether the test ended as it does alone, if it has a culprit of this role.
    fn fits_run_alone(self, alone: &Rerun) -> bool {
        let opposite = if self == Self::Polluter { Self::StateSetter } else { Self::Polluter };
        opposite.is_shown_by(alone)
    }
}

/// `found_so_far` are the culprits of this run's other failures.
pub fn diagnose(
    session: &mut Session,
    failure: &FailedTest,
    graph: &TestGraph,
    history: &HealingHistory,
    found_so_far: &[Culprit],
) -> Result<Diagnosis> {
    let (test, mut diagnosis) = (failure.test, Diagnosis::default());
    let (Some(passing), Some(features)) = (failure.passing_attempt(), &failure.state.graph_features) else {
        return Ok(diagnosis);
    };
    if passing.action == Action::MoreTime {
        return Ok(diagnosis);
    }
    // For a test that is known to fail intermittently, one run shows that no polluter has appeared since.
    // Where processes are slow to start, that run also spares a new intermittent failure a useless search.
    let has_known_culprit = features.has_known_polluter || features.has_known_setter;
    if !has_known_culprit && (features.is_known_intermittent || !session.rerunner.can_fork()) {
        diagnosis.is_intermittent = session.run_after(&session.predecessors(test), test)?.has_passed();
        if diagnosis.is_intermittent {
            return Ok(diagnosis);
        }
    }
    let alone = match failure.attempts.iter().rfind(|attempt| attempt.is_alone() && attempt.rerun.ran_last) {
        Some(attempt) => &attempt.rerun,
        None => &session.run_after(&[], test)?,
    };
    let Some(role) = CulpritRole::ALL.into_iter().find(|role| role.fits_run_alone(alone)) else {
        return Ok(diagnosis);
    };

    let mut suspects = failure.suspects[role as usize].clone();
    if role == CulpritRole::StateSetter && !passing.before.is_empty() {
        let as_suspect = |&test: &usize| suspects.iter().copied().find(|&(suspect, _)| suspect == test);
        suspects = passing.before.iter().filter_map(as_suspect).collect();
        diagnosis.runs += failure.attempts.iter().filter(|attempt| attempt.action == Action::Dependencies).count();
    }
    let mut reproduced_signature = signature(&alone.detail);
    let found = match passing.before[..] {
        [only] if role == CulpritRole::StateSetter && passing.rerun.ran_last => Some(only),
        _ => culprit::find(&suspects, |before| {
            let rerun = session.run_after(before, test)?;
            diagnosis.runs += 1;
            if role == CulpritRole::Polluter {
                reproduced_signature = signature(&rerun.detail);
            }
            Ok(role.is_shown_by(&rerun))
        })?,
    };
    let Some(suspect) = found else { return Ok(diagnosis) };

    let id = session.tests[suspect].id.clone();
    diagnosis.culprit = history.culprits(&session.tests[test].id, role).find(|known| known.id == id).cloned();
    if diagnosis.culprit.is_none() && is_confirmed(session, suspect, test, role)? {
        let of_other_tests = history.tests.values().flat_map(|record| &record.culprits).chain(found_so_far);
        let same_culprit = of_other_tests.filter(|known| known.id == id);
        let earlier_cleaners = same_culprit.map(|known| session.index_of(known.cleaner.as_ref()?)).collect_vec();
        let polluter = (role == CulpritRole::Polluter).then_some(suspect);
        let cleaner = match polluter {
            Some(polluter) => find_cleaner(session, graph, polluter, test, &earlier_cleaners)?,
            None => None,
        };
        let command = reproduction::command(session, polluter, test)?;
        diagnosis.culprit = Some(Culprit { id, role, cleaner, command });
    }
    diagnosis.explains_failure =
        diagnosis.culprit.is_some() && reproduced_signature == signature(&session.tests[test].detail);
    Ok(diagnosis)
}

fn is_confirmed(session: &mut Session, suspect: usize, test: usize, role: CulpritRole) -> Result<bool> {
    let confirmations =
        if session.rerunner.can_fork() { CONFIRMATIONS_WITH_FORKS } else { CONFIRMATIONS_WITHOUT_FORKS };
    for _ in 0..confirmations {
        if !role.is_shown_by(&session.run_after(&[suspect], test)?)
            || !role.fits_run_alone(&session.run_after(&[], test)?)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Tries the other tests one by one, since a group may hold another polluter. `earlier_cleaners` has the result of
/// this search for each of the polluter's other victims.
fn find_cleaner(
    session: &mut Session,
    graph: &TestGraph,
    polluter: usize,
    victim: usize,
    earlier_cleaners: &[Option<usize>],
) -> Result<Option<String>> {
    let promise = |other: usize| (earlier_cleaners.contains(&Some(other)), graph.write_overlap(polluter, other));
    let others = (0..session.tests.len()).filter(|other| ![polluter, victim].contains(other));
    let ranked = others.sorted_by_key(|&other| Reverse(promise(other)));
    let (started, is_long_search) = (Instant::now(), session.rerunner.can_fork() && earlier_cleaners.is_empty());
    for (tried, other) in ranked.enumerate() {
        let is_over =
            if is_long_search { started.elapsed() > LONG_CLEANER_SEARCH } else { tried == SHORT_CLEANER_SEARCH_RUNS };
        // Half of the time is kept for the other failures.
        if is_over || session.time_left() < session.time_for_reruns / 2 {
            break;
        }
        let rerun = session.run_after(&[polluter, other], victim)?;
        if rerun.has_passed() && rerun.ran_last && rerun.first_test.as_ref() == Some(&session.tests[polluter].id) {
            return Ok(Some(session.tests[other].id.clone()));
        }
    }
    Ok(None)
}
