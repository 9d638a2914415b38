//! A failed test, what the graph says of it, and what has been tried on it.

use std::time::Instant;

use itertools::Itertools;

use super::action::{ACTIONS, Action, Context, State};
use super::graph::Graph;
use super::memory::{Memory, Role};
use super::reading::{Class, Classifier, signature};
use super::rerun::Rerun;
use super::session::Session;
use crate::learn::healing::mapper::Mapper;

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
    pub since: Instant,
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
        let has_limit = session.rig.setup.line.runner.has_time_limit(&test.detail);
        let position = at as f32 / session.tests.len() as f32;
        let state = State { class, context, position, seconds: test.seconds as f32, has_limit, uses: [0; ACTIONS] };
        Case { test: at, reader: reader.into(), state, suspects, attempts: Vec::new(), since: session.ended }
    };
    failed.into_iter().map(case).collect()
}

impl Attempt {
    pub fn is_alone(&self) -> bool {
        self.action == Action::Reset && self.before.is_empty()
    }
}

impl Case {
    /// Its fresh process was shared, and other failed tests ran first.
    pub fn has_failed_only_behind_others(&self) -> bool {
        self.uses(Action::Reset) > 0 && !self.attempts.iter().any(Attempt::is_alone)
    }

    pub fn healing(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.rerun.has_passed())
    }

    pub fn uses(&self, action: Action) -> u8 {
        self.state.uses[action as usize]
    }

    /// A setter that is known, or else the likeliest few, and others at each use.
    pub fn dependencies(&self, uses: usize) -> Vec<usize> {
        let ranked =
            self.suspects[Role::StateSetter as usize].iter().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
        match ranked.first() {
            Some(&&(known, chance)) if chance > 1.0 => vec![known],
            _ => ranked.chunks(DEPENDENCIES).cycle().nth(uses).into_iter().flatten().rev().map(|own| own.0).collect(),
        }
    }
}
