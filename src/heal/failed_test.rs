//! A failed test, its likely culprits, and what has been tried on it.

use std::time::Instant;

use itertools::Itertools;

use super::action::{ACTIONS, Action, AgentState, GraphFeatures};
use super::classifier::{Classifier, FailureClass, signature};
use super::graph::TestGraph;
use super::history::{CulpritRole, HealingHistory};
use super::rerun::Rerun;
use super::session::Session;
use crate::learn::healing::culprit_gcn::{CulpritGcn, NodeEmbeddings};

/// How many possible state-setters run before the test in one attempt.
const SETTERS_PER_ATTEMPT: usize = 3;
/// The weight of a confirmed culprit. Predicted probabilities add up to 1, so it outweighs all the other suspects.
const CONFIRMED_WEIGHT: f32 = 10.0;

pub struct Attempt {
    pub action: Action,
    /// The tests that ran before the failed one.
    pub before: Vec<usize>,
    pub rerun: Rerun,
}

pub struct FailedTest {
    /// Its index in the session's tests.
    pub test: usize,
    /// The name of the model, or `rules`.
    pub classified_by: String,
    pub state: AgentState,
    /// For each [`CulpritRole`], the tests that may be the culprit, each with its probability.
    pub suspects: [Vec<(usize, f32)>; 2],
    pub attempts: Vec<Attempt>,
    pub last_failed: Instant,
}

/// Estimates which tests caused a failure, from the run's graph and from earlier runs.
pub struct CulpritPredictor<'a> {
    pub graph: &'a TestGraph,
    pub gcn: &'a CulpritGcn,
    pub history: &'a HealingHistory,
}

impl CulpritPredictor<'_> {
    fn suspects(
        &self,
        session: &Session,
        embeddings: &NodeEmbeddings,
        test: usize,
        role: CulpritRole,
    ) -> Vec<(usize, f32)> {
        let failed = &session.tests[test];
        let query = self.graph.culprit_query(test, role, &failed.detail.log);
        let is_confirmed =
            |other: usize| self.history.culprits(&failed.id, role).any(|culprit| culprit.id == session.tests[other].id);
        let predicted = query.suspects.iter().map(|&(other, _)| other).zip(self.gcn.chances(embeddings, &query));
        predicted
            .map(|(other, probability)| (other, if is_confirmed(other) { CONFIRMED_WEIGHT } else { probability }))
            .collect()
    }

    fn features(
        &self,
        session: &Session,
        embeddings: &NodeEmbeddings,
        test: usize,
        [polluters, setters]: &[Vec<(usize, f32)>; 2],
    ) -> GraphFeatures {
        let failed = &session.tests[test];
        let has_confirmed = |suspects: &[(usize, f32)]| suspects.iter().any(|&(_, weight)| is_confirmed(weight));
        let without_culprit = (signature(&failed.detail), None);
        let record = self.history.tests.get(&failed.id);
        GraphFeatures {
            embedding: embeddings.of(test),
            has_known_polluter: has_confirmed(polluters),
            has_known_setter: has_confirmed(setters),
            is_known_intermittent: record.is_some_and(|record| record.known.contains(&without_culprit)),
            polluter_probability: polluters.iter().map(|(_, weight)| weight.min(1.0)).fold(0.0, f32::max),
        }
    }
}

fn is_confirmed(weight: f32) -> bool {
    weight > 1.0
}

/// Describes each test that failed in the session's first run.
pub fn describe_all(
    session: &Session,
    classifier: Option<&Classifier>,
    predictor: Option<CulpritPredictor>,
) -> Vec<FailedTest> {
    let failed = session.failed();
    let predictor = predictor.filter(|_| !failed.is_empty());
    let embeddings = predictor.as_ref().map(|predictor| predictor.gcn.embed(&predictor.graph.map));
    let describe = |index: usize| {
        let test = &session.tests[index];
        let (class, classified_by) = match classifier {
            Some(classifier) => classifier.classify(test.detail.message(), &test.detail.log),
            None => (FailureClass::Assertion, ""),
        };
        let (mut suspects, mut graph_features) = ([Vec::new(), Vec::new()], None);
        if let (Some(predictor), Some(embeddings)) = (&predictor, &embeddings) {
            suspects = CulpritRole::ALL.map(|role| predictor.suspects(session, embeddings, index, role));
            graph_features = Some(predictor.features(session, embeddings, index, &suspects));
        }
        let state = AgentState {
            class,
            graph_features,
            position: index as f32 / session.tests.len() as f32,
            seconds: test.seconds as f32,
            has_time_limit: session.rerunner.setup.line.runner.has_time_limit(&test.detail),
            uses: [0; ACTIONS],
        };
        let classified_by = classified_by.into();
        FailedTest { test: index, classified_by, state, suspects, attempts: Vec::new(), last_failed: session.ended }
    };
    failed.into_iter().map(describe).collect()
}

impl Attempt {
    /// Whether the test ran first in a fresh process.
    pub fn is_alone(&self) -> bool {
        self.action == Action::Reset && self.before.is_empty()
    }
}

impl FailedTest {
    /// Whether it has had a fresh process, but only one in which other failed tests ran first.
    pub fn has_only_shared_its_reset(&self) -> bool {
        self.uses(Action::Reset) > 0 && !self.attempts.iter().any(Attempt::is_alone)
    }

    pub fn passing_attempt(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.rerun.has_passed())
    }

    pub fn uses(&self, action: Action) -> u8 {
        self.state.uses[action as usize]
    }

    /// The confirmed state-setter if there is one. Otherwise the likeliest few, and the next few at each further use.
    pub fn likely_setters(&self, uses: usize) -> Vec<usize> {
        let setters = &self.suspects[CulpritRole::StateSetter as usize];
        let ranked = setters.iter().copied().sorted_by(|(_, a), (_, b)| b.total_cmp(a)).collect_vec();
        match ranked.first() {
            Some(&(setter, weight)) if is_confirmed(weight) => vec![setter],
            _ => {
                let batch = ranked.chunks(SETTERS_PER_ATTEMPT).cycle().nth(uses).unwrap_or_default();
                batch.iter().rev().map(|&(setter, _)| setter).collect()
            }
        }
    }
}
