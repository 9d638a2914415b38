//! `firstfail heal`, in a working tree.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::Args;
use itertools::Itertools;

use super::lineup::Lineup;
use super::{Place, duration, memory};
use crate::heal::agent::{Agent, Kind};
use crate::heal::attempts::{self, Policy};
use crate::heal::case::{self, Insight};
use crate::heal::finding::{self, Finding};
use crate::heal::guard;
use crate::heal::memory::Memory;
use crate::heal::past::Past;
use crate::heal::reading::{Choice, Classifier, USUAL_MODEL};
use crate::heal::results::Results;
use crate::heal::session::Session;
use crate::output;
use crate::repository::{NamedBase, Repository};
use crate::runners::rig::Setup;
use crate::runners::status::{Evidence, Exit, Status};
use crate::runners::{CommandLine, Events, Instructions, Precedence, Runner};
use crate::support::files;
use crate::support::process::Interruption;

#[derive(Args)]
pub struct Options {
    /// Write what became of each test, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write the same as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Fail if a test had to be healed
    #[arg(long)]
    strict: bool,
    /// The most attempts for one test, whatever they cost [default: 6, within about twice the time of the first run]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    attempts: Option<u8>,
    /// The most time for all that follows the first run
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    time: Duration,
    /// A shell command that resets shared state, run before each fresh process
    #[arg(long, value_name = "COMMAND")]
    reset: Option<String>,
    /// Fork pytest for a fresh process even with --reset, if that undoes nothing that importing the tests does
    #[arg(long, requires = "reset")]
    fork: bool,
    /// Take this test's failure as flaky, though it is a suspected regression
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// The change is all since this commit and HEAD part [default: as for `test`]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Run the tests in the order that `test` would
    #[arg(long)]
    prioritize: bool,
    /// What chooses the actions
    #[arg(long, value_enum, default_value_t = Kind::Dqn)]
    agent: Kind,
    #[command(flatten)]
    reader: Choice,
    #[command(flatten)]
    place: Place,
    /// The usual test command: pytest or mvn, with any flags
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// The summary, and whether the run passes.
pub fn run(options: &Options) -> Result<(String, bool)> {
    let Choice { model, endpoint } = &options.reader;
    ensure!(endpoint.is_none() || model != USUAL_MODEL, "--endpoint needs the name of one of its models; give --model");
    let (interruption, mut repository) = (Interruption::catch()?, options.place.repository()?);
    if options.prioritize || options.base.is_some() {
        repository = repository.readable()?;
    }
    let line = CommandLine::parse(&options.command)?;
    let (runner, state) = (line.runner, &repository.state);
    runner.check_healing(&line)?;
    files::prepare_folder(state, "--state")?;
    let (mut memory, mut agent) = (Memory::load(state, runner)?, Agent::load(options.agent, state)?);
    let named = NamedBase::new(options.base.as_deref());
    let (lineup, precedences) =
        options.prioritize.then(|| order_of_test(&repository, runner, &named, &memory)).transpose()?.unzip();
    let past = match Past::find(&repository, runner, &named, &mut memory) {
        Past::Unknown(reason) if options.base.is_some() => bail!("{reason}"),
        past => past,
    };
    let is_interrupted = || interruption.has_come();
    let (reset, may_fork) = (options.reset.as_deref(), options.fork || options.reset.is_none());
    let setup = Setup { reset, may_fork, ..super::setup(&repository, line, &is_interrupted)? };
    let (order, precedences) =
        (&lineup.as_ref().map(Lineup::order).unwrap_or_default(), &precedences.unwrap_or_default());
    let mut session =
        Session::start(setup, Instructions { order, precedences, ..Instructions::default() }, options.time)?;
    if options.attempts.is_none() {
        session.limit_cost();
    }
    session.note(&mut memory);

    let graph = session.graph(&memory);
    let insight = Insight { graph: &graph, mapper: &agent.mapper, memory: &memory };
    let mut cases = case::cases(&session, Some(&Classifier::new(options.reader.clone())), Some(insight));
    // Loading the model is no part of the tests' time.
    session.ended = Instant::now();
    let most_attempts = options.attempts.unwrap_or(attempts::USUAL_ATTEMPTS);
    attempts::heal(&mut session, &mut cases, Policy::Agent(&mut agent), most_attempts.into())?;
    let mut findings = finding::findings(&mut session, cases, &graph, &memory)?;
    guard::judge(&mut session, &mut findings, &past, &options.accept, &mut memory);
    let status = status(&mut session, &findings, &memory)?;

    let saved = memory.save(state, runner).and_then(|()| if findings.is_empty() { Ok(()) } else { agent.save(state) });
    saved.unwrap_or_else(|problem| eprintln!("warning: nothing was learnt from this run: {problem:#}"));
    conclude(options, &session, &Results::new(&session, &findings, status.problem.clone()), status)
}

fn order_of_test(
    repository: &Repository,
    runner: &dyn Runner,
    named: &NamedBase,
    memory: &Memory,
) -> Result<(Lineup, Vec<Precedence>)> {
    let of_test = memory::Memory::load(&repository.state, runner)?;
    let base = repository.base(named, &memory.commits, |path| runner.may_hold_tests(path));
    Ok((Lineup::new(repository, runner, &of_test, base, None)?, of_test.all_precedences(&repository.state, runner)?))
}

/// A test that failed may have left its snapshots unused, or the coverage too low. So where every failure was healed
/// and a check of the whole run failed, the command runs again, in an order that avoids the culprits.
fn status(session: &mut Session, findings: &[Finding], memory: &Memory) -> Result<Status> {
    let exit = session.rig.finish()?;
    let healed = || findings.iter().filter(|own| own.is_healed()).map(|own| session.tests[own.case.test].id.as_str());
    let decide = |events: &Events, exit: Exit| {
        Status::decide(&Evidence { events, exit, stop: None, healed: healed().collect() })
    };
    let is_only_a_check = exit != Exit::Success && decide(&session.events, Exit::Success).passes().unwrap_or(false);
    if findings.is_empty() || !is_only_a_check {
        return Ok(decide(&session.events, exit));
    }
    eprintln!("firstfail: every failure was healed, but the command failed a check of its whole run, so it runs again");
    let order = &session.tests.iter().map(|test| test.id.as_str()).collect_vec();
    let (events, second_exit) =
        session.rig.repeat(Instructions { order, precedences: &memory.precedences(), ..Instructions::default() })?;
    let second = decide(&events, second_exit);
    Ok(if !events.ended.is_empty() && second.passes().unwrap_or(false) {
        second
    } else {
        decide(&session.events, exit)
    })
}

fn conclude(options: &Options, session: &Session, results: &Results, status: Status) -> Result<(String, bool)> {
    let notes = session.events.notes.iter().filter(|note| options.prioritize || !note.contains("order"));
    notes.unique().for_each(|note| eprintln!("firstfail: {note}"));
    for id in options.accept.iter().filter(|id| session.place(id).is_none()) {
        eprintln!("warning: no test is named `{id}`; give --accept an id as the summary has it");
    }
    options
        .report
        .iter()
        .try_for_each(|path| output::file::write(path, serde_json::to_string_pretty(results)? + "\n"))?;
    options.junit.iter().try_for_each(|path| output::file::write(path, results.junit(options.strict)?))?;
    let status =
        Status { has_failed_test: status.has_failed_test || (options.strict && results.count("healed") > 0), ..status };
    let passes = status.passes().inspect_err(|_| eprintln!("{}", results.summary().trim_end()))?;
    status.problem.iter().for_each(|problem| eprintln!("warning: {problem}"));
    Ok((results.summary(), passes))
}
