//! What `test` knows before its command starts, and after it has ended.

use std::time::SystemTime;

use anyhow::Result;

use super::candidates::Candidates;
use super::history::TestHistory;
use super::options::Options;
use crate::repository::{NamedBase, Repository};
use crate::runners::status::{CommandExit, StopReason};
use crate::runners::{CommandLine, Events};

pub struct Plan {
    pub repository: Repository,
    pub line: CommandLine,
    pub history: TestHistory,
    pub candidates: Candidates,
    /// The commit under test, noted before the run, since the user may commit during it.
    pub head: Option<String>,
}

pub struct FinishedRun {
    pub events: Events,
    pub exit: CommandExit,
    pub stop: Option<StopReason>,
    pub started: SystemTime,
    pub seconds: f64,
}

impl Plan {
    pub fn new(options: &Options) -> Result<Self> {
        let (repository, line) = (options.state.repository()?.readable()?, CommandLine::parse(&options.command)?);
        let history = TestHistory::load(&repository.state_folder, line.runner.name())?;
        let named = NamedBase::new(options.base.as_deref());
        let base = repository.base(&named, &history.commits, |path| line.runner.may_hold_tests(path));
        let candidates = Candidates::new(&repository, line.runner, &history, base, options.subject.as_deref())?;
        Ok(Self { head: repository.commit("HEAD"), repository, line, history, candidates })
    }
}
