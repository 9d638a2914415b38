//! Runs the user's command once, and then any of its tests again, in the same process or in a fresh one.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::command_line::CommandLine;
use super::events::Events;
use super::launch::{Instructions, Launch};
use super::setup::RunSetup;
use super::status::CommandExit;
use crate::support::files;
use crate::support::process::{Job, Watchdog};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
const RESET_LIMIT: Duration = Duration::from_mins(10);

#[derive(Clone, Copy)]
pub struct RerunRequest<'a> {
    pub tests: &'a [&'a str],
    pub needs_fresh_process: bool,
    /// The last test gets a longer time limit.
    pub has_more_time: bool,
    /// The run is killed after this long.
    pub limit: Duration,
}

pub struct Rerunner<'a> {
    pub setup: RunSetup<'a>,
    first_launch: Launch,
    /// The process of the first launch, while it stays alive to run tests on request.
    server: Option<Job>,
    first_exit: CommandExit,
    requests_sent: usize,
    /// Keeps what the reset command starts alive, since the tests after it may need it.
    reset_watchdog: Option<Watchdog>,
    first_run_ids: Vec<String>,
    /// The suite class of each test that runs only inside one.
    suites: HashMap<String, String>,
}

enum WaitResult {
    Ready,
    Exited(CommandExit),
}

impl<'a> Rerunner<'a> {
    /// Makes the user's own run. If the runner can, its process then stays alive as the server.
    pub fn start(setup: RunSetup<'a>, instructions: Instructions) -> Result<(Self, Events)> {
        let mut rerunner = Self::new(setup)?;
        rerunner.start_server(Instructions { is_for_healing: true, ..instructions }, Duration::MAX)?;
        let events = rerunner.read_events(&rerunner.first_launch)?;
        rerunner.remember_tests(&events);
        Ok((rerunner, events))
    }

    /// For a run whose process has ended. If the runner can, it is started as a server that runs no test unasked.
    pub fn for_finished_run(setup: RunSetup<'a>, first_run: &Events, limit: Duration) -> Result<Self> {
        let mut rerunner = Self::new(setup)?;
        rerunner.remember_tests(first_run);
        if rerunner.setup.line.runner.can_serve_reruns() && rerunner.setup.may_fork {
            rerunner.first_launch.set_flag("stand-by")?;
            let first_run_ids = &rerunner.first_run_ids.clone();
            rerunner.start_server(Instructions { first_run_ids, ..attempt_instructions() }, limit)?;
        }
        Ok(rerunner)
    }

    fn new(setup: RunSetup<'a>) -> Result<Self> {
        let first_launch = setup.launch(&setup.line)?;
        let reset_watchdog = (cfg!(unix) && setup.reset.is_some()).then(Watchdog::sparing_services).transpose()?;
        Ok(Self {
            first_launch,
            setup,
            server: None,
            first_exit: CommandExit::Lost,
            requests_sent: 0,
            reset_watchdog,
            first_run_ids: Vec::new(),
            suites: HashMap::new(),
        })
    }

    fn remember_tests(&mut self, first_run: &Events) {
        self.first_run_ids.clone_from(&first_run.default_order);
        self.suites =
            first_run.results.iter().filter_map(|test| Some((test.id.clone(), test.suite.clone()?))).collect();
        for test in first_run.results.iter().filter(|test| test.suite.is_none()) {
            self.suites.remove(&test.id);
        }
    }

    /// Runs the first launch until it waits for requests, or until it exits.
    fn start_server(&mut self, instructions: Instructions, limit: Duration) -> Result<()> {
        let launch = &self.first_launch;
        files::make_folder(&launch.path("asked"))?;
        if self.setup.may_fork {
            launch.set_flag("may-fork")?;
        }
        let mut job = self.setup.spawn(launch, &instructions)?;
        match self.wait(&mut job, limit, &|| launch.has_flag("serving") || launch.has_flag("forking"))? {
            WaitResult::Ready => self.server = Some(job),
            WaitResult::Exited(exit) => self.first_exit = exit,
        }
        Ok(())
    }

    /// The server reports the default order once, when it starts, and not in its answers.
    pub fn default_order_in_server(&self) -> Result<Vec<String>> {
        Ok(self.read_events(&self.first_launch)?.default_order)
    }

    /// Whether a fresh process is a fork of the server, which takes almost no time to start.
    pub fn can_fork(&self) -> bool {
        self.has_server() && self.first_launch.has_flag("forking")
    }

    pub fn has_server(&self) -> bool {
        self.server.is_some()
    }

    /// Without a server, every request gets a fresh process.
    pub fn run(&mut self, request: RerunRequest) -> Result<Events> {
        if request.needs_fresh_process || !self.has_server() {
            self.reset()?;
        }
        if self.can_fork() || (self.has_server() && !request.needs_fresh_process) {
            return self.ask_server(request);
        }
        let order = request.tests.iter().map(|&test| self.suites.get(test).map_or(test, String::as_str)).unique();
        let selection = Instructions {
            order: &order.collect_vec(),
            is_selection: true,
            has_more_time: request.has_more_time,
            first_run_ids: &self.first_run_ids,
            ..attempt_instructions()
        };
        let (events, _) = self.run_to_end(&self.setup.line, selection, request.limit)?;
        Ok(events)
    }

    /// Runs another command as a user would, and only records its results.
    pub fn observe(&self, line: &CommandLine, limit: Duration) -> Result<Events> {
        self.reset()?;
        let (events, _) = self.run_to_end(line, attempt_instructions(), limit)?;
        Ok(events)
    }

    /// Repeats the user's own run, with its output, its reports and its checks.
    pub fn repeat_first_run(&self, instructions: Instructions) -> Result<(Events, CommandExit)> {
        self.reset()?;
        let instructions = Instructions { is_for_healing: true, first_run_ids: &self.first_run_ids, ..instructions };
        self.run_to_end(&self.setup.line, instructions, Duration::MAX)
    }

    /// Lets the server exit, and returns how the first run ended. Failed tests do not count towards that status.
    pub fn finish(&mut self) -> Result<CommandExit> {
        if let Some(mut server) = self.server.take() {
            self.first_launch.set_flag("dismissed")?;
            self.first_exit = self.wait_for_exit(&mut server, Duration::MAX)?;
        }
        Ok(self.first_exit.clone())
    }

    fn run_to_end(
        &self,
        line: &CommandLine,
        instructions: Instructions,
        limit: Duration,
    ) -> Result<(Events, CommandExit)> {
        let launch = self.setup.launch(line)?;
        let mut job = self.setup.spawn(&launch, &instructions)?;
        let exit = self.wait_for_exit(&mut job, limit)?;
        // This kills a run that overran, so that it writes no more events.
        drop(job);
        Ok((self.read_events(&launch)?, exit))
    }

    fn read_events(&self, launch: &Launch) -> Result<Events> {
        self.setup.line.runner.read_events(launch, &[])
    }

    fn ask_server(&mut self, request: RerunRequest) -> Result<Events> {
        let (number, mut server) = (self.requests_sent, self.server.take().context("no process is waiting")?);
        self.requests_sent += 1;
        let answer = self.first_launch.path(&format!("answers/{number}"));
        files::make_folder(&answer)?;
        let process = if request.needs_fresh_process { "fresh" } else { "live" };
        let more_time = if request.has_more_time { "more-time" } else { "" };
        let text =
            format!("{process} {} {more_time}\n{}", request.limit.as_secs_f64(), request.tests.iter().join("\n"));
        files::write(&self.first_launch.path(&format!("asked/{number}")), text)?;
        // A fork that overruns is killed by its own parent. We wait a little longer, so that the server survives that.
        let (limit, done) = (request.limit.saturating_add(Duration::from_secs(2)), answer.with_extension("done"));
        if let WaitResult::Ready = self.wait(&mut server, limit, &|| done.exists())? {
            self.server = Some(server);
        }
        Events::read(&answer)
    }

    fn reset(&self) -> Result<()> {
        let Some(line) = self.setup.reset else { return Ok(()) };
        // The output goes to a file, because a server that the command starts would hold a pipe open.
        let log = tempfile::NamedTempFile::new()?;
        let mut command = self.setup.shell_command(line);
        command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
        match self.wait_for_exit(&mut Job::start_under(command, self.reset_watchdog.as_ref())?, RESET_LIMIT)? {
            CommandExit::Success => Ok(()),
            CommandExit::Failure(status) => {
                bail!("`{line}` ended with {status}; fix the --reset command\n{}", last_lines(log.path()))
            }
            CommandExit::Lost => {
                bail!(
                    "`{line}` did not end in {} s; fix the --reset command\n{}",
                    RESET_LIMIT.as_secs(),
                    last_lines(log.path())
                )
            }
        }
    }

    fn wait(&self, job: &mut Job, limit: Duration, is_ready: &dyn Fn() -> bool) -> Result<WaitResult> {
        let started = Instant::now();
        loop {
            ensure!(!(self.setup.is_interrupted)(), "interrupted");
            if is_ready() {
                return Ok(WaitResult::Ready);
            }
            if started.elapsed() > limit {
                return Ok(WaitResult::Exited(CommandExit::Lost));
            }
            if let Some(status) = job.wait((started.elapsed() / 50).clamp(POLL_INTERVAL, 50 * POLL_INTERVAL))? {
                return Ok(WaitResult::Exited(status.into()));
            }
        }
    }

    fn wait_for_exit(&self, job: &mut Job, limit: Duration) -> Result<CommandExit> {
        Ok(if let WaitResult::Exited(exit) = self.wait(job, limit, &|| false)? { exit } else { CommandExit::Lost })
    }
}

impl Drop for Rerunner<'_> {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

fn attempt_instructions() -> Instructions<'static> {
    Instructions { is_for_healing: true, is_attempt: true, ..Instructions::default() }
}

fn last_lines(log: &Path) -> String {
    files::read_lossy(log).unwrap_or_default().lines().tail(5).join("\n")
}
