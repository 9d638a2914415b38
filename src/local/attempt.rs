//! One run of the user's command.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use wait_timeout::ChildExt;

use super::lineup::Lineup;
use super::memory::{self, Memory};
use super::{Options, Repository, replay, summary};
use crate::files;
use crate::process::{self, Interruption};
use crate::runners::{Events, Launch, Runner};

const GLANCE: Duration = Duration::from_millis(50);

/// Whether no test failed; `None` if the run was dropped because `is_stale` said so.
pub fn run(options: &Options, interruption: &Interruption, is_stale: &mut dyn FnMut() -> bool) -> Result<Option<bool>> {
    let (started, mut repository) = (Instant::now(), None);
    let prepared = Repository::here(&options.place).and_then(|here| prepare(options, repository.insert(here)));
    let (repository, launch, lineup, command) = match prepared {
        Ok(prepared) => prepared,
        Err(problem) => {
            let limits = if options.budget.is_some() || options.fail_fast { " and to the end" } else { "" };
            eprintln!("warning: the tests run in their own order{limits}: {problem:#}");
            let mut command = Command::new(&options.command[0]);
            command.args(&options.command[1..]);
            let status = supervise(command, None, options, interruption, is_stale)?;
            ensure!(!interruption.has_come(), "interrupted");
            return Ok(status.map(|status| status.success()));
        }
    };
    summary::before(&lineup, started.elapsed());
    let Some(status) = supervise(command, Some(&launch), options, interruption, is_stale)? else {
        ensure!(!interruption.has_come(), "interrupted");
        return Ok(None);
    };
    let events = launch.events().inspect_err(|problem| eprintln!("warning: {problem:#}")).unwrap_or_default();
    let not_run = launch.not_run(&events, &lineup.ids[..lineup.found]);
    if let Err(problem) =
        learn(repository, launch.runner, &lineup, &events, !interruption.has_come() && not_run.is_empty())
    {
        eprintln!("warning: nothing was learnt from this run: {problem:#}");
    }
    summary::after(&events, &not_run, launch.is_stopped(), &repository.state);
    if status.success() || events.has_failure() {
        return Ok(Some(status.success()));
    }
    ensure!(!interruption.has_come(), "interrupted");
    // A stop explains the runner's error only if it had loaded its tests by then.
    let has_loaded = !(events.is_broken || events.ended.is_empty() && events.planned.is_empty());
    if has_loaded && launch.is_ended_by_stop(status) {
        return Ok(Some(true));
    }
    bail!("{} ended with {status}, and no test is known to have failed; see its output", options.command[0].display())
}

fn prepare<'a>(
    options: &'a Options,
    repository: &'a Repository,
) -> Result<(&'a Repository, Launch<'a>, Lineup, Command)> {
    let launch = Launch::new(&options.command, &repository.root, &repository.state, options.fail_fast)?;
    let lineup = Lineup::new(options.base.as_deref(), options.subject.as_deref(), repository, launch.runner)?;
    let pairs = crate::heal::precedences(&repository.state, launch.runner)?;
    let command = launch.command(&lineup.order(), &pairs)?;
    Ok((repository, launch, lineup, command))
}

/// `None` if it had to be ended.
fn supervise(
    mut command: Command,
    launch: Option<&Launch>,
    options: &Options,
    interruption: &Interruption,
    is_stale: &mut dyn FnMut() -> bool,
) -> Result<Option<ExitStatus>> {
    let cannot = || format!("cannot start {}; check the command after `--`", options.command[0].display());
    let (mut child, started) = (command.spawn().with_context(cannot)?, Instant::now());
    loop {
        if let Some(status) = child.wait_timeout(GLANCE)? {
            return Ok(Some(status));
        }
        if interruption.is_termination() || is_stale() {
            // Gradle's daemon serves later builds, and cancels this one when its client goes.
            process::end(&mut child, launch.is_none_or(|launch| launch.runner != Runner::Gradle))?;
            return Ok(None);
        }
        let is_due = options.budget.is_some_and(|budget| started.elapsed() >= budget);
        if launch.is_some_and(|launch| is_due && !launch.is_stopped() && !launch.stop()) {
            process::interrupt(&child);
        }
    }
}

fn learn(repository: &Repository, runner: Runner, lineup: &Lineup, events: &Events, is_whole: bool) -> Result<()> {
    let verdicts = memory::verdicts(&events.ended);
    if verdicts.is_empty() {
        return Ok(());
    }
    files::make_folder(&repository.state)?;
    let _lock = files::lock(&repository.state);
    Memory::learn(&repository.state, runner, &verdicts)?;
    if is_whole && events.has_failure() {
        replay::record(&repository.state, lineup, &verdicts)?;
    }
    Ok(())
}
