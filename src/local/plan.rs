//! What `test` knows before its command starts, and after it has ended.

use std::time::SystemTime;

use anyhow::Result;

use super::Options;
use super::lineup::Lineup;
use super::memory::Memory;
use crate::repository::{NamedBase, Repository};
use crate::runners::status::{Exit, Stop};
use crate::runners::{CommandLine, Events};

pub struct Plan {
    pub repository: Repository,
    pub line: CommandLine,
    pub memory: Memory,
    pub lineup: Lineup,
    pub head: Option<String>,
}

pub struct FinishedRun {
    pub events: Events,
    pub exit: Exit,
    pub stop: Option<Stop>,
    pub started: SystemTime,
    pub seconds: f64,
}

impl Plan {
    pub fn new(options: &Options) -> Result<Self> {
        let (repository, line) = (options.place.repository()?.readable()?, CommandLine::parse(&options.command)?);
        let memory = Memory::load(&repository.state, line.runner)?;
        let named = NamedBase::new(options.base.as_deref());
        let base = repository.base(&named, &memory.commits, |path| line.runner.may_hold_tests(path));
        let lineup = Lineup::new(&repository, line.runner, &memory, base, options.subject.as_deref())?;
        Ok(Self { head: repository.commit("HEAD"), repository, line, memory, lineup })
    }
}
