//! One run of `firstfail test`: the user's command in our order, and what follows from it.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::memory::{self, Memory};
use super::order_dependence::{self, Conclusion};
use super::plan::{FinishedRun, Plan};
use super::{Options, replay, summary};
use crate::runners::rig::Setup;
use crate::runners::status::{Evidence, Status, Stop};
use crate::runners::{Instructions, Launch};
use crate::support::files;
use crate::support::process::{Interruption, Job};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct TestRun<'a> {
    pub options: &'a Options,
    pub interruption: &'a Interruption,
    /// Whether the run is to be dropped.
    pub is_stale: &'a dyn Fn() -> bool,
}

impl TestRun<'_> {
    /// Whether it passes. A run that was dropped or interrupted is an error.
    pub fn run(&self) -> Result<bool> {
        let started = Instant::now();
        let (plan, launch, command) = match self.prepare() {
            Ok(prepared) => prepared,
            Err(problem) => return self.run_untouched(&problem),
        };
        summary::before(&plan.lineup, started.elapsed());
        let mut run = self.complete(&plan, &launch, command)?;
        summary::after(&plan, &run);
        let mut conclusion = self.recheck(&plan, &run)?;
        if let Conclusion::OrderDependences(dependences) = &mut conclusion {
            order_dependence::report(dependences);
            let (launch, command) = self.launch(&plan, Instructions::default())?;
            run = self.complete(&plan, &launch, command)?;
            summary::after(&plan, &run);
            dependences.retain(|own| run.events.failures().all(|test| test.id != own.test));
        }
        if let Err(problem) = self.learn(&plan, &run, &conclusion) {
            eprintln!("warning: nothing was learnt from this run: {problem:#}");
        }
        let FinishedRun { events, exit, stop, .. } = run;
        let status = Status::decide(&Evidence { events: &events, exit, stop, healed: Default::default() });
        ensure!(status.has_failed_test || !self.interruption.has_come(), "interrupted");
        status.passes()
    }

    fn recheck(&self, plan: &Plan, run: &FinishedRun) -> Result<Conclusion> {
        if !run.events.has_failure() || self.interruption.has_come() {
            return Ok(Conclusion::FailuresStand(None));
        }
        let is_interrupted = || self.interruption.has_come() || (self.is_stale)();
        let setup = Setup { is_quiet: true, ..super::setup(&plan.repository, plan.line.clone(), &is_interrupted)? };
        let conclusion = order_dependence::check(plan, run, setup);
        ensure!(!(self.is_stale)(), "the run was dropped");
        Ok(conclusion.unwrap_or_else(|problem| {
            eprintln!("warning: the failure was not checked for an order dependence: {problem:#}");
            Conclusion::FailuresStand(None)
        }))
    }

    fn prepare(&self) -> Result<(Plan, Launch, Command)> {
        let plan = Plan::new(self.options)?;
        let precedences = &plan.memory.all_precedences(&plan.repository.state, plan.line.runner)?;
        let (launch, command) =
            self.launch(&plan, Instructions { order: &plan.lineup.order(), precedences, ..Instructions::default() })?;
        Ok((plan, launch, command))
    }

    fn launch(&self, plan: &Plan, instructions: Instructions) -> Result<(Launch, Command)> {
        let launch = Launch::new(&plan.line, &plan.repository.root, &plan.repository.state)?;
        let (fails_fast, has_budget) = (self.options.fail_fast, self.options.budget.is_some());
        let command = launch.command(&Instructions { fails_fast, has_budget, ..instructions })?;
        Ok((launch, command))
    }

    /// We know nothing of its tests, so its own status stands.
    fn run_untouched(&self, problem: &anyhow::Error) -> Result<bool> {
        let limits = if self.options.budget.is_some() || self.options.fail_fast { " and to the end" } else { "" };
        eprintln!("warning: the tests run in their own order{limits}: {problem:#}");
        let mut command = Command::new(&self.options.command[0]);
        command.args(&self.options.command[1..]);
        let (status, _) = self.supervise(command, None)?;
        ensure!(!self.interruption.has_come(), "interrupted");
        Ok(status.success())
    }

    fn complete(&self, plan: &Plan, launch: &Launch, command: Command) -> Result<FinishedRun> {
        let clock = Instant::now();
        let (status, is_budget_spent) = self.supervise(command, Some(launch))?;
        let stop = if is_budget_spent { Some(Stop::Budget) } else { launch.is_stopped().then_some(Stop::FailFast) };
        let events = launch.events(plan.lineup.found_ids())?;
        Ok(FinishedRun {
            events,
            exit: launch.exit(status),
            stop,
            started: launch.started,
            seconds: clock.elapsed().as_secs_f64(),
        })
    }

    /// How it ended, and whether the budget stopped it.
    fn supervise(&self, command: Command, launch: Option<&Launch>) -> Result<(ExitStatus, bool)> {
        let (mut job, started, mut is_budget_spent) = (Job::start(command)?, Instant::now(), false);
        loop {
            if let Some(status) = job.wait(POLL_INTERVAL)? {
                return Ok((status, is_budget_spent));
            }
            ensure!(!self.interruption.is_termination(), "interrupted");
            ensure!(!(self.is_stale)(), "the run was dropped");
            let is_due = self.options.budget.is_some_and(|budget| started.elapsed() >= budget);
            if let Some(launch) = launch.filter(|launch| is_due && !launch.is_stopped()) {
                launch.stop(&job)?;
                is_budget_spent = true;
            }
        }
    }

    fn learn(&self, plan: &Plan, run: &FinishedRun, conclusion: &Conclusion) -> Result<()> {
        let (state, verdicts) = (&plan.repository.state, memory::verdicts(&run.events.ended));
        if verdicts.is_empty() {
            return Ok(());
        }
        let is_whole = !self.interruption.has_come() && run.events.not_run().is_empty();
        files::make_folder(state)?;
        let _lock = files::lock(state);
        // Read anew, since another run may have ended meanwhile.
        let mut memory = Memory::load(state, plan.line.runner)?;
        match conclusion {
            Conclusion::OrderDependences(all) => {
                memory.precedences.extend(all.iter().flat_map(|own| own.precedences.clone()))
            }
            Conclusion::FailuresStand(Some(failure)) => memory.failure_in_own_order = Some(failure.clone()),
            Conclusion::FailuresStand(None) => {}
        }
        memory.commits.record(plan.head.clone());
        memory.learn(&run.events, is_whole);
        memory.save(state, plan.line.runner)?;
        if is_whole && run.events.has_failure() {
            replay::record(state, &plan.lineup, &verdicts)?;
        }
        Ok(())
    }
}
