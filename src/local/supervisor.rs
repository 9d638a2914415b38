//! Waits for the user's command, and ends it when firstfail is told to end or `--watch` drops the run.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::support::process::{Interruption, Job};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Supervisor<'a> {
    pub interruption: &'a Interruption,
    /// Whether a file has been saved since the run started, so that `--watch` should drop it.
    pub is_outdated: &'a dyn Fn() -> bool,
    /// The command is a step of a script, whose next step may need what it leaves running.
    pub is_in_script: bool,
}

impl<'a> Supervisor<'a> {
    pub fn new(interruption: &'a Interruption) -> Self {
        Self { interruption, is_outdated: &|| false, is_in_script: false }
    }

    /// For a command whose tests we do not see. A run that was interrupted is an error.
    pub fn run(&self, command: Command) -> Result<ExitStatus> {
        let status = self.run_polling(command, &mut |_| Ok(()))?;
        ensure!(!self.interruption.was_received(), "interrupted");
        Ok(status)
    }

    /// Keeps calling `poll` until the command exits.
    pub fn run_polling(&self, command: Command, poll: &mut dyn FnMut(&Job) -> Result<()>) -> Result<ExitStatus> {
        let mut job = if self.is_in_script { Job::start_under(command, None) } else { Job::start(command) }?;
        loop {
            if let Some(status) = job.wait(POLL_INTERVAL)? {
                return Ok(status);
            }
            ensure!(!self.interruption.is_termination(), "interrupted");
            ensure!(!(self.is_outdated)(), "the run was dropped");
            poll(&job)?;
        }
    }
}
