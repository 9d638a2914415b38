//! Scores an entrant on one subject's episodes of one setting, and sees that it gains nothing by remembering them.

use anyhow::Result;

use super::outsider::Outsider;
use super::scoring::{Mark, Scored};
use crate::episode::{Episode, Project};
use crate::plugin::Failure;
use crate::prioritize::{Entrant, Method, Order};

/// How many diffs are put to a new process as well.
const SPOT_CHECKS: usize = 8;

/// What is noticed while scoring.
#[derive(Default)]
pub struct Notes {
    pub first_order: Option<Order>,
    pub remembers: bool,
}

pub struct Examination<'a> {
    pub method: &'a Method,
    pub project: &'a Project,
    /// Each with its dataset.
    pub episodes: Vec<(&'a str, &'a Episode)>,
    pub budget_percent: usize,
}

impl Examination<'_> {
    /// A mark for each episode.
    pub fn hold(&self, mut outsider: Outsider, notes: &mut Notes) -> Result<Vec<Mark>> {
        let all = 0..self.episodes.len();
        if self.episodes[0].1.diff.is_none() {
            let answer = self.ask(&mut outsider, 0)?;
            let marks = all.map(|at| self.mark(&answer, at)).collect();
            notes.first_order = notes.first_order.take().or(answer.ok().map(|answer| answer.0));
            return Ok(marks);
        }
        // Harmless edits recur among the diffs and faults do not, so a memory of them gives the fault away.
        let may_remember = matches!(self.method.entrant(), Some(Entrant::Program(program)) if !program.launch.isolate);
        let (stride, mut marks, mut samples) = (all.len().div_ceil(SPOT_CHECKS), Vec::new(), Vec::new());
        for at in all.clone() {
            let answer = self.ask(&mut outsider, at)?;
            marks.push(self.mark(&answer, at));
            let is_checked = may_remember && at > 0 && (all.end - 1 - at).is_multiple_of(stride);
            samples.extend(answer.ok().filter(|_| is_checked).map(|answer| (at, answer.0)));
        }
        outsider.isolate();
        for (at, order) in samples {
            if self.ask(&mut outsider, at)?.is_ok_and(|again| again.0 != order) {
                notes.remembers = true;
                return all.map(|at| Ok(self.mark(&self.ask(&mut outsider, at)?, at))).collect();
            }
        }
        Ok(marks)
    }

    pub fn failed(&self, failure: &Failure) -> Mark {
        let (evidence, has_mutants) = (&self.project.evidence, self.project.held_out_killers().next().is_some());
        Mark::failed(self.method, failure, evidence.tests, evidence.seconds.as_deref(), has_mutants)
    }

    fn ask(&self, outsider: &mut Outsider, at: usize) -> Result<Result<(Order, Scored), Failure>> {
        let ((dataset, episode), tests) = (self.episodes[at], self.project.evidence.all_tests().collect::<Vec<_>>());
        let answer = Failure::apart(outsider.order(dataset, &episode.id, &tests, episode.diff.as_ref()))?;
        Ok(answer.map(|(order, took)| {
            let scored = Scored::of(self.project, &order, took);
            (order, scored)
        }))
    }

    fn mark(&self, answer: &Result<(Order, Scored), Failure>, at: usize) -> Mark {
        match answer {
            Ok((_, scored)) => Mark::of(scored.values(&self.episodes[at].1.faults, self.budget_percent)),
            Err(failure) => self.failed(failure),
        }
    }
}
