//! One run of `firstfail test`: runs the user's command in our order, rechecks its failures, and records the results.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::options::{Options, setup_in_working_tree};
use super::order_dependence::{self, Conclusion, OrderDependence};
use super::plan::{FinishedRun, Plan};
use super::shards::ShardRun;
use super::supervisor::Supervisor;
use super::{not_run, recording, run_record, summary};
use crate::runners::status::{RunFacts, RunStatus, StopReason};
use crate::runners::{CommandLine, Instructions, Launch, RunSetup, Shard};

pub struct TestRun<'a> {
    pub options: &'a Options,
    pub supervisor: Supervisor<'a>,
}

pub enum Ending {
    Ordered(Box<FinishedRun>, RunStatus),
    /// The command ran unchanged, so only its own status is known.
    Unordered(std::process::ExitStatus),
}

impl Ending {
    pub fn passes(&self) -> Result<bool> {
        match self {
            Self::Ordered(_, status) => status.passes(),
            Self::Unordered(status) => Ok(status.success()),
        }
    }
}

impl TestRun<'_> {
    /// A run that was dropped or interrupted is an error.
    pub fn run(&self, line: CommandLine) -> Result<Ending> {
        let started = Instant::now();
        let (mut plan, launch, command) = match self.prepare(line) {
            Ok(prepared) => prepared,
            Err(problem) => return self.run_unordered(&problem),
        };
        summary::print_before_run(&plan, self.options, started.elapsed());
        let mut run = self.run_to_end(&plan, &launch, command)?;
        let is_emptied =
            run.events.planned.is_empty() && run.events.results.is_empty() && !run.events.left_out.is_empty();
        if is_emptied && plan.shard_run.is_none() {
            eprintln!("firstfail: --confidence would leave out all that the command selects, so all of that runs");
            plan.left_out.clear();
            let (launch, command) = self.launch_in_order(&plan)?;
            run = self.run_to_end(&plan, &launch, command)?;
        }
        let mut conclusion = self.recheck(&plan, &run)?;
        if let Conclusion::OrderDependences(dependences) = &mut conclusion {
            order_dependence::report(dependences);
            run = self.run_in_default_order(&plan, dependences)?;
            dependences.retain(|dependence| run.events.failures().all(|test| test.id != dependence.test));
        }
        let facts =
            RunFacts { events: &run.events, exit: run.exit.clone(), stop: run.stop, healed: Default::default() };
        let status = RunStatus::decide(&facts);
        if let Err(problem) = self.record(&plan, &run, conclusion, &status) {
            eprintln!("warning: this run was not recorded: {problem:#}");
        }
        ensure!(status.has_failed_test || !self.supervisor.interruption.was_received(), "interrupted");
        Ok(Ending::Ordered(Box::new(run), status))
    }

    fn recheck(&self, plan: &Plan, run: &FinishedRun) -> Result<Conclusion> {
        let Supervisor { interruption, is_outdated, .. } = self.supervisor;
        if !run.events.has_failure() || interruption.was_received() {
            return Ok(Conclusion::FailuresStand(None));
        }
        let is_interrupted = || interruption.was_received() || is_outdated();
        let setup = setup_in_working_tree(&plan.repository, plan.line.clone(), &is_interrupted)?;
        let conclusion = order_dependence::check(plan, run, RunSetup { is_quiet: true, ..setup });
        ensure!(!is_outdated(), "the run was dropped");
        Ok(conclusion.unwrap_or_else(|problem| {
            eprintln!("warning: the failure was not checked for an order dependence: {problem:#}");
            Conclusion::FailuresStand(None)
        }))
    }

    fn prepare(&self, line: CommandLine) -> Result<(Plan, Launch, Command)> {
        let plan = Plan::new(self.options, line)?;
        let (launch, command) = self.launch_in_order(&plan)?;
        Ok((plan, launch, command))
    }

    fn launch_in_order(&self, plan: &Plan) -> Result<(Launch, Command)> {
        let instructions = Instructions {
            order: &plan.order(),
            precedences: &plan.precedences,
            shard: plan.shard_run.as_ref().map(ShardRun::shard),
            left_out: &plan.left_out.iter().map(String::as_str).collect_vec(),
            coverage: plan.coverage.as_ref(),
            ..Instructions::default()
        };
        self.launch(plan, instructions)
    }

    /// A shard then also runs those tests of other shards that its own depend on.
    fn run_in_default_order(&self, plan: &Plan, dependences: &[OrderDependence]) -> Result<FinishedRun> {
        let shard = plan.shard_run.as_ref().map(ShardRun::shard);
        let mut assignment = shard.map(|own| own.assignment.clone()).unwrap_or_default();
        let needed = dependences.iter().flat_map(|dependence| &dependence.passes_after);
        assignment.extend(needed.filter_map(|id| Some((plan.line.runner.selectable_unit(id).into(), shard?.number))));
        let shard = shard.map(|own| Shard { assignment: &assignment, ..own });
        let (launch, command) = self.launch(plan, Instructions { shard, ..Instructions::default() })?;
        self.run_to_end(plan, &launch, command)
    }

    fn launch(&self, plan: &Plan, instructions: Instructions) -> Result<(Launch, Command)> {
        let launch = plan.line.launch(&plan.repository.root, &plan.repository.state_folder)?;
        let (fails_fast, has_budget) = (self.options.fail_fast, self.options.budget.is_some());
        let command = plan.line.runner.prepare(&launch, &Instructions { fails_fast, has_budget, ..instructions })?;
        Ok((launch, command))
    }

    pub fn run_unordered(&self, problem: &anyhow::Error) -> Result<Ending> {
        let limits = if self.options.has_limit() { " and to the end" } else { "" };
        eprintln!("warning: the tests run in their own order{limits}: {problem:#}");
        self.supervisor.run(self.options.users_command()).map(Ending::Unordered)
    }

    fn run_to_end(&self, plan: &Plan, launch: &Launch, command: Command) -> Result<FinishedRun> {
        let (runner, clock, mut stop) = (plan.line.runner, Instant::now(), None);
        if plan.budget.is_some_and(|budget| budget.is_zero()) {
            launch.mark_stopped()?;
            stop = Some(StopReason::Budget);
        }
        let mut is_asked = false;
        let status = self.supervisor.run_polling(command, &mut |job| {
            let is_spent = plan.budget.is_some_and(|budget| clock.elapsed() >= budget);
            if is_spent && !is_asked && (stop.is_some() || !launch.is_stopped()) {
                runner.request_stop(launch, job)?;
                (stop, is_asked) = (Some(StopReason::Budget), true);
            }
            Ok(())
        })?;
        let run = FinishedRun {
            stop: stop.or(launch.is_stopped().then_some(StopReason::FailFast)),
            events: runner.read_events(launch, plan.candidates.discovered_ids())?,
            exit: runner.interpret_exit(launch, status),
            exit_code: status.code(),
            started: launch.started,
            seconds: clock.elapsed().as_secs_f64(),
        };
        summary::print_after_run(plan, &run);
        if let Err(problem) = not_run::mark_skipped(plan, &run) {
            eprintln!("warning: the JUnit report lacks the tests that did not run: {problem:#}");
        }
        Ok(run)
    }

    fn record(&self, plan: &Plan, run: &FinishedRun, conclusion: Conclusion, status: &RunStatus) -> Result<()> {
        let (state_folder, runner_name) = (&plan.repository.state_folder, plan.line.runner.name());
        let mut record = recording::record(plan, run, conclusion, self.supervisor.interruption.was_received())?;
        record.has_error = status.passes().is_err();
        match &plan.shard_run {
            Some(shard_run) => shard_run.finish(record),
            None => run_record::store_whole_run(record, state_folder, runner_name),
        }
    }
}
