//! Runs the user's command once, and then any of its tests again: in the process that they failed in, or in a fresh one.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Events, Launch, Runner, maven_line};
use crate::files;
use crate::process::{self, Interruption};

const GLANCE: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub struct Setup<'a> {
    pub words: &'a [OsString],
    /// Where the command starts.
    pub folder: &'a Path,
    pub root: &'a Path,
    pub store: &'a Path,
    pub variables: Vec<(&'static str, OsString)>,
    /// A shell's line, run before every fresh process.
    pub reset: Option<&'a str>,
    pub may_fork: bool,
    pub is_quiet: bool,
    pub interruption: Option<&'a Interruption>,
}

#[derive(Clone, Copy)]
pub enum Sequence<'a> {
    /// All tests: by these ranks, or in the runner's own order if there are none. Of each pair, the first comes earlier.
    Ranked(&'a [&'a str], &'a [(String, String)]),
    Exactly(&'a [&'a str]),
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
    pub runner: Runner,
    first: Launch<'a>,
    /// While it waits to be asked.
    server: Option<Child>,
    status: Option<ExitStatus>,
    asked: usize,
}

impl<'a> Rig<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let first = Launch::new(setup.words, setup.root, setup.store, false)?;
        match first.runner {
            Runner::Pytest => {}
            Runner::Maven => maven_line::check(&first)?,
            other => {
                bail!("healing is for pytest and Maven, not {}; run those tests with `firstfail test`", other.name())
            }
        }
        Ok(Self { runner: first.runner, first, setup, server: None, status: None, asked: 0 })
    }

    pub fn first_run(&mut self, sequence: Sequence) -> Result<Events> {
        self.begin(sequence, Duration::MAX)?;
        self.first.events()
    }

    /// Starts pytest with no test to run yet.
    pub fn stand_by(&mut self, limit: Duration) -> Result<()> {
        files::write(&self.first.path("attempt"), "")?;
        self.begin(Sequence::Exactly(&[]), limit)
    }

    fn begin(&mut self, sequence: Sequence, limit: Duration) -> Result<()> {
        files::make_folder(&self.first.path("asked"))?;
        if self.setup.may_fork {
            files::write(&self.first.path("may-fork"), "")?;
        }
        let command = command(&self.first, sequence)?;
        let mut child = self.spawn(command, self.setup.is_quiet)?;
        let waited = self.wait(&mut child, limit, || self.says("serving") || self.says("forking"))?;
        match waited {
            Waited::Ready => self.server = Some(child),
            Waited::Ended(status) => self.status = status,
        }
        Ok(())
    }

    fn says(&self, name: &str) -> bool {
        self.first.path(name).exists()
    }

    /// Whether a fresh process takes no time to start.
    pub fn is_quick(&self) -> bool {
        self.server.is_some() && self.says("forking")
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
        let launch = self.attempt(self.setup.words)?;
        if request.has_more_time {
            files::write(&launch.path("more-time"), "")?;
        }
        self.complete(command(&launch, Sequence::Exactly(request.tests))?, &launch, request.limit)
    }

    /// Runs other words as a user would, and only watches.
    pub fn observe(&self, words: &[OsString], limit: Duration) -> Result<Events> {
        self.reset()?;
        let launch = self.attempt(words)?;
        self.complete(command(&launch, Sequence::Ranked(&[], &[]))?, &launch, limit)
    }

    /// The user's command up to the runner's name, and what follows that.
    pub fn halves(&self) -> (&'a [OsString], &'a [OsString]) {
        self.setup.words.split_at(self.first.named_at + 1)
    }

    fn attempt<'w>(&self, words: &'w [OsString]) -> Result<Launch<'w>>
    where
        'a: 'w,
    {
        let launch = Launch::new(words, self.setup.root, self.setup.store, false)?;
        files::write(&launch.path("attempt"), "")?;
        Ok(launch)
    }

    fn complete(&self, command: Command, launch: &Launch, limit: Duration) -> Result<Events> {
        self.wait(&mut self.spawn(command, true)?, limit, || false)?;
        launch.events()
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
        command.args([if cfg!(windows) { "/C" } else { "-c" }, line]).current_dir(self.setup.folder);
        let (mut log, variables) = (tempfile::NamedTempFile::new()?, self.setup.variables.iter().cloned());
        // Not a pipe, which a server that it starts would hold open.
        let output = File::try_clone(log.as_file_mut())?;
        command.envs(variables).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let status = command.status().context("cannot start a shell for --reset")?;
        let said = || files::read_lossy(log.path()).unwrap_or_default().lines().tail(5).join("\n");
        ensure!(status.success(), "`{line}` ended with {status}; mend --reset\n{}", said());
        Ok(())
    }

    fn spawn(&self, mut command: Command, is_quiet: bool) -> Result<Child> {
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
        let cannot = || format!("cannot start {}; check the command after `--`", self.setup.words[0].display());
        command.current_dir(self.setup.folder).spawn().with_context(cannot)
    }

    fn wait(&self, child: &mut Child, limit: Duration, is_ready: impl Fn() -> bool) -> Result<Waited> {
        let started = Instant::now();
        loop {
            if self.setup.interruption.is_some_and(Interruption::has_come) {
                process::end(child, true)?;
                bail!("interrupted");
            }
            if is_ready() {
                return Ok(Waited::Ready);
            }
            if let Some(status) = child.try_wait()? {
                return Ok(Waited::Ended(Some(status)));
            }
            if started.elapsed() > limit {
                process::end(child, true)?;
                return Ok(Waited::Ended(None));
            }
            std::thread::sleep((started.elapsed() / 50).clamp(GLANCE, 50 * GLANCE));
        }
    }

    /// How the first run ended, in which failed tests do not count. `None` if an attempt took its process down.
    pub fn finish(&mut self) -> Result<Option<ExitStatus>> {
        let Some(mut server) = self.server.take() else { return Ok(self.status) };
        files::write(&self.first.path("dismissed"), "")?;
        let Waited::Ended(status) = self.wait(&mut server, Duration::MAX, || false)? else { return Ok(None) };
        Ok(status)
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

enum Waited {
    Ready,
    Ended(Option<ExitStatus>),
}

fn command(launch: &Launch, sequence: Sequence) -> Result<Command> {
    files::write(&launch.path("heal"), "")?;
    let (mut command, only) = match sequence {
        Sequence::Ranked(order, pairs) => (launch.command(order, pairs)?, None),
        Sequence::Exactly(tests) => {
            files::write(&launch.path("only.txt"), tests.iter().join("\n"))?;
            (launch.command(if launch.runner == Runner::Maven { tests } else { &[] }, &[])?, Some(tests))
        }
    };
    if launch.path("attempt").exists() {
        // The first run's coverage stays.
        command.env("COVERAGE_FILE", launch.path("coverage"));
    }
    Ok(if launch.runner == Runner::Maven { maven_line::for_healing(launch, &command, only) } else { command })
}
