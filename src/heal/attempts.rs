//! Tries actions on each failed test until it passes, is flagged, or has used up its attempts.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::action::{Action, Transition};
use super::agent::Agent;
use super::failed_test::{Attempt, FailedTest};
use super::rerun::Rerun;
use super::session::Session;

pub const DEFAULT_ATTEMPTS: u8 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
/// Under a cost limit, a test that passed in the first run takes part in at most this many attempts.
const MAX_RUNS_WITH_OTHER_TESTS: usize = 3;
/// These actions heal the most failures, so each is tried once whatever it costs.
const GUARANTEED_ACTIONS: [Action; 2] = [Action::Reset, Action::Reorder];

/// What chooses the actions.
pub enum Policy<'a> {
    Agent(&'a mut Agent),
    /// A baseline that takes these actions in turn, where they apply. The flag says whether it pauses before retries.
    Fixed(&'a [Action], bool),
}

impl Policy<'_> {
    fn choose(&self, failure: &FailedTest, is_affordable: impl Fn(Action) -> bool) -> Action {
        match self {
            Self::Agent(agent) => agent.choose(&failure.state, is_affordable),
            Self::Fixed(actions, _) => {
                let applies = |action: &Action| *action != Action::MoreTime || failure.state.has_time_limit;
                actions.iter().copied().filter(applies).nth(failure.attempts.len()).unwrap_or(Action::Flag)
            }
        }
    }

    /// Whether this test takes part in a run that was chosen for another.
    fn joins(&self, failure: &FailedTest, action: Action) -> bool {
        match self {
            Self::Agent(_) if action.runs_other_tests() => failure.state.allowed().contains(&action),
            _ => self.choose(failure, |_| true) == action,
        }
    }
}

/// Works in rounds, so that pauses overlap and every failure gets its first attempt before time runs out.
pub fn heal(session: &mut Session, failures: &mut [FailedTest], mut policy: Policy, max_attempts: usize) -> Result<()> {
    let pauses = !matches!(policy, Policy::Fixed(_, false));
    // Where a process is slow to start, the agent tries all failed tests in one. A fixed policy runs each alone.
    let shares_processes = matches!(policy, Policy::Agent(_)) && !session.rerunner.can_fork();
    let is_healable = |failure: &&mut FailedTest| !session.tests[failure.test].detail.is_blamed_for_teardown;
    let mut open = failures.iter_mut().filter(is_healable).collect_vec();
    let (mut transitions, mut runs_with_others, mut has_last_passed_alone) = (Vec::new(), 0, false);
    for round in 0..max_attempts {
        while !session.time_left().is_zero() {
            open.retain(|failure| failure.passing_attempt().is_none() && failure.attempts.len() < max_attempts);
            let affordable = affordable_actions(session, &open, runs_with_others);
            let next_action = |failure: &FailedTest| {
                // The failed tests may be polluting each other, so each is worth a process of its own.
                if has_last_passed_alone && failure.has_only_shared_its_reset() {
                    return Action::Reset;
                }
                policy.choose(failure, |action| is_guaranteed(failure, action) || affordable.contains(&action))
            };
            let due = (0..open.len()).filter(|&index| open[index].attempts.len() <= round);
            let choices =
                due.map(|index| (index, next_action(open[index]))).filter(|(_, action)| *action != Action::Flag);
            // Actions that run a test alone go first, because they may make the longer runs unnecessary.
            let Some((chosen, action)) = choices.min_by_key(|(_, action)| action.runs_other_tests()) else { break };

            let uses = open[chosen].uses(action);
            let is_shared = action.runs_other_tests() || (shares_processes && (uses == 0 || action != Action::Reset));
            let takes_part = |(index, failure): &(usize, &mut &mut FailedTest)| {
                *index == chosen || (is_shared && failure.uses(action) == uses && policy.joins(failure, action))
            };
            let mut group =
                open.iter_mut().enumerate().filter(takes_part).map(|(_, failure)| &mut **failure).collect_vec();
            transitions.extend(attempt(session, &mut group, action, pauses)?);
            runs_with_others += usize::from(action.runs_other_tests());
            let mut latest_attempts = group.iter().filter_map(|failure| failure.attempts.last());
            if let Some(alone) = latest_attempts.find(|attempt| attempt.is_alone()) {
                has_last_passed_alone = alone.rerun.has_passed();
            }
        }
    }
    if let Policy::Agent(agent) = &mut policy {
        agent.learn(&transitions);
    }
    Ok(())
}

/// Whether the test may have this action whatever it costs.
fn is_guaranteed(failure: &FailedTest, action: Action) -> bool {
    failure.uses(action) == 0 && (GUARANTEED_ACTIONS.contains(&action) || action == Action::MoreTime)
}

/// The actions that all the open failures could still have, with enough left over for the guaranteed ones.
fn affordable_actions(session: &Session, open: &[&mut FailedTest], runs_with_others: usize) -> Vec<Action> {
    let failed = open.iter().map(|failure| failure.test).collect_vec();
    let all = (0..session.tests.len()).collect_vec();
    let cost = |action| session.expected_seconds(if action == Action::Reorder { &all } else { &failed });
    let is_pending = |&action: &Action| open.iter().any(|failure| failure.uses(action) == 0);
    let pending = GUARANTEED_ACTIONS.into_iter().filter(is_pending).collect_vec();
    let seconds_left = session.allowance_left() - pending.iter().map(|&action| cost(action)).sum::<f64>();
    let may_run_others = seconds_left.is_infinite()
        || runs_with_others + usize::from(pending.contains(&Action::Reorder)) < MAX_RUNS_WITH_OTHER_TESTS;
    let fits = |&action: &Action| {
        action == Action::Flag || (cost(action) <= seconds_left && (may_run_others || !action.runs_other_tests()))
    };
    Action::ALL.into_iter().filter(fits).collect()
}

/// Takes the action in one run for the whole group, whose members must have had it equally often.
pub fn attempt(
    session: &mut Session,
    group: &mut [&mut FailedTest],
    action: Action,
    pauses: bool,
) -> Result<Vec<Transition>> {
    let uses = group[0].uses(action);
    if action == Action::Retry && pauses {
        let waited = group.iter().map(|failure| failure.last_failed.elapsed()).min().unwrap_or_default();
        std::thread::sleep((FIRST_PAUSE * 2_u32.pow(uses.into())).saturating_sub(waited).min(session.time_left()));
    }
    let sequence = tests_to_run(session, group, action);
    let events = session.run(&sequence, action.needs_fresh_process(), action == Action::MoreTime)?;
    let mut transitions = Vec::new();
    for failure in group {
        let before = sequence.iter().copied().take_while(|&test| test != failure.test).collect_vec();
        let rerun = Rerun::of(&session.tests[failure.test], &events);
        let reward = f32::from(rerun.has_passed()) - action.cost(uses, before.len() + 1);
        transitions.push(Transition { state: failure.state.clone(), action, reward, is_terminal: rerun.has_passed() });
        failure.state = failure.state.after(action);
        failure.last_failed = Instant::now();
        failure.attempts.push(Attempt { action, before, rerun });
    }
    Ok(transitions)
}

fn tests_to_run(session: &Session, group: &[&mut FailedTest], action: Action) -> Vec<usize> {
    let uses = group[0].uses(action);
    let mut failed = group.iter().map(|failure| failure.test).collect_vec();
    // One of them may pollute another, so they take turns to go first.
    if uses.is_multiple_of(2) {
        failed.reverse();
    }
    match action {
        Action::Dependencies => group
            .iter()
            .flat_map(|failure| failure.likely_setters(uses.into()).into_iter().chain([failure.test]))
            .unique()
            .collect(),
        Action::Reorder => {
            let is_default_order_untried =
                uses == 0 && failed.iter().any(|&test| session.default_predecessors_if_different(test).is_some());
            let (all, ranks) = (0..session.tests.len(), session.default_ranks());
            let mut sequence = match is_default_order_untried {
                true => all.sorted_by_key(|&test| ranks[test]).collect_vec(),
                false => all.filter(|test| !failed.contains(test)).chain(failed.iter().copied()).collect(),
            };
            sequence.truncate(sequence.iter().rposition(|test| failed.contains(test)).map_or(0, |last| last + 1));
            shortened_to_allowance(session, sequence, &failed)
        }
        _ => failed,
    }
}

/// A suite that ran in parallel may take too long in one process. This keeps the tests just before each failed one.
fn shortened_to_allowance(session: &Session, sequence: Vec<usize>, failed: &[usize]) -> Vec<usize> {
    let (mut distances_to_failure, mut distance) = (vec![0; sequence.len()], 0);
    for (position, test) in sequence.iter().enumerate().rev() {
        distance = if failed.contains(test) { 0 } else { distance + 1 };
        distances_to_failure[position] = distance;
    }
    let mut seconds_left = session.allowance_left().max(session.first_run_seconds);
    let nearest_first = (0..sequence.len()).sorted_by_key(|&position| distances_to_failure[position]);
    let kept = nearest_first.take_while(|&position| {
        seconds_left -= session.tests[sequence[position]].seconds;
        distances_to_failure[position] == 0 || seconds_left >= 0.0
    });
    kept.sorted().map(|position| sequence[position]).collect()
}
