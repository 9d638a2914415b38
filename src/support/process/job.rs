//! A user's command that shares our terminal, and of which nothing outlives us.

use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};
use wait_timeout::ChildExt;

use super::watchdog::{BUILD_DAEMONS, Watchdog};

/// Between asking a command to end and killing it.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the command, and then whatever the command left running.
pub struct Job {
    child: Child,
    watchdog: Option<Watchdog>,
}

impl Job {
    pub fn start(command: Command) -> Result<Self> {
        let watchdog = cfg!(unix).then(Watchdog::start).transpose()?;
        let mut job = Self::start_under(command, watchdog.as_ref())?;
        job.watchdog = watchdog;
        Ok(job)
    }

    /// What it leaves running stays until that watchdog is dropped.
    pub fn start_under(mut command: Command, watchdog: Option<&Watchdog>) -> Result<Self> {
        if let Some(watchdog) = watchdog {
            watchdog.mark(&mut command);
        }
        let program = command.get_program().display().to_string();
        let child = command.spawn().with_context(|| format!("cannot start {program}; check the command after `--`"))?;
        Ok(Self { child, watchdog: None })
    }

    /// `None` if it is still running after so long.
    pub fn wait(&mut self, limit: Duration) -> Result<Option<ExitStatus>> {
        Ok(self.child.wait_timeout(limit)?)
    }

    /// Asks the command to end, and leaves it to end what it started.
    pub fn terminate(&self) {
        if let Some(process) = processes().process(Pid::from_u32(self.child.id())) {
            process.kill_with(Signal::Term);
        }
    }

    /// It shares our process group, which leaves its descendants to be found one by one.
    fn end(&mut self) -> Result<()> {
        let (system, top) = (processes(), Pid::from_u32(self.child.id()));
        let is_its = |process: &&Process| {
            let ancestors = std::iter::successors(Some(*process), |process| system.process(process.parent()?));
            let mut ancestors = ancestors.take(system.processes().len());
            ancestors.find(|own| own.pid() == top || is_build_daemon(own)).is_some_and(|own| own.pid() == top)
        };
        let tree = system.processes().values().filter(is_its).collect_vec();
        for process in &tree {
            process.kill_with(Signal::Term);
        }
        if self.wait(GRACE)?.is_none() {
            for process in tree {
                process.kill();
            }
            self.child.wait()?;
        }
        Ok(())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.end().ok();
        }
    }
}

fn processes() -> System {
    let (mut system, wanted) = (System::new(), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted.with_cmd(UpdateKind::Always));
    system
}

fn is_build_daemon(process: &Process) -> bool {
    process.cmd().iter().any(|word| BUILD_DAEMONS.iter().any(|name| word.to_string_lossy().contains(name)))
}
