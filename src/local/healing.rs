//! `firstfail heal`, in a working tree.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use itertools::Itertools;

use super::lineup::Lineup;
use super::{Place, Repository, duration};
use crate::files;
use crate::heal::agent::{Agent, Kind};
use crate::heal::attempts::{self, Insight, Policy};
use crate::heal::memory::Memory;
use crate::heal::past::Past;
use crate::heal::reading::{Choice, Classifier, USUAL_MODEL};
use crate::heal::results::Results;
use crate::heal::session::Session;
use crate::heal::{self, guard};
use crate::process::Interruption;
use crate::runners::Outcome;
use crate::runners::rig::{Rig, Sequence, Setup};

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
    /// The most attempts for one test
    #[arg(long, value_name = "N", default_value_t = attempts::USUAL_ATTEMPTS, value_parser = clap::value_parser!(u8).range(1..))]
    attempts: u8,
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
    /// The change is all since this commit and HEAD part [default: a pull request's base]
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
    let (interruption, folder) = (Interruption::catch()?, std::env::current_dir()?.canonicalize()?);
    let in_git = Repository::here(&options.place);
    let repository = match in_git {
        Err(problem) if options.prioritize || options.base.is_some() => return Err(problem),
        found => found.or_else(|_| Repository::without_git(&folder, &options.place))?,
    };
    let Repository { root, state } = &repository;
    let setup = Setup {
        words: &options.command,
        folder: &folder,
        root,
        store: state,
        variables: Vec::new(),
        reset: options.reset.as_deref(),
        may_fork: options.fork || options.reset.is_none(),
        is_quiet: false,
        interruption: Some(&interruption),
    };
    let runner = Rig::new(setup.clone())?.runner;
    files::prepare_folder(state, "--state")?;
    [&options.report, &options.junit]
        .into_iter()
        .flatten()
        .try_for_each(|path| files::prepare_folder(files::folder_of(path), "--report or --junit"))?;
    let (mut memory, mut agent) = (Memory::load(state, runner)?, Agent::load(options.agent, state)?);
    let past =
        match Repository::named_base(options.base.as_deref()).map(|base| repository.fork_point(&base)).transpose() {
            Err(problem) if options.base.is_some() => return Err(problem),
            Err(_) if repository.commit("HEAD").is_none() => Past::find(root, runner, None, &mut memory),
            Err(problem) => Past::Unknown(format!("{problem:#}")),
            Ok(base) => Past::find(root, runner, base, &mut memory),
        };
    let lineup =
        options.prioritize.then(|| Lineup::new(options.base.as_deref(), None, &repository, runner)).transpose()?;
    let (order, pairs) = match &lineup {
        Some(lineup) => (lineup.order(), heal::precedences(state, runner)?),
        None => Default::default(),
    };
    let mut session = Session::start(setup, Sequence::Ranked(&order, &pairs), options.time)?;
    session.note(&mut memory);

    let graph = session.graph(&memory);
    let insight = Insight { graph: &graph, mapper: &agent.mapper, memory: &memory };
    let mut cases = attempts::cases(&session, Some(&Classifier::new(options.reader.clone())), Some(insight));
    // Loading the model is no part of the tests' time.
    session.ended = std::time::Instant::now();
    attempts::heal(&mut session, &mut cases, Policy::Agent(&mut agent), options.attempts.into())?;
    let mut findings = guard::findings(&mut session, cases, &graph, &memory)?;
    guard::judge(&mut session, &mut findings, &past, &options.accept, &mut memory);
    let status = session.rig.finish()?;

    let saved = memory.save(state, runner).and_then(|()| if findings.is_empty() { Ok(()) } else { agent.save(state) });
    saved.unwrap_or_else(|problem| eprintln!("warning: nothing was learnt from this run: {problem:#}"));
    conclude(options, &session, &Results::new(&session, &findings, problem(&session, status)))
}

/// What no healed test makes up for.
fn problem(session: &Session, status: Option<ExitStatus>) -> Option<String> {
    let events = &session.events;
    let unrun = events.not_run(events.planned.iter().map(String::as_str));
    let seen = events.ended.iter().filter(|test| test.outcome == Outcome::Failed).count();
    match status {
        Some(status) if !status.success() => Some(format!("the command ended with {status}, and not for a failed test alone; see its output")),
        None => Some("an attempt hung or ended the process of the first run, so its status is unknown; raise --time, or run the failed tests alone".into()),
        _ if events.counted > seen => Some("tests failed that firstfail cannot see, such as TestNG's; see the command's output".into()),
        _ if events.is_broken => Some("some tests could not be loaded, or their process died; see the command's output".into()),
        _ if events.ended.is_empty() => Some("the command reported no test; check that it runs some".into()),
        // Surefire plans classes that turn out to hold no test that it should run.
        _ => unrun.first().filter(|id| id.contains("::")).map(|id| format!("{} tests did not run, such as {id}; see the command's output", unrun.len())),
    }
}

fn conclude(options: &Options, session: &Session, results: &Results) -> Result<(String, bool)> {
    let notes = session.events.notes.iter().filter(|note| options.prioritize || !note.contains("order"));
    notes.unique().for_each(|note| eprintln!("firstfail: {note}"));
    for id in options.accept.iter().filter(|id| session.place(id).is_none()) {
        eprintln!("warning: no test is named `{id}`; give --accept an id as the summary has it");
    }
    options.report.iter().try_for_each(|path| files::write_json(path, results))?;
    options.junit.iter().try_for_each(|path| files::write(path, results.junit(options.strict)?))?;
    let has_failed = results.count("failed") > 0 || (options.strict && results.count("healed") > 0);
    match &results.problem {
        Some(problem) if has_failed => eprintln!("warning: {problem}"),
        Some(problem) => {
            eprintln!("{}", results.summary().trim_end());
            bail!("{problem}")
        }
        None => {}
    }
    Ok((results.summary(), !has_failed))
}
