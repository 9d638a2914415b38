//! One run of `firstfail test`: runs the user's command in our order, rechecks its failures, and records the results.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::history::{self, TestHistory};
use super::options::{Options, setup_in_working_tree};
use super::order_dependence::{self, Conclusion};
use super::plan::{FinishedRun, Plan};
use super::{budget, replay, summary};
use crate::runners::status::{RunFacts, RunStatus, StopReason};
use crate::runners::{Instructions, Launch, RunSetup};
use crate::support::process::{Interruption, Job};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct TestRun<'a> {
    pub options: &'a Options,
    pub interruption: &'a Interruption,
    /// Whether a file has been saved since the run started, so that `--watch` should drop it.
    pub is_outdated: &'a dyn Fn() -> bool,
}

impl TestRun<'_> {
    /// Returns whether the run passes. A run that was dropped or interrupted is an error.
    pub fn run(&self) -> Result<bool> {
        let started = Instant::now();
        let (plan, launch, command) = match self.prepare() {
            Ok(prepared) => prepared,
            Err(problem) => return self.run_unordered(&problem),
        };
        summary::print_before_run(&plan.candidates, started.elapsed());
        if self.options.explain {
            summary::print_reasons(&plan.candidates.reasons(&plan.history)?);
        }
        let mut run = self.run_to_end(&plan, &launch, command)?;
        summary::print_after_run(&plan, &run);
        let mut conclusion = self.recheck(&plan, &run)?;
        if let Conclusion::OrderDependences(dependences) = &mut conclusion {
            order_dependence::report(dependences);
            let (launch, command) = self.launch(&plan, Instructions::default())?;
            run = self.run_to_end(&plan, &launch, command)?;
            summary::print_after_run(&plan, &run);
            dependences.retain(|dependence| run.events.failures().all(|test| test.id != dependence.test));
        }
        if let Err(problem) = self.record(&plan, &run, conclusion) {
            eprintln!("warning: this run was not recorded: {problem:#}");
        }
        let FinishedRun { events, exit, stop, .. } = run;
        let status = RunStatus::decide(&RunFacts { events: &events, exit, stop, healed: Default::default() });
        ensure!(status.has_failed_test || !self.interruption.was_received(), "interrupted");
        status.passes()
    }

    fn recheck(&self, plan: &Plan, run: &FinishedRun) -> Result<Conclusion> {
        if !run.events.has_failure() || self.interruption.was_received() {
            return Ok(Conclusion::FailuresStand(None));
        }
        let is_interrupted = || self.interruption.was_received() || (self.is_outdated)();
        let setup = setup_in_working_tree(&plan.repository, plan.line.clone(), &is_interrupted)?;
        let conclusion = order_dependence::check(plan, run, RunSetup { is_quiet: true, ..setup });
        ensure!(!(self.is_outdated)(), "the run was dropped");
        Ok(conclusion.unwrap_or_else(|problem| {
            eprintln!("warning: the failure was not checked for an order dependence: {problem:#}");
            Conclusion::FailuresStand(None)
        }))
    }

    fn prepare(&self) -> Result<(Plan, Launch, Command)> {
        let plan = Plan::new(self.options)?;
        let precedences = &plan.history.all_precedences(&plan.repository.state_folder, plan.line.runner.name())?;
        let order = &match self.options.budget {
            Some(_) => budget::with_waiting_tests(plan.candidates.order(), &plan.history),
            None => plan.candidates.order(),
        };
        let instructions = Instructions { order, precedences, ..Instructions::default() };
        let (launch, command) = self.launch(&plan, instructions)?;
        Ok((plan, launch, command))
    }

    fn launch(&self, plan: &Plan, instructions: Instructions) -> Result<(Launch, Command)> {
        let launch = plan.line.launch(&plan.repository.root, &plan.repository.state_folder)?;
        let (fails_fast, has_budget) = (self.options.fail_fast, self.options.budget.is_some());
        let command = plan.line.runner.prepare(&launch, &Instructions { fails_fast, has_budget, ..instructions })?;
        Ok((launch, command))
    }

    /// Runs the command unchanged. We then know nothing about its tests, so its own status decides.
    fn run_unordered(&self, problem: &anyhow::Error) -> Result<bool> {
        let limits = if self.options.budget.is_some() || self.options.fail_fast { " and to the end" } else { "" };
        eprintln!("warning: the tests run in their own order{limits}: {problem:#}");
        let mut command = Command::new(&self.options.command[0]);
        command.args(&self.options.command[1..]);
        let status = self.supervise(command, &mut |_| Ok(()))?;
        ensure!(!self.interruption.was_received(), "interrupted");
        Ok(status.success())
    }

    fn run_to_end(&self, plan: &Plan, launch: &Launch, command: Command) -> Result<FinishedRun> {
        let (runner, clock, mut stop) = (plan.line.runner, Instant::now(), None);
        let status = self.supervise(command, &mut |job| {
            if !launch.is_stopped() {
                runner.request_stop(launch, job)?;
                stop = Some(StopReason::Budget);
            }
            Ok(())
        })?;
        Ok(FinishedRun {
            stop: stop.or(launch.is_stopped().then_some(StopReason::FailFast)),
            events: runner.read_events(launch, plan.candidates.discovered_ids())?,
            exit: runner.interpret_exit(launch, status),
            started: launch.started,
            seconds: clock.elapsed().as_secs_f64(),
        })
    }

    /// Waits for the command to exit, and keeps calling `on_budget_spent` once the budget has run out.
    fn supervise(&self, command: Command, on_budget_spent: &mut dyn FnMut(&Job) -> Result<()>) -> Result<ExitStatus> {
        let (mut job, started) = (Job::start(command)?, Instant::now());
        loop {
            if let Some(status) = job.wait(POLL_INTERVAL)? {
                return Ok(status);
            }
            ensure!(!self.interruption.is_termination(), "interrupted");
            ensure!(!(self.is_outdated)(), "the run was dropped");
            if self.options.budget.is_some_and(|budget| started.elapsed() >= budget) {
                on_budget_spent(&job)?;
            }
        }
    }

    fn record(&self, plan: &Plan, run: &FinishedRun, conclusion: Conclusion) -> Result<()> {
        let (state_folder, results) = (&plan.repository.state_folder, history::combine_by_id(&run.events.results));
        if results.is_empty() {
            return Ok(());
        }
        let is_complete = !self.interruption.was_received() && run.events.not_run().is_empty();
        // In a run that stopped early the failure is always the last test, which would teach that the order is wrong.
        let can_teach = is_complete && run.events.has_failure();
        let adaptation = if can_teach { plan.candidates.adaptation_after(&plan.history, &results)? } else { None };
        TestHistory::update(state_folder, plan.line.runner.name(), |history| {
            match conclusion {
                Conclusion::OrderDependences(dependences) => {
                    history.suite.precedences.extend(dependences.into_iter().flat_map(|found| found.precedences))
                }
                Conclusion::FailuresStand(Some(failure)) => history.suite.failure_in_default_order = Some(failure),
                Conclusion::FailuresStand(None) => {}
            }
            history.suite.adaptation = adaptation.or(history.suite.adaptation.take());
            history.commits.record(plan.head.clone());
            history.record_run(&run.events, is_complete);
        })?;
        if can_teach {
            replay::record(state_folder, &plan.candidates, &results)?;
        }
        Ok(())
    }
}
