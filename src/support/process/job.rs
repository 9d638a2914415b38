//! A running command with all the processes that it starts, none of which outlives it.

use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};
use wait_timeout::ChildExt;

use super::watchdog::{BUILD_DAEMONS, Watchdog};

/// The time that a user's command gets to clean up, between SIGTERM and SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Dropping a job ends its whole process tree; see [`Job::end`].
pub struct Job {
    child: Child,
    watchdog: Option<Watchdog>,
    grace_period: Duration,
}

impl Job {
    /// Starts a user's command in our process group, so that it shares our terminal and receives Ctrl-C.
    pub fn start(command: Command) -> Result<Self> {
        let watchdog = cfg!(unix).then(Watchdog::start).transpose()?;
        let mut job = Self::start_under(command, watchdog.as_ref())?;
        job.watchdog = watchdog;
        Ok(job)
    }

    /// Like [`Job::start`], but what the command leaves running stays until the given watchdog is dropped.
    pub fn start_under(mut command: Command, watchdog: Option<&Watchdog>) -> Result<Self> {
        if let Some(watchdog) = watchdog {
            watchdog.mark(&mut command);
        }
        let program = command.get_program().display().to_string();
        let child = command.spawn().with_context(|| format!("cannot start {program}; check the command after `--`"))?;
        Ok(Self { child, watchdog: None, grace_period: GRACE_PERIOD })
    }

    /// Starts a worker that we talk to through pipes. It gets a process group of its own, and no grace period.
    pub fn start_isolated(command: &mut Command) -> Result<Self> {
        let watchdog = Watchdog::start()?;
        watchdog.watch(command);
        let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { child, watchdog: Some(watchdog), grace_period: Duration::ZERO })
    }

    /// Gives access to the command's pipes.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    /// A temporary folder that is removed when the job ends. Every isolated job has one.
    pub fn scratch(&self) -> Option<&Path> {
        self.watchdog.as_ref().map(Watchdog::scratch)
    }

    /// Returns `None` if the command is still running after `limit`.
    pub fn wait(&mut self, limit: Duration) -> Result<Option<ExitStatus>> {
        Ok(self.child.wait_timeout(limit)?)
    }

    /// Sends SIGTERM to the command alone, and leaves it to end what it started.
    pub fn terminate(&self) {
        if let Some(process) = all_processes().process(Pid::from_u32(self.child.id())) {
            process.kill_with(Signal::Term);
        }
    }

    /// Ends the command and its descendants, and then whatever they left running. Shared build daemons are spared.
    /// Calling it again does nothing.
    pub fn end(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.kill_descendants().ok();
        }
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.end_all();
        }
    }

    /// The command may share our process group, so its descendants have to be signalled one by one.
    fn kill_descendants(&mut self) -> Result<()> {
        let system = all_processes();
        let tree = process_tree(&system, Pid::from_u32(self.child.id()));
        if !self.grace_period.is_zero() {
            for process in &tree {
                process.kill_with(Signal::Term);
            }
            if self.wait(self.grace_period)?.is_some() {
                return Ok(());
            }
        }
        for process in tree {
            process.kill();
        }
        // The tree is empty on a system whose processes cannot be listed.
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.end();
    }
}

fn all_processes() -> System {
    let (mut system, wanted) = (System::new(), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted.with_cmd(UpdateKind::Always));
    system
}

/// The root and its descendants, without build daemons and theirs.
fn process_tree(system: &System, root: Pid) -> Vec<&Process> {
    let is_in_tree = |process: &&Process| {
        let ancestors = std::iter::successors(Some(*process), |process| system.process(process.parent()?));
        // Process ids are reused, so the chain of parents may be a loop.
        let mut ancestors = ancestors.take(system.processes().len());
        let nearest = ancestors.find(|ancestor| ancestor.pid() == root || is_build_daemon(ancestor));
        nearest.is_some_and(|ancestor| ancestor.pid() == root)
    };
    system.processes().values().filter(is_in_tree).collect_vec()
}

fn is_build_daemon(process: &Process) -> bool {
    process.cmd().iter().any(|word| BUILD_DAEMONS.iter().any(|name| word.to_string_lossy().contains(name)))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Stdio;
    use std::time::Instant;

    use super::*;

    #[test]
    fn ending_an_isolated_job_ends_descendants_that_ignore_sigterm() {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "trap '' TERM; env -i sleep 60 & echo started; wait"]).stdout(Stdio::piped());
        let mut job = Job::start_isolated(&mut command).unwrap();
        let scratch = job.scratch().unwrap().to_owned();
        let mut output = BufReader::new(job.child().stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        let started = Instant::now();
        job.end();
        // The pipe closes only when every process that holds it has ended.
        output.read_to_end(&mut Vec::new()).unwrap();
        assert!(started.elapsed() < Duration::from_secs(30) && !scratch.exists());
    }
}
