//! Tries actions on each failure until it passes, is flagged, or has used up its attempts. Failures share their runs.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::action::{Action, Step};
use super::agent::Agent;
use super::case::{Attempt, Case};
use super::rerun::Rerun;
use super::session::Session;

pub const USUAL_ATTEMPTS: u8 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
/// Under a limit on cost, a test that passed runs again in no more attempts than this.
const MOST_RUNS_WITH_OTHERS: usize = 3;
/// The actions that heal the most, each of which is tried once whatever it costs.
const SUREST: [Action; 2] = [Action::Reset, Action::Reorder];

pub enum Policy<'a> {
    Agent(&'a mut Agent),
    /// These in turn, where they apply; with or without pauses before retries.
    Fixed(&'a [Action], bool),
}

impl Policy<'_> {
    fn choose(&self, case: &Case, is_affordable: impl Fn(Action) -> bool) -> Action {
        match self {
            Self::Agent(agent) => agent.choose(&case.state, is_affordable),
            Self::Fixed(actions, _) => {
                let mut apt = actions.iter().filter(|&&action| action != Action::MoreTime || case.state.has_limit);
                apt.nth(case.attempts.len()).copied().unwrap_or(Action::Flag)
            }
        }
    }

    /// Whether the case takes part in a run that another has asked for.
    fn joins(&self, case: &Case, action: Action) -> bool {
        match self {
            Self::Agent(_) if action.runs_other_tests() => case.state.allowed().contains(&action),
            _ => self.choose(case, |_| true) == action,
        }
    }
}

/// In rounds, so that pauses overlap, and a lack of time leaves no failure without its first attempt.
pub fn heal(session: &mut Session, cases: &mut [Case], mut policy: Policy, most_attempts: usize) -> Result<()> {
    let (mut steps, mut runs_with_others, pauses) = (Vec::new(), 0, !matches!(policy, Policy::Fixed(_, false)));
    // Where a process is slow to start, the agent tries all failures in one. A fixed policy runs each alone.
    let shares_processes = matches!(policy, Policy::Agent(_)) && !session.rig.is_quick();
    let mut cases =
        cases.iter_mut().filter(|case| !session.tests[case.test].detail.is_blamed_for_teardown).collect_vec();
    let mut has_last_passed_alone = false;
    for round in 0..most_attempts {
        while !session.time_left().is_zero() {
            cases.retain(|case| case.healing().is_none() && case.attempts.len() < most_attempts);
            let affordable = affordable(session, &cases, runs_with_others);
            let wish = |case: &Case| match has_last_passed_alone && case.has_failed_only_behind_others() {
                // Failures that pollute each other are no regression, and each is worth a process.
                true => Action::Reset,
                false => policy.choose(case, |action| is_due(case, action) || affordable.contains(&action)),
            };
            let wishes = cases
                .iter()
                .enumerate()
                .filter(|(_, case)| case.attempts.len() <= round)
                .map(|(at, case)| (at, wish(case)));
            // Those that run alone go first, and may then need no longer run.
            let wishes = wishes.filter(|(_, action)| *action != Action::Flag);
            let Some((asker, action)) = wishes.min_by_key(|(_, action)| action.runs_other_tests()) else { break };
            let uses = cases[asker].uses(action);
            let is_shared = action.runs_other_tests() || (shares_processes && (uses == 0 || action != Action::Reset));
            let takes_part = |(at, case): &(usize, &mut &mut Case)| {
                *at == asker || (is_shared && case.uses(action) == uses && policy.joins(case, action))
            };
            let mut group = cases.iter_mut().enumerate().filter(takes_part).map(|(_, case)| &mut **case).collect_vec();
            steps.extend(attempt(session, &mut group, action, pauses)?);
            runs_with_others += usize::from(action.runs_other_tests());
            if let Some(alone) = group.iter().filter_map(|case| case.attempts.last()).find(|own| own.is_alone()) {
                has_last_passed_alone = alone.rerun.has_passed();
            }
        }
    }
    if let Policy::Agent(agent) = &mut policy {
        agent.learn(&steps);
    }
    Ok(())
}

fn is_due(case: &Case, action: Action) -> bool {
    case.uses(action) == 0 && (SUREST.contains(&action) || action == Action::MoreTime)
}

/// The actions that all the open cases could still have, with enough left over for the surest.
fn affordable(session: &Session, cases: &[&mut Case], runs_with_others: usize) -> Vec<Action> {
    let (failed, all) = (cases.iter().map(|case| case.test).collect_vec(), (0..session.tests.len()).collect_vec());
    let cost = |action| session.seconds_of(if action == Action::Reorder { &all } else { &failed });
    let pending = SUREST.into_iter().filter(|&action| cases.iter().any(|case| case.uses(action) == 0)).collect_vec();
    let left = session.seconds_left() - pending.iter().map(|&action| cost(action)).sum::<f64>();
    let may_run_others = left.is_infinite()
        || runs_with_others + usize::from(pending.contains(&Action::Reorder)) < MOST_RUNS_WITH_OTHERS;
    let fits = |&action: &Action| {
        action == Action::Flag || (cost(action) <= left && (may_run_others || !action.runs_other_tests()))
    };
    Action::ALL.into_iter().filter(fits).collect()
}

/// One run for all these cases, which have had the action equally often.
pub fn attempt(session: &mut Session, cases: &mut [&mut Case], action: Action, pauses: bool) -> Result<Vec<Step>> {
    let uses = cases[0].uses(action);
    if action == Action::Retry && pauses {
        let waited = cases.iter().map(|case| case.since.elapsed()).min().unwrap_or_default();
        std::thread::sleep((FIRST_PAUSE * 2_u32.pow(uses.into())).saturating_sub(waited).min(session.time_left()));
    }
    let sequence = sequence(session, cases, action);
    let events = session.run(&sequence, action.is_fresh(), action == Action::MoreTime)?;
    let step = |case: &mut &mut Case| {
        let before = sequence.iter().copied().take_while(|&test| test != case.test).collect_vec();
        let (rerun, state) = (Rerun::of(&session.tests[case.test], &events), case.state.clone());
        let (reward, is_last) =
            (f32::from(rerun.has_passed()) - action.cost(uses, before.len() + 1), rerun.has_passed());
        (case.state, case.since) = (state.after(action), Instant::now());
        case.attempts.push(Attempt { action, before, rerun });
        Step { state, action, reward, is_last }
    };
    Ok(cases.iter_mut().map(step).collect())
}

fn sequence(session: &Session, cases: &[&mut Case], action: Action) -> Vec<usize> {
    let (uses, mut failed) = (cases[0].uses(action), cases.iter().map(|case| case.test).collect_vec());
    // One of them may pollute another, so they take turns to go first.
    if uses.is_multiple_of(2) {
        failed.reverse();
    }
    match action {
        Action::Dependencies => cases
            .iter()
            .flat_map(|case| case.dependencies(uses.into()).into_iter().chain([case.test]))
            .unique()
            .collect(),
        Action::Reorder => {
            let is_own_order_new = uses == 0 && failed.iter().any(|&test| session.usual_forerunners(test).is_some());
            let (all, ranks) = (0..session.tests.len(), session.own_ranks());
            let mut sequence = match is_own_order_new {
                true => all.sorted_by_key(|&test| ranks[test]).collect_vec(),
                false => all.filter(|test| !failed.contains(test)).chain(failed.iter().copied()).collect(),
            };
            sequence.truncate(sequence.iter().rposition(|test| failed.contains(test)).map_or(0, |last| last + 1));
            within_allowance(session, sequence, &failed)
        }
        _ => failed,
    }
}

/// A suite that ran in parallel may take too long in one process. The tests just before a failed one are then kept.
fn within_allowance(session: &Session, sequence: Vec<usize>, failed: &[usize]) -> Vec<usize> {
    let (mut distances, mut distance) = (vec![0; sequence.len()], 0);
    for (at, test) in sequence.iter().enumerate().rev() {
        distance = if failed.contains(test) { 0 } else { distance + 1 };
        distances[at] = distance;
    }
    let mut left = session.seconds_left().max(session.wall_seconds);
    let nearest = (0..sequence.len()).sorted_by_key(|&at| distances[at]).take_while(|&at| {
        left -= session.tests[sequence[at]].seconds;
        distances[at] == 0 || left >= 0.0
    });
    nearest.sorted().map(|at| sequence[at]).collect()
}
