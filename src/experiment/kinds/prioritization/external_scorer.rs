//! Scores an external method on one subject's episodes of one setting, and checks that it gains nothing by
//! remembering them.

use anyhow::Result;

use super::external_session::ExternalSession;
use super::metric_values::{MetricValues, ScoredOrder};
use crate::episode::{Episode, Project};
use crate::plugin::ExternalFailure;
use crate::prioritize::{ExternalMethod, Method, Order};

/// How many diffs are put to a new process as well.
const SPOT_CHECKS: usize = 8;

/// What is noticed while scoring.
#[derive(Default)]
pub struct ScoringNotes {
    /// For the figure of orders.
    pub first_order: Option<Order>,
    /// A new process ordered a diff otherwise than one that had seen other diffs.
    pub remembers: bool,
}

struct Answer {
    order: Order,
    scored: ScoredOrder,
}

pub struct ExternalScorer<'a> {
    pub method: &'a Method,
    pub project: &'a Project,
    /// Each with its dataset.
    pub episodes: Vec<(&'a str, &'a Episode)>,
    pub budget_percent: usize,
}

impl ExternalScorer<'_> {
    /// The metrics of each episode.
    pub fn score(&self, mut session: ExternalSession, notes: &mut ScoringNotes) -> Result<Vec<MetricValues>> {
        let all = 0..self.episodes.len();
        let (_, first) = self.episodes[0];
        if first.diff.is_none() {
            let answer = self.ask(&mut session, 0)?;
            let scores = all.map(|at| self.values(&answer, at)).collect();
            notes.first_order = notes.first_order.take().or(answer.ok().map(|answer| answer.order));
            return Ok(scores);
        }
        // Harmless edits recur among the diffs and faults do not, so a memory of them gives the fault away.
        let may_remember =
            matches!(self.method.external(), Some(ExternalMethod::Program(program)) if !program.launch.isolate);
        let (stride, mut scores, mut samples) = (all.len().div_ceil(SPOT_CHECKS), Vec::new(), Vec::new());
        for at in all.clone() {
            let answer = self.ask(&mut session, at)?;
            scores.push(self.values(&answer, at));
            let is_checked = may_remember && at > 0 && (all.end - 1 - at).is_multiple_of(stride);
            samples.extend(answer.ok().filter(|_| is_checked).map(|answer| (at, answer.order)));
        }
        session.isolate();
        for (at, order) in samples {
            if self.ask(&mut session, at)?.is_ok_and(|again| again.order != order) {
                notes.remembers = true;
                return all.map(|at| Ok(self.values(&self.ask(&mut session, at)?, at))).collect();
            }
        }
        Ok(scores)
    }

    pub fn failed(&self, failure: &ExternalFailure) -> MetricValues {
        let (evidence, has_mutants) = (&self.project.evidence, self.project.held_out_killers().next().is_some());
        MetricValues::failed(self.method, failure, evidence.tests, evidence.seconds.as_deref(), has_mutants)
    }

    fn ask(&self, session: &mut ExternalSession, at: usize) -> Result<Result<Answer, ExternalFailure>> {
        let ((dataset, episode), tests) = (self.episodes[at], self.project.evidence.all_tests().collect::<Vec<_>>());
        let answer = ExternalFailure::separate(session.order(dataset, &episode.id, &tests, episode.diff.as_ref()))?;
        Ok(answer.map(|(order, took)| {
            let scored = ScoredOrder::of(self.project, &order, took);
            Answer { order, scored }
        }))
    }

    fn values(&self, answer: &Result<Answer, ExternalFailure>, at: usize) -> MetricValues {
        let (_, episode) = self.episodes[at];
        match answer {
            Ok(Answer { scored, .. }) => MetricValues::of(scored.values(&episode.faults, self.budget_percent)),
            Err(failure) => self.failed(failure),
        }
    }
}
