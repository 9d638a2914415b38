//! Gets orders from an external method: a program's answers, or the files of a folder.

use anyhow::Result;

use super::precomputed_orders::{PrecomputedOrders, is_from_export};
use crate::episode::{BuildEvidence, Diff, Project, Setting};
use crate::plugin::{ModelFiles, ProgramSession, SessionSetup};
use crate::prioritize::{ExternalMethod, Method, Order, ProgramRanking};
use crate::subject::{Cycle, TestIndex};

/// An external method at work on one subject.
pub enum ExternalSession<'a> {
    Program(Box<ProgramSession<'a>>, Box<ProgramRanking<'a>>),
    Orders(PrecomputedOrders<'a>),
}

impl<'a> ExternalSession<'a> {
    /// `None` for a built-in method.
    pub fn new(
        method: &'a Method,
        project: &'a Project,
        model: Option<&'a ModelFiles>,
        setting: Setting,
        seed: u64,
        repeat: u64,
    ) -> Result<Option<Self>> {
        Ok(match method.external() {
            None => None,
            Some(ExternalMethod::Orders(folder, tracked)) => {
                let has_files_from_export = tracked.checksums.keys().any(|file| is_from_export(file));
                Some(Self::Orders(PrecomputedOrders::new(folder, has_files_from_export, project, setting, seed)))
            }
            Some(ExternalMethod::Program(program)) => {
                // With the ties for numbers, a stable sort breaks them just as the built-in methods do.
                let ties = method.ties(project.evidence.tests, seed, repeat);
                let (numbers, seed) = ties.clone().into_parts();
                let setup = SessionSetup { program, parameters: &method.parameters, model, setting, seed };
                let evidence = method.evidence(project, seed)?;
                let session = ProgramSession::new(setup, &evidence, numbers)?;
                Some(Self::Program(Box::new(session), Box::new(ProgramRanking::new(method, evidence, ties))))
            }
        })
    }

    /// An order of `tests`, and the seconds that it took. A program is not told the dataset or the episode.
    pub fn order(
        &mut self,
        dataset: &str,
        episode: &str,
        tests: &[TestIndex],
        diff: Option<&Diff>,
    ) -> Result<(Order, f64)> {
        match self {
            Self::Program(session, ranking) => {
                let (answer, answering) = session.order(tests, diff)?;
                let (order, ordering) = ranking.order(answer, tests, diff)?;
                Ok((order, (answering + ordering).as_secs_f64()))
            }
            Self::Orders(orders) => Ok((orders.order(dataset, episode, tests, diff)?, 0.0)),
        }
    }

    pub fn add_build(&mut self, build: BuildEvidence) {
        if let Self::Program(session, ranking) = self {
            session.add_build(build);
            ranking.add_build(build);
        }
    }

    pub fn add_cycle(&mut self, cycle: &Cycle) {
        if let Self::Program(session, _) = self {
            session.add_cycle(cycle);
        }
    }

    /// Whether one process is told several diffs.
    pub fn may_remember(&self) -> bool {
        matches!(self, Self::Program(session, _) if session.may_remember())
    }

    pub fn restart(&mut self) {
        if let Self::Program(session, _) = self {
            session.restart();
        }
    }

    /// From now on each diff gets a new process.
    pub fn isolate(&mut self) {
        if let Self::Program(session, _) = self {
            session.isolate();
        }
    }
}
