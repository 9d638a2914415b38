//! Tries actions on each failure until it passes, is flagged, or has used up its attempts.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::action::{ACTIONS, Action, Context, State, Step};
use super::agent::Agent;
use super::graph::Graph;
use super::memory::{Memory, Role};
use super::reading::{Class, Classifier, signature};
use super::session::{Rerun, Session};
use crate::learn::healing::mapper::Mapper;
use crate::runners::Runner;

pub const USUAL_ATTEMPTS: u8 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const DEPENDENCIES: usize = 3;

pub struct Attempt {
    pub action: Action,
    /// The tests that ran first.
    pub before: Vec<usize>,
    pub rerun: Rerun,
}

/// One failed test, and what has been tried on it.
pub struct Case {
    pub test: usize,
    pub reader: String,
    pub state: State,
    /// By role: each test that may be the culprit, with its chance.
    pub suspects: [Vec<(usize, f32)>; 2],
    pub attempts: Vec<Attempt>,
    /// When it last failed.
    since: Instant,
}

pub enum Policy<'a> {
    Agent(&'a mut Agent),
    /// These in turn, where they apply; with or without pauses before retries.
    Fixed(&'a [Action], bool),
}

/// The run's graph, and what reads it.
pub struct Insight<'a> {
    pub graph: &'a Graph,
    pub mapper: &'a Mapper,
    pub memory: &'a Memory,
}

pub fn cases(session: &Session, classifier: Option<&Classifier>, insight: Option<Insight>) -> Vec<Case> {
    let failed = session.failed();
    let insight = insight.filter(|_| !failed.is_empty()).map(|own| (own.mapper.embed(&own.graph.map), own));
    let case = |at: usize| {
        let test = &session.tests[at];
        let (message, log) = (test.detail.message(), &test.detail.log);
        let (class, reader) = classifier.map_or((Class::Assertion, ""), |own| own.class(message, log));
        let mut suspects = [Vec::new(), Vec::new()];
        let context = insight.as_ref().map(|(embeddings, Insight { graph, mapper, memory })| {
            let mut known = [
                false,
                false,
                memory.tests.get(&test.id).is_some_and(|own| own.known.contains(&(signature(&test.detail), None))),
            ];
            for role in [Role::Polluter, Role::StateSetter] {
                let question = graph.question(at, role, log);
                let chances = question.suspects.iter().map(|own| own.0).zip(mapper.chances(embeddings, &question));
                // One that was confirmed outweighs all the others.
                let is_known =
                    |other: usize| memory.culprits(&test.id, role).any(|own| own.id == session.tests[other].id);
                suspects[role as usize] =
                    chances.map(|(other, chance)| (other, if is_known(other) { 10.0 } else { chance })).collect();
                known[role as usize] = suspects[role as usize].iter().any(|own| own.1 > 1.0);
            }
            let suspicion = suspects[Role::Polluter as usize].iter().map(|own| own.1.min(1.0)).fold(0.0, f32::max);
            Context { embedding: embeddings.of(at), known, suspicion }
        });
        let has_limit = match session.rig.runner {
            Runner::Maven => message.starts_with("java.util.concurrent.TimeoutException"),
            _ => test.detail.used.iter().any(|name| name == "limit:time"),
        };
        let position = at as f32 / session.tests.len() as f32;
        let state = State { class, context, position, seconds: test.seconds as f32, has_limit, uses: [0; ACTIONS] };
        Case { test: at, reader: reader.into(), state, suspects, attempts: Vec::new(), since: session.ended }
    };
    failed.into_iter().map(case).collect()
}

impl Case {
    pub fn healing(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.rerun.has_passed())
    }

    /// A setter that is known, or else the likeliest few, and others at each use.
    fn dependencies(&self, uses: usize) -> Vec<usize> {
        let ranked =
            self.suspects[Role::StateSetter as usize].iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
        match ranked.first() {
            Some(&&(known, chance)) if chance > 1.0 => vec![known],
            _ => ranked.chunks(DEPENDENCIES).cycle().nth(uses).into_iter().flatten().rev().map(|own| own.0).collect(),
        }
    }

    pub fn attempt(&mut self, session: &mut Session, action: Action, pauses: bool) -> Result<&Attempt> {
        let uses = self.state.uses[action as usize];
        if action == Action::Retry && pauses {
            let pause =
                (FIRST_PAUSE * 2_u32.pow(uses.into())).saturating_sub(self.since.elapsed()).min(session.time_left());
            std::thread::sleep(pause);
        }
        let before = match action {
            Action::Dependencies => self.dependencies(uses.into()),
            Action::Reorder => {
                let others = || (0..session.tests.len()).filter(|&other| other != self.test).collect();
                session.usual_forerunners(self.test).filter(|_| uses == 0).unwrap_or_else(others)
            }
            _ => Vec::new(),
        };
        let is_fresh = !matches!(action, Action::Retry | Action::MoreTime);
        let rerun = session.rerun(&before, self.test, is_fresh, action == Action::MoreTime)?;
        (self.state, self.since) = (self.state.after(action), Instant::now());
        self.attempts.push(Attempt { action, before, rerun });
        Ok(&self.attempts[self.attempts.len() - 1])
    }
}

impl Policy<'_> {
    fn choose(&self, case: &Case) -> Action {
        match self {
            Self::Agent(agent) => agent.choose(&case.state),
            Self::Fixed(actions, _) => {
                let apt = actions.iter().filter(|&&action| action != Action::MoreTime || case.state.has_limit);
                { apt }.nth(case.attempts.len()).copied().unwrap_or(Action::Flag)
            }
        }
    }
}

/// In rounds, so that pauses overlap, and a lack of time leaves no failure without its first attempt.
pub fn heal(session: &mut Session, cases: &mut [Case], mut policy: Policy, most_attempts: usize) -> Result<()> {
    let (mut steps, pauses) = (Vec::new(), !matches!(policy, Policy::Fixed(_, false)));
    for round in 0..most_attempts {
        for case in cases.iter_mut().filter(|case| case.attempts.len() == round && case.healing().is_none()) {
            let (action, state) = (policy.choose(case), case.state.clone());
            if action == Action::Flag || session.tests[case.test].detail.is_scapegoat || session.time_left().is_zero() {
                continue;
            }
            let Attempt { before, rerun, .. } = case.attempt(session, action, pauses)?;
            let reward = f32::from(rerun.has_passed()) - action.cost(state.uses[action as usize], before.len() + 1);
            steps.push(Step { state, action, reward, is_last: rerun.has_passed() });
        }
    }
    if let Policy::Agent(agent) = &mut policy {
        agent.learn(&steps);
    }
    Ok(())
}
