//! Runs the user's command once, and then any of its tests again: in the process that they failed in, or in a fresh one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::status::Exit;
use super::{CommandLine, Events, Instructions, Launch};
use crate::support::process::{Job, Watchdog};
use crate::support::{files, git};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
const RESET_LIMIT: Duration = Duration::from_mins(10);

#[derive(Clone)]
pub struct Setup<'a> {
    pub line: CommandLine,
    /// Where the runner starts.
    pub folder: PathBuf,
    pub root: PathBuf,
    /// Set where the root is a copy of another commit: the folder of the user's own run.
    pub users_folder: Option<PathBuf>,
    pub store: &'a Path,
    pub variables: Vec<(&'static str, OsString)>,
    /// A shell's line, run before every fresh process.
    pub reset: Option<&'a str>,
    pub may_fork: bool,
    pub is_quiet: bool,
    pub is_interrupted: &'a dyn Fn() -> bool,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub tests: &'a [&'a str],
    pub is_fresh: bool,
    /// For the last test.
    pub has_more_time: bool,
    /// It is ended after so long.
    pub limit: Duration,
}

pub struct Rig<'a> {
    pub setup: Setup<'a>,
    first: Launch,
    /// While it waits to be asked.
    server: Option<Job>,
    exit: Exit,
    asked: usize,
    /// What a reset starts may serve the tests after it.
    reset_watchdog: Option<Watchdog>,
    first_run_ids: Vec<String>,
    /// By test that runs only inside a suite class: that class.
    suites: HashMap<String, String>,
}

enum Waited {
    Ready,
    Ended(Exit),
}

impl<'a> Rig<'a> {
    /// The user's own run, after which its process waits to be asked, if it can.
    pub fn start(setup: Setup<'a>, instructions: Instructions) -> Result<(Self, Events)> {
        let mut rig = Self::new(setup)?;
        rig.begin(Instructions { is_for_healing: true, ..instructions }, Duration::MAX)?;
        let events = rig.first.events(&[])?;
        rig.learn_ids(&events);
        Ok((rig, events))
    }

    /// For running again the tests of a run that is over.
    pub fn after(setup: Setup<'a>, first_run: &Events, limit: Duration) -> Result<Self> {
        let mut rig = Self::new(setup)?;
        rig.learn_ids(first_run);
        if rig.setup.line.runner.can_serve() && rig.setup.may_fork {
            rig.first.set("stand-by")?;
            let first_run_ids = &rig.first_run_ids.clone();
            rig.begin(Instructions { first_run_ids, ..attempt() }, limit)?;
        }
        Ok(rig)
    }

    fn new(setup: Setup<'a>) -> Result<Self> {
        let first = launch(&setup, &setup.line)?;
        let reset_watchdog = (cfg!(unix) && setup.reset.is_some()).then(Watchdog::sparing_services).transpose()?;
        Ok(Self {
            first,
            setup,
            server: None,
            exit: Exit::Lost,
            asked: 0,
            reset_watchdog,
            first_run_ids: Vec::new(),
            suites: HashMap::new(),
        })
    }

    fn learn_ids(&mut self, first_run: &Events) {
        self.first_run_ids.clone_from(&first_run.own_order);
        self.suites = first_run.ended.iter().filter_map(|test| Some((test.id.clone(), test.suite.clone()?))).collect();
        for test in first_run.ended.iter().filter(|test| test.suite.is_none()) {
            self.suites.remove(&test.id);
        }
    }

    fn begin(&mut self, instructions: Instructions, limit: Duration) -> Result<()> {
        files::make_folder(&self.first.path("asked"))?;
        if self.setup.may_fork {
            self.first.set("may-fork")?;
        }
        let mut job = self.spawn(self.first.command(&instructions)?, self.setup.is_quiet || instructions.is_attempt)?;
        match self.wait(&mut job, limit, || self.first.has("serving") || self.first.has("forking"))? {
            Waited::Ready => self.server = Some(job),
            Waited::Ended(exit) => self.exit = exit,
        }
        Ok(())
    }

    /// The order of the tests in the process that waits to be asked, whose answers do not repeat it.
    pub fn served_order(&self) -> Result<Vec<String>> {
        Ok(self.first.events(&[])?.own_order)
    }

    /// Whether a fresh process takes no time to start.
    pub fn is_quick(&self) -> bool {
        self.server.is_some() && self.first.has("forking")
    }

    pub fn is_live(&self) -> bool {
        self.server.is_some()
    }

    /// With no process left alive, every request gets a fresh one.
    pub fn run(&mut self, request: Request) -> Result<Events> {
        if request.is_fresh || !self.is_live() {
            self.reset()?;
        }
        if self.is_quick() || (self.is_live() && !request.is_fresh) {
            return self.ask(request);
        }
        let order = request.tests.iter().map(|&test| self.suites.get(test).map_or(test, String::as_str)).unique();
        let selection = Instructions {
            order: &order.collect_vec(),
            is_selection: true,
            has_more_time: request.has_more_time,
            first_run_ids: &self.first_run_ids,
            ..attempt()
        };
        Ok(self.complete(&self.setup.line, selection, request.limit)?.0)
    }

    /// Runs another command as a user would, and only watches.
    pub fn observe(&self, line: &CommandLine, limit: Duration) -> Result<Events> {
        self.reset()?;
        Ok(self.complete(line, attempt(), limit)?.0)
    }

    /// The user's own run once more, in full view, with its reports and its checks.
    pub fn repeat(&self, instructions: Instructions) -> Result<(Events, Exit)> {
        self.reset()?;
        let instructions = Instructions { is_for_healing: true, first_run_ids: &self.first_run_ids, ..instructions };
        self.complete(&self.setup.line, instructions, Duration::MAX)
    }

    fn complete(&self, line: &CommandLine, instructions: Instructions, limit: Duration) -> Result<(Events, Exit)> {
        let launch = launch(&self.setup, line)?;
        let mut job = self.spawn(launch.command(&instructions)?, self.setup.is_quiet || instructions.is_attempt)?;
        let exit = self.wait_for_end(&mut job, limit)?;
        drop(job);
        Ok((launch.events(&[])?, exit))
    }

    fn ask(&mut self, Request { tests, is_fresh, has_more_time, limit }: Request) -> Result<Events> {
        let (number, mut server) = (self.asked, self.server.take().context("no process is waiting")?);
        let answer = self.first.path(&format!("answers/{number}"));
        let (place, time) = (if is_fresh { "fresh" } else { "live" }, if has_more_time { "more-time" } else { "" });
        self.asked += 1;
        files::make_folder(&answer)?;
        let text = format!("{place} {} {time}\n{}", limit.as_secs_f64(), tests.iter().join("\n"));
        files::write(&self.first.path(&format!("asked/{number}")), text)?;
        // A fork that overruns is ended by its own parent, so that ours lives on.
        let (limit, done) = (limit.saturating_add(Duration::from_secs(2)), answer.with_extension("done"));
        if let Waited::Ready = self.wait(&mut server, limit, || done.exists())? {
            self.server = Some(server);
        }
        Events::read(&answer)
    }

    fn reset(&self) -> Result<()> {
        let Some(line) = self.setup.reset else { return Ok(()) };
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
        command.args([if cfg!(windows) { "/C" } else { "-c" }, line]).current_dir(&self.setup.folder);
        let (mut log, variables) = (tempfile::NamedTempFile::new()?, self.setup.variables.iter().cloned());
        // Not a pipe, which a server that it starts would hold open.
        let output = File::try_clone(log.as_file_mut())?;
        command.envs(variables).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        self.isolate_from_repository(&mut command);
        let exit = self.wait_for_end(&mut Job::start_under(command, self.reset_watchdog.as_ref())?, RESET_LIMIT)?;
        let said = || files::read_lossy(log.path()).unwrap_or_default().lines().tail(5).join("\n");
        match exit {
            Exit::Success => Ok(()),
            Exit::Failure(status) => bail!("`{line}` ended with {status}; mend --reset\n{}", said()),
            Exit::Lost => bail!("`{line}` did not end in {} s; mend --reset\n{}", RESET_LIMIT.as_secs(), said()),
        }
    }

    /// In a hook, git's variables would lead from the copy to the user's own index.
    fn isolate_from_repository(&self, command: &mut Command) {
        for name in git::REPOSITORY_VARIABLES.iter().filter(|_| self.setup.users_folder.is_some()) {
            command.env_remove(name);
        }
    }

    fn spawn(&self, mut command: Command, is_quiet: bool) -> Result<Job> {
        for (name, value) in &self.setup.variables {
            // Our plug-in's folder stays on the path.
            let ours = command.get_envs().find(|own| own.0 == *name).and_then(|own| own.1);
            let paths =
                [Some(value.as_os_str()), ours].into_iter().flatten().flat_map(std::env::split_paths).collect_vec();
            let value = if *name == "PYTHONPATH" { std::env::join_paths(paths)? } else { value.clone() };
            command.env(name, value);
        }
        if is_quiet {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        }
        self.isolate_from_repository(&mut command);
        let users_folder = self.setup.users_folder.as_ref().filter(|_| self.setup.line.has_environment_manager());
        command.current_dir(users_folder.unwrap_or(&self.setup.folder));
        Job::start(command)
    }

    fn wait(&self, job: &mut Job, limit: Duration, is_ready: impl Fn() -> bool) -> Result<Waited> {
        let started = Instant::now();
        loop {
            ensure!(!(self.setup.is_interrupted)(), "interrupted");
            if is_ready() {
                return Ok(Waited::Ready);
            }
            if started.elapsed() > limit {
                return Ok(Waited::Ended(Exit::Lost));
            }
            if let Some(status) = job.wait((started.elapsed() / 50).clamp(POLL_INTERVAL, 50 * POLL_INTERVAL))? {
                return Ok(Waited::Ended(status.into()));
            }
        }
    }

    fn wait_for_end(&self, job: &mut Job, limit: Duration) -> Result<Exit> {
        Ok(if let Waited::Ended(exit) = self.wait(job, limit, || false)? { exit } else { Exit::Lost })
    }

    /// How the first run ended, in which failed tests do not count.
    pub fn finish(&mut self) -> Result<Exit> {
        if let Some(mut server) = self.server.take() {
            self.first.set("dismissed")?;
            self.exit = self.wait_for_end(&mut server, Duration::MAX)?;
        }
        Ok(self.exit.clone())
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

fn attempt() -> Instructions<'static> {
    Instructions { is_for_healing: true, is_attempt: true, ..Instructions::default() }
}

fn launch(setup: &Setup, line: &CommandLine) -> Result<Launch> {
    let is_moved = setup.users_folder.is_some() && line.has_environment_manager();
    let line = if is_moved { &line.with_runner_in(setup.folder.as_os_str()) } else { line };
    Launch::new(line, &setup.root, setup.store)
}
