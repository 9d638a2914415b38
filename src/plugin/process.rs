//! One running program: sends it requests, and turns each way in which it can misbehave into a failure.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::ExternalFailure;
use super::messages::Request;
use super::reads::ReadTracker;
use crate::support::process::Job;
use crate::support::text;

/// The most that a program may print between a request and its answer. An order of a million tests takes 8 MiB.
const MOST_MEBIBYTES: usize = 32;
const KEPT_BYTES: usize = 800;
const KEPT_LINES: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const TIME_TO_EXIT: Duration = Duration::from_secs(1);

pub type Answer = Map<String, Value>;

#[derive(Clone, Copy)]
pub struct TimeLimit {
    pub time: Duration,
    /// The study's key that sets it.
    pub key: &'static str,
}

enum Output {
    Answer(Vec<u8>),
    /// Standard error, and lines of standard output that are no JSON object.
    Message(Vec<u8>),
}

pub struct Process {
    job: Job,
    scratch: PathBuf,
    /// Another thread writes, since a program that does not read would block us.
    requests: Option<Sender<Vec<u8>>>,
    output: Receiver<Output>,
    messages: VecDeque<u8>,
    last_request_id: u64,
    verbose: bool,
    started: SystemTime,
    reads: Arc<ReadTracker>,
}

impl Process {
    pub fn start(mut command: Command, verbose: bool, reads: Arc<ReadTracker>) -> Result<Self> {
        let started = SystemTime::now();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A program that cannot be started fails its own rows. Trouble with the supervisor stops the run.
        let cannot_spawn = format!("cannot start {}", command.get_program().display());
        let mut job =
            Job::start_isolated(&mut command).map_err(|problem| match problem.to_string() == cannot_spawn {
                true => ExternalFailure(format!("{problem:#}")).into(),
                false => problem,
            })?;
        let scratch = job.scratch().context("the program has no scratch folder")?.to_owned();
        let child = job.child();
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.context("the program has no pipes")?;
        let (requests, to_send) = mpsc::channel::<Vec<u8>>();
        let (answers, output) = mpsc::sync_channel(2);
        let messages = answers.clone();
        std::thread::spawn(move || to_send.iter().try_for_each(|line| stdin.write_all(&line)));
        std::thread::spawn(move || forward(stdout, true, &answers));
        std::thread::spawn(move || forward(stderr, false, &messages));
        Ok(Self {
            job,
            scratch,
            requests: Some(requests),
            output,
            messages: VecDeque::new(),
            last_request_id: 0,
            verbose,
            started,
            reads,
        })
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    pub fn is_alive(&self) -> bool {
        self.requests.is_some()
    }

    /// A program that answers with an `error` lives on. After any other failure it is ended.
    pub fn ask(&mut self, request: &Request, limit: TimeLimit) -> Result<Answer> {
        self.last_request_id += 1;
        let mut line = serde_json::to_value(request)?;
        line["id"] = self.last_request_id.into();
        let kind = line["type"].as_str().unwrap_or_default().to_owned();
        if let Some(requests) = &self.requests {
            // If it has closed its input, waiting for the answer will tell why.
            let _ = requests.send(format!("{line}\n").into_bytes());
        }
        let mut answer = match self.wait(limit).and_then(|line| self.parse(&line)) {
            Ok(answer) => answer,
            Err(problem) => {
                self.end();
                return Err(self.failure(&format!("asked `{kind}`, the program {problem}")).into());
            }
        };
        match answer.remove("error") {
            None | Some(Value::Null) => Ok(answer),
            Some(error) => {
                let error = error.as_str().map_or_else(|| error.to_string(), String::from);
                Err(self.failure(&format!("asked `{kind}`, the program reported an error: {error:.400}")).into())
            }
        }
    }

    /// The reason with the program's last messages, on one line.
    pub fn failure(&mut self, reason: &str) -> ExternalFailure {
        // What it printed just before its answer may still be on the way.
        let started = Instant::now();
        while started.elapsed() < POLL_INTERVAL
            && let Ok(Output::Message(text) | Output::Answer(text)) = self.output.recv_timeout(Duration::from_millis(2))
        {
            self.keep_message(&text);
        }
        let text = text::lossy(self.messages.make_contiguous());
        let last = text
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| line.contains(|c| !"^~ ".contains(c)))
            .tail(KEPT_LINES)
            .join(" | ");
        let whole = if last.is_empty() { reason.into() } else { format!("{reason}. Its last messages: {last}") };
        ExternalFailure(whole.replace(char::is_control, " "))
    }

    fn wait(&mut self, limit: TimeLimit) -> Result<Vec<u8>, String> {
        let (started, mut printed, mut exit) = (Instant::now(), 0, None);
        loop {
            let received = self.output.recv_timeout(POLL_INTERVAL);
            if let Ok(Output::Answer(text) | Output::Message(text)) = &received {
                printed += text.len();
            }
            match (received, exit) {
                _ if printed > MOST_MEBIBYTES << 20 => {
                    return Err(format!("flooded its output with over {MOST_MEBIBYTES} MiB"));
                }
                (Ok(Output::Answer(line)), _) => return Ok(line),
                (Ok(Output::Message(text)), _) => self.keep_message(&text),
                (Err(RecvTimeoutError::Disconnected), Some(status)) => return Err(format!("ended ({status})")),
                (Err(RecvTimeoutError::Disconnected), None) => std::thread::sleep(POLL_INTERVAL / 10),
                (Err(RecvTimeoutError::Timeout), _) => {}
            }
            if exit.is_none() {
                exit = self.job.child().try_wait().ok().flatten();
                // Its children may hold the pipes open.
                exit.inspect(|_| self.job.end());
            }
            if started.elapsed() > limit.time {
                let late = || format!("gave no answer in {} s (`{}`)", limit.time.as_secs_f64(), limit.key);
                return Err(exit.map_or_else(late, |status| format!("ended ({status})")));
            }
        }
    }

    fn parse(&self, line: &[u8]) -> Result<Answer, String> {
        let shown = || format!("{:.120}", text::lossy(line).trim());
        let mut answer: Answer = serde_json::from_slice(line).map_err(|problem| {
            format!(
                "wrote `{}`, which is not JSON ({problem}); it should print its messages to standard error",
                shown()
            )
        })?;
        if answer.remove("id") != Some(self.last_request_id.into()) {
            return Err(format!(
                "wrote `{}`, which does not repeat the request's \"id\": {}",
                shown(),
                self.last_request_id
            ));
        }
        if let Some(report) = answer.remove("reads") {
            let report =
                serde_json::from_value(report).map_err(|problem| format!("gave wrong \"reads\": {problem}"))?;
            self.reads.add(report, self.started);
        }
        Ok(answer)
    }

    fn keep_message(&mut self, text: &[u8]) {
        if self.verbose && !text.trim_ascii().is_empty() {
            eprintln!("{}", text::lossy(text).trim_end());
        }
        self.messages.extend(&text[text.len().saturating_sub(KEPT_BYTES)..]);
        self.messages.drain(..self.messages.len().saturating_sub(KEPT_BYTES));
    }

    fn end(&mut self) {
        self.requests = None;
        self.job.end();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.requests.take().is_some() {
            let _ = self.job.wait(TIME_TO_EXIT);
        }
        self.end();
        while self.verbose
            && let Ok(Output::Message(text)) = self.output.recv_timeout(POLL_INTERVAL)
        {
            self.keep_message(&text);
        }
    }
}

/// Passes on whole lines: an answer alone, and messages as many at a time as have come.
fn forward(pipe: impl Read, has_answers: bool, to: &SyncSender<Output>) -> Option<()> {
    let mut pipe = BufReader::with_capacity(1 << 16, pipe);
    loop {
        let buffered = pipe.fill_buf().ok().filter(|bytes| !bytes.is_empty())?;
        let before_answer = if has_answers { memchr::memchr(b'{', buffered) } else { None };
        let plain = &buffered[..before_answer.unwrap_or(buffered.len())];
        let whole_lines = if has_answers { memchr::memrchr(b'\n', plain).map_or(0, |at| at + 1) } else { plain.len() };
        let mut text = plain[..whole_lines].to_vec();
        pipe.consume(whole_lines);
        if text.is_empty() {
            pipe.by_ref().take((MOST_MEBIBYTES << 20) as u64 + 1).read_until(b'\n', &mut text).ok()?;
        }
        let is_answer = has_answers && text.trim_ascii_start().starts_with(b"{");
        to.send(if is_answer { Output::Answer(text) } else { Output::Message(text) }).ok()?;
    }
}
