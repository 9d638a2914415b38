//! A JVM that runs tests on request, and is replaced when one hangs or ends it.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result};

use super::project::Project;
use super::tsv::{self, TsvRow};
use crate::collect::logged;
use crate::support::process::Job;
use crate::support::text;

/// For steps outside any test, such as discovery, class-level set-up and compiling.
const SETUP_LIMIT: Duration = Duration::from_secs(30);

pub struct Worker<'a> {
    project: &'a Project<'a>,
    jvm_args: Vec<String>,
    /// Requests that every new JVM is sent first.
    setup_requests: Vec<Vec<String>>,
    jvm: Option<Jvm>,
}

pub struct Reply {
    pub events: Vec<TsvRow>,
    /// False when the JVM hung or died before the end of the request.
    pub complete: bool,
    /// The test that was running then.
    pub running_test: Option<String>,
}

struct Jvm {
    job: Job,
    events: Receiver<TsvRow>,
}

impl<'a> Worker<'a> {
    pub fn new(project: &'a Project<'a>, jvm_args: &[String]) -> Self {
        Self { project, jvm_args: [&project.test_jvm_args(), jvm_args].concat(), setup_requests: Vec::new(), jvm: None }
    }

    /// Sends a request that holds for this JVM and all later ones.
    pub fn send_to_every_jvm(&mut self, command: &str, arguments: &[String]) -> Result<()> {
        self.ask(command, arguments, |_| SETUP_LIMIT)?;
        self.setup_requests.push([&[command.to_owned()], arguments].concat());
        Ok(())
    }

    /// Loads the project afresh, with the classes of `overlay` in place of the original ones.
    pub fn load(&mut self, overlay: Option<&std::path::Path>) -> Result<()> {
        let pom = &self.project.build.pom;
        let folders = overlay
            .map(|folder| folder.display().to_string())
            .into_iter()
            .chain([pom.test_classes.clone(), pom.classes.clone()]);
        self.setup_requests.retain(|request| request[0] != "load");
        self.send_to_every_jvm("load", &folders.collect::<Vec<_>>())
    }

    /// `limit` says how long the test of a given unique id may take.
    pub fn ask(&mut self, command: &str, arguments: &[String], limit: impl Fn(&str) -> Duration) -> Result<Reply> {
        let mut jvm = match self.jvm.take() {
            Some(running) => running,
            None => self.start()?,
        };
        let reply = jvm.exchange(&[&[command.to_owned()], arguments].concat(), limit);
        self.jvm = reply.complete.then_some(jvm);
        Ok(reply)
    }

    pub fn restart(&mut self) {
        self.jvm = None;
    }

    fn start(&self) -> Result<Jvm> {
        let log = self.project.workspace.path("worker.log");
        let mut command = self.project.tools.java(&self.project.test_classpath())?;
        command.args(&self.jvm_args).arg("firstfail.run.Worker").current_dir(&self.project.build.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?);
        let mut job = Job::start_isolated(&mut command)?;
        let output = BufReader::new(job.child().stdout.take().context("java has no output")?);
        let (sender, events) = channel();
        std::thread::spawn(move || {
            for line in output.split(b'\n').map_while(Result::ok) {
                if let Some(event) = text::lossy(&line).strip_prefix("@firstfail\t") {
                    // The receiver is gone once its JVM has been given up.
                    sender.send(TsvRow::parse(event)).ok();
                }
            }
        });
        let mut jvm = Jvm { job, events };
        let greeting = [vec!["skip".to_owned()]];
        if greeting.iter().chain(&self.setup_requests).all(|request| jvm.exchange(request, |_| SETUP_LIMIT).complete) {
            Ok(jvm)
        } else {
            Err(logged::failure("starting a JVM for the tests", &log))
        }
    }
}

impl Jvm {
    fn exchange(&mut self, request: &[String], limit: impl Fn(&str) -> Duration) -> Reply {
        let mut reply = Reply { events: Vec::new(), complete: false, running_test: None };
        if self.job.child().stdin.as_mut().is_none_or(|input| input.write_all(tsv::line(request).as_bytes()).is_err()) {
            return reply;
        }
        let between_tests = SETUP_LIMIT.max(limit(""));
        while let Ok(event) = self.events.recv_timeout(reply.running_test.as_deref().map_or(between_tests, &limit)) {
            match event.text(0) {
                "end" => return Reply { complete: true, running_test: None, ..reply },
                "start" => reply.running_test = Some(event.text(1).into()),
                "fatal" => break,
                _ => {
                    reply.running_test = None;
                    reply.events.push(event);
                }
            }
        }
        reply
    }
}
