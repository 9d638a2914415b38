//! Says why a test that has passed again failed at first: its culprit, confirmed by running it, and a cleaner.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::action::Action;
use super::case::Case;
use super::graph::Graph;
use super::memory::{Culprit, Memory, Role};
use super::reading::signature;
use super::rerun::Rerun;
use super::session::Session;
use super::{culprit, reproduction};

/// Times that a new culprit must turn the outcome again, so that chance does not pass for one: with slow processes, and quick.
const CONFIRMATIONS: [usize; 2] = [1, 3];
const FEW_CLEANER_RUNS: usize = 3;
const CLEANER_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Diagnosis {
    pub culprit: Option<Culprit>,
    /// Those that narrowed the suspects down.
    pub runs: usize,
    /// Whether the culprit's run fails with the first run's own signature.
    pub explains: bool,
    /// It passed after the very tests that it had failed after.
    pub is_by_chance: bool,
}

impl Role {
    pub fn is_shown_by(self, rerun: &Rerun) -> bool {
        rerun.is_last && if self == Self::Polluter { rerun.has_failed() } else { rerun.has_passed() }
    }

    fn other(self) -> Self {
        if self == Self::Polluter { Self::StateSetter } else { Self::Polluter }
    }
}

pub fn diagnose(
    session: &mut Session,
    case: &Case,
    graph: &Graph,
    memory: &Memory,
    so_far: &[Culprit],
) -> Result<Diagnosis> {
    let (test, mut diagnosis) = (case.test, Diagnosis::default());
    let (Some(healing), Some(context)) = (case.healing(), &case.state.context) else { return Ok(diagnosis) };
    if healing.action == Action::MoreTime {
        return Ok(diagnosis);
    }
    // Known to fail by chance. One run shows that no polluter has joined in.
    // Where processes are slow, that run also spares a new failure by chance a search in vain.
    let [has_polluter, has_setter, is_known_chance] = context.known;
    if !has_polluter && !has_setter && (is_known_chance || !session.rig.is_quick()) {
        diagnosis.is_by_chance = session.after(&session.forerunners(test), test)?.has_passed();
        if diagnosis.is_by_chance {
            return Ok(diagnosis);
        }
    }
    let mut own = None;
    let alone = match case.attempts.iter().rfind(|own| own.is_alone() && own.rerun.is_last) {
        Some(attempt) => &attempt.rerun,
        None => own.insert(session.after(&[], test)?),
    };
    let Some(role) = [Role::Polluter, Role::StateSetter].into_iter().find(|role| role.other().is_shown_by(alone))
    else {
        return Ok(diagnosis);
    };
    let (mut suspects, mut shown) = (case.suspects[role as usize].clone(), signature(&alone.detail));
    if role == Role::StateSetter && !healing.before.is_empty() {
        suspects = healing.before.iter().flat_map(|&test| suspects.iter().find(|own| own.0 == test)).copied().collect();
        diagnosis.runs += case.attempts.iter().filter(|attempt| attempt.action == Action::Dependencies).count();
    }
    let found = match healing.before[..] {
        [only] if role == Role::StateSetter && healing.rerun.is_last => Some(only),
        _ => culprit::find(&suspects, |before| {
            let rerun = session.after(before, test)?;
            diagnosis.runs += 1;
            if role == Role::Polluter {
                shown = signature(&rerun.detail);
            }
            Ok(role.is_shown_by(&rerun))
        })?,
    };
    let Some(other) = found else { return Ok(diagnosis) };
    let id = session.tests[other].id.clone();
    diagnosis.culprit = memory.culprits(&session.tests[test].id, role).find(|own| own.id == id).cloned();
    if diagnosis.culprit.is_none() && is_confirmed(session, other, test, role)? {
        let elsewhere = memory.tests.values().flat_map(|record| &record.culprits).chain(so_far);
        let hints = elsewhere.filter(|own| own.id == id).map(|own| session.place(own.cleaner.as_ref()?)).collect_vec();
        let cleaner = if role == Role::Polluter { cleaner(session, graph, other, test, &hints)? } else { None };
        let command = reproduction::command(session, Some(other).filter(|_| role == Role::Polluter), test)?;
        diagnosis.culprit = Some(Culprit { id, role, cleaner, command });
    }
    diagnosis.explains = diagnosis.culprit.is_some() && shown == signature(&session.tests[test].detail);
    Ok(diagnosis)
}

fn is_confirmed(session: &mut Session, other: usize, test: usize, role: Role) -> Result<bool> {
    for _ in 0..CONFIRMATIONS[usize::from(session.rig.is_quick())] {
        if !role.is_shown_by(&session.after(&[other], test)?) || !role.other().is_shown_by(&session.after(&[], test)?) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// One by one, since a group may hold another polluter. The hints are what was found for its other victims.
fn cleaner(
    session: &mut Session,
    graph: &Graph,
    polluter: usize,
    test: usize,
    hints: &[Option<usize>],
) -> Result<Option<String>> {
    let others = (0..session.tests.len()).filter(|other| ![polluter, test].contains(other));
    let ranked = others.sorted_by_key(|&other| Reverse((hints.contains(&Some(other)), graph.overlap(polluter, other))));
    let (started, is_thorough) = (Instant::now(), session.rig.is_quick() && hints.is_empty());
    for (tried, other) in ranked.enumerate() {
        let is_over = if is_thorough { started.elapsed() > CLEANER_TIME } else { tried == FEW_CLEANER_RUNS };
        // The time that is left must do for the other failures.
        if is_over || session.time_left() < session.time / 2 {
            break;
        }
        let rerun = session.after(&[polluter, other], test)?;
        if rerun.has_passed() && rerun.is_last && rerun.first.as_ref() == Some(&session.tests[polluter].id) {
            return Ok(Some(session.tests[other].id.clone()));
        }
    }
    Ok(None)
}
