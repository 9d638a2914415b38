//! `firstfail heal`, in a working tree.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::candidates::{Candidates, OrderOptions};
use super::history::TestHistory;
use super::options::{parse_duration, setup_in_working_tree};
use super::state_options::StateOptions;
use crate::heal::agent::{Agent, AgentKind};
use crate::heal::attempts::{self, Policy};
use crate::heal::base_version::BaseVersion;
use crate::heal::classifier::{Classifier, ClassifierOptions, DEFAULT_MODEL};
use crate::heal::failed_test::{self, CulpritPredictor};
use crate::heal::finding::{self, Finding};
use crate::heal::history::HealingHistory;
use crate::heal::report::{HealingReport, ReportedResult};
use crate::heal::session::Session;
use crate::heal::{junit, regressions};
use crate::output;
use crate::repository::{NamedBase, Repository};
use crate::runners::status::{CommandExit, RunFacts, RunStatus};
use crate::runners::{CommandLine, Events, Instructions, Precedence, RunSetup, Runner};
use crate::support::files;
use crate::support::process::Interruption;

#[derive(Args, Clone, Serialize, Deserialize)]
pub struct Options {
    /// Write each test's result as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write the same as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Fail if a test had to be healed
    #[arg(long)]
    pub(super) strict: bool,
    /// The most attempts for one test, whatever they cost [default: 6, within about twice the time of the first run]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(super) attempts: Option<u8>,
    /// The time limit for everything after the first run
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    pub(super) time: Duration,
    /// A shell command that resets shared state, run before each fresh process
    #[arg(long, value_name = "COMMAND")]
    pub(super) reset: Option<String>,
    /// Fork pytest for a fresh process even with --reset, if that undoes nothing that importing the tests does
    #[arg(long, requires = "reset")]
    pub(super) fork: bool,
    /// Take this test's failure as flaky, though it is a suspected regression
    #[arg(long, value_name = "ID")]
    pub(super) accept: Vec<String>,
    /// Take the change to be everything since the merge base of this commit and HEAD [default: as for `test`]
    #[arg(long, value_name = "REF")]
    pub(super) base: Option<String>,
    /// Run the tests in the order that `test` would
    #[arg(long)]
    pub(super) prioritize: bool,
    /// What chooses the actions
    #[arg(long, value_enum, default_value_t = AgentKind::Dqn)]
    pub(super) agent: AgentKind,
    #[command(flatten)]
    pub(super) classifier: ClassifierOptions,
    #[command(flatten)]
    pub(super) state: StateOptions,
    /// The usual test command: pytest or mvn, or a script that starts them, such as make test
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub(super) command: Vec<OsString>,
}

pub(super) struct HealedRun {
    pub summary: String,
    pub status: RunStatus,
    /// The results of the first run, and the tests among them that were healed.
    pub events: Events,
    pub healed: Vec<String>,
}

impl Options {
    /// Also refuses options that do not go together.
    pub(super) fn checked_repository(&self) -> Result<Repository> {
        let ClassifierOptions { model, endpoint } = &self.classifier;
        ensure!(
            endpoint.is_none() || model != DEFAULT_MODEL,
            "--endpoint needs the name of one of its models; give --model"
        );
        let repository = self.state.repository()?;
        if self.prioritize || self.base.is_some() { repository.readable() } else { Ok(repository) }
    }
}

pub(super) fn run(options: &Options, line: CommandLine, interruption: &Interruption) -> Result<HealedRun> {
    let repository = options.checked_repository()?;
    let (runner, state_folder) = (line.runner, &repository.state_folder);
    runner.check_healable(line.launcher(), line.arguments())?;
    files::prepare_folder(state_folder, "--state")?;
    let history_at_start = HealingHistory::load(state_folder, runner.name())?;
    let (mut history, mut agent) = (history_at_start.clone(), Agent::load(options.agent, state_folder)?);
    let named = options.state.named_base(&options.base);
    let (order, precedences) =
        if options.prioritize { prioritized_order(&repository, runner, &named, &history)? } else { Default::default() };
    let base = match BaseVersion::find(&repository, runner, &named, &mut history) {
        BaseVersion::Unknown { reason } if options.base.is_some() => bail!("{reason}"),
        base => base,
    };

    let is_interrupted = || interruption.was_received();
    let (reset, may_fork) = (options.reset.as_deref(), options.fork || options.reset.is_none());
    let setup = RunSetup { reset, may_fork, ..setup_in_working_tree(&repository, line, &is_interrupted)? };
    let order = order.iter().map(String::as_str).collect_vec();
    let instructions = Instructions { order: &order, precedences: &precedences, ..Instructions::default() };
    let mut session = Session::start(setup, instructions, options.time)?;
    session.record_first_run(&mut history);
    let mut findings = heal_failures(options, &mut session, &mut agent, &history)?;
    regressions::check(&mut session, &mut findings, &base, &options.accept, &mut history);
    let mut status = decide_status(&mut session, &findings, &history)?;

    HealingHistory::update(state_folder, runner.name(), |stored| stored.merge_run(&history_at_start, history))
        .and_then(|()| if findings.is_empty() { Ok(()) } else { agent.save(state_folder) })
        .unwrap_or_else(|problem| eprintln!("warning: this run was not recorded: {problem:#}"));
    let report = HealingReport::new(&session, &findings, status.problem.clone());
    write_reports(options, &session, &report)?;
    status.has_failed_test |= options.strict && report.count(ReportedResult::Healed) > 0;
    let healed = findings.iter().filter(|finding| finding.is_healed());
    let healed = healed.map(|finding| session.tests[finding.failure.test].id.clone()).collect();
    Ok(HealedRun { summary: report.summary(), status, healed, events: std::mem::take(&mut session.events) })
}

/// The order and the precedences that `firstfail test` would use.
fn prioritized_order(
    repository: &Repository,
    runner: &dyn Runner,
    named: &NamedBase,
    healing_history: &HealingHistory,
) -> Result<(Vec<String>, Vec<Precedence>)> {
    let test_history = TestHistory::load(&repository.state_folder, runner.name())?;
    let base = repository.base(named, &healing_history.commits, |path| runner.may_hold_tests(path));
    let candidates = Candidates::new(repository, runner, &test_history, base, OrderOptions::default())?;
    let order = candidates.order().into_iter().map(String::from).collect();
    Ok((order, test_history.all_precedences(&repository.state_folder, runner.name())?))
}

/// Reruns the failed tests, and diagnoses those that pass.
fn heal_failures(
    options: &Options,
    session: &mut Session,
    agent: &mut Agent,
    history: &HealingHistory,
) -> Result<Vec<Finding>> {
    if options.attempts.is_none() {
        session.limit_cost();
    }
    let (graph, classifier) = (session.graph(history), Classifier::new(options.classifier.clone()));
    let predictor = CulpritPredictor { graph: &graph, gcn: &agent.gcn, history };
    let mut failures = failed_test::describe_all(session, Some(&classifier), Some(predictor));
    // Loading the language model must not count against --time.
    session.ended = Instant::now();
    let max_attempts = options.attempts.unwrap_or(attempts::DEFAULT_ATTEMPTS);
    attempts::heal(session, &mut failures, Policy::Agent(agent), max_attempts.into())?;
    finding::diagnose_all(session, failures, &graph, history)
}

/// A test that failed may have left its snapshots unused, or the coverage too low. So if every failure was healed but
/// a check of the whole run failed, the command runs again, in an order that avoids the culprits.
fn decide_status(session: &mut Session, findings: &[Finding], history: &HealingHistory) -> Result<RunStatus> {
    let exit = session.rerunner.finish()?;
    let decide = |events: &Events, exit: CommandExit| {
        let healed = findings.iter().filter(|finding| finding.is_healed());
        let healed = healed.map(|finding| session.tests[finding.failure.test].id.as_str()).collect();
        RunStatus::decide(&RunFacts { events, exit, stop: None, healed })
    };
    let has_only_failed_a_check =
        exit != CommandExit::Success && decide(&session.events, CommandExit::Success).passes().unwrap_or(false);
    let first_status = decide(&session.events, exit);
    if findings.is_empty() || !has_only_failed_a_check {
        return Ok(first_status);
    }
    eprintln!("firstfail: every failure was healed, but the command failed a check of its whole run, so it runs again");
    let order = &session.tests.iter().map(|test| test.id.as_str()).collect_vec();
    let instructions = Instructions { order, precedences: &history.precedences(), ..Instructions::default() };
    let (events, exit) = session.rerunner.repeat_first_run(instructions)?;
    let second_status = decide(&events, exit);
    Ok(if !events.results.is_empty() && second_status.passes().unwrap_or(false) { second_status } else { first_status })
}

fn write_reports(options: &Options, session: &Session, report: &HealingReport) -> Result<()> {
    let notes = session.events.notes.iter().filter(|note| options.prioritize || !note.contains("order"));
    notes.unique().for_each(|note| eprintln!("firstfail: {note}"));
    for id in options.accept.iter().filter(|id| session.index_of(id).is_none()) {
        eprintln!("warning: no test is named `{id}`; give --accept an id as the summary has it");
    }
    if let Some(path) = &options.report {
        output::file::write(path, serde_json::to_string_pretty(report)? + "\n")?;
    }
    if let Some(path) = &options.junit {
        output::file::write(path, junit::to_xml(report, options.strict)?)?;
    }
    Ok(())
}
