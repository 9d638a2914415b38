//! The command line: one file per command.

mod backtest;
mod bench;
mod cache;
mod collect;
mod compare;
mod data;
mod doctor;
mod export;
mod gate;
mod history;
mod import;
mod inspect;
mod merge;
mod merge_states;
mod mutation;
mod new;
mod order;
mod outcome;
mod outputs;
mod predict;
mod replay;
mod run;
mod schema;
mod score;
mod subsume;
mod terminal;
mod train;
mod unpack;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::plugin::serve::{self, Prioritizer};
use crate::support::text;
use outcome::CommandOutcome;

/// Measures how early a test order finds faults.
#[derive(Parser)]
#[command(name = "firstfail", version)]
enum Command {
    /// Run your usual test command, with the tests most likely to fail first
    Test(Box<crate::local::Options>),
    /// Run your usual test command, heal its flaky tests, and name their culprits
    Heal(Box<crate::local::healing::Options>),
    /// Tell from past builds which order to use, and what stopping early would save and miss
    Backtest(backtest::Options),
    /// Tell from the runs that `test` has recorded which order to use, and what it saves
    Replay(replay::Options),
    /// Join the states that the shards of `test` have left, and fail unless every test ran
    MergeStates(merge_states::Options),
    /// What a script under `test` or `heal` starts in place of its runner
    #[command(hide = true)]
    Relay {
        folder: PathBuf,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    /// Train every model on the bundled projects, and judge the paper's claims
    Reproduce(run::Options),
    /// Run a study, and write its scores and report
    Run {
        /// The study's TOML file
        study: PathBuf,
        /// Check the study and its subjects, and run nothing
        #[arg(long, conflicts_with = "dry_run")]
        check: bool,
        #[command(flatten)]
        options: run::Options,
    },
    /// Make the report of a recorded run again
    Report {
        /// The --out of the run
        folder: PathBuf,
    },
    /// Measure a Java or pytest project, or real bugs in Java: durations, traces, dependence graph, kill matrix and faults
    Collect(Box<crate::collect::Options>),
    /// Make a subject of other tools' output, or subjects of a dataset
    Import(Box<import::Options>),
    /// Tell a file's format, and count what it holds
    Inspect(inspect::Options),
    /// Get the field's public datasets, or the source text of the bundled subjects
    #[command(subcommand)]
    Data(data::Action),
    /// Print a subject's tests in a method's order
    Order(order::Options),
    /// Fine-tune the model of the `firstfail` method on your subjects, or make it again
    Train(train::Options),
    /// Find the mutants that subsume the others, the redundant operators, and the tests that alone kill a mutant
    Subsume(subsume::Options),
    /// Write a subject's mutation report, with its surviving mutants by file and line
    Mutation(mutation::Options),
    /// Predict which tests kill a subject's mutants, without running them
    Predict(predict::Options),
    /// Score an order against a subject's faults
    Score(score::Options),
    /// Test each method of a scores.csv against a baseline
    Compare(compare::Options),
    /// Start a prioritizer of your own, with the study that sets it against the baselines
    New(new::Options),
    /// Write a study's episodes as plain Parquet, for a method that orders them elsewhere
    Export(export::Options),
    /// Write all of a subject's tables as plain Parquet
    Unpack(unpack::Options),
    /// Fail if a run is worse or slower than its baseline, or has lost a method or an episode
    Gate(gate::Options),
    /// List a study's runs and change points, and draw its trends
    History(history::Options),
    /// Join the shards of a study into one run
    Merge(merge::Options),
    /// Run a recorded study again, and fail unless the scores match
    Verify(verify::Options),
    /// Measure or clean the cache of studies
    #[command(subcommand)]
    Cache(cache::Action),
    /// Check the outside tools that some commands need
    Doctor(doctor::Options),
    #[command(subcommand, hide = true)]
    Bench(bench::Action),
    /// Print the JSON schema of study files
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    main_with(&[])
}

/// The same, with methods of your own that studies can name.
///
/// Call it first thing in `main`: a study starts the binary again for each of these methods, and talks to it
/// over standard input and output.
pub fn main_with(methods: &[(&str, &dyn Prioritizer)]) -> ExitCode {
    let asked = std::env::var(serve::METHOD).ok().and_then(|asked| methods.iter().find(|(name, _)| *name == asked));
    let passed = match asked {
        Some((_, method)) => serve::serve(*method).map(|()| true),
        None => {
            let names: Vec<String> = methods.iter().map(|&(name, _)| name.into()).collect();
            dispatch(Command::parse(), &names)
                .and_then(|outcome| terminal::print(&outcome.text).map(|()| outcome.passed))
        }
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(problem) => {
            eprintln!("error: {problem:#}");
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command, own_methods: &[String]) -> Result<CommandOutcome> {
    let text = match command {
        Command::Reproduce(options) => return run::run(crate::experiment::PAPER_STUDY.as_ref(), &options, &[]),
        Command::Run { study, check: true, options } => run::check(&study, &options, own_methods)?,
        Command::Run { study, options, .. } => return run::run(&study, &options, own_methods),
        Command::Report { folder } => run::report(&folder)?,
        Command::Collect(options) => collect::run(&options)?,
        Command::Import(options) => import::run(&options)?,
        Command::Inspect(options) => inspect::run(&options)?,
        Command::Data(action) => data::run(&action)?,
        Command::Order(options) => order::run(&options)?,
        Command::Train(options) => train::run(&options)?,
        Command::Subsume(options) => subsume::run(&options)?,
        Command::Mutation(options) => mutation::run(&options)?,
        Command::Predict(options) => predict::run(&options)?,
        Command::Score(options) => score::run(&options)?,
        Command::Compare(options) => compare::run(&options)?,
        Command::New(options) => new::run(&options)?,
        Command::Export(options) => export::run(options, own_methods)?,
        Command::Unpack(options) => unpack::run(&options)?,
        Command::History(options) => history::run(&options)?,
        Command::Merge(options) => return merge::run(&options),
        Command::Bench(action) => bench::run(&action)?,
        Command::Cache(action) => cache::run(&action)?,
        Command::Backtest(options) => backtest::run(&options)?,
        Command::Replay(options) => replay::run(&options)?,
        Command::MergeStates(options) => return merge_states::run(&options),
        // The script is to see the runner's own status, which may be any number.
        Command::Relay { folder, command } => std::process::exit(crate::local::run_relayed(&folder, &command)?),
        Command::Test(options) => {
            return Ok(CommandOutcome { text: String::new(), passed: crate::local::test(&options)? });
        }
        Command::Heal(options) => {
            outputs::check(&[("--report", options.report.as_deref()), ("--junit", options.junit.as_deref())], None)?;
            return crate::local::heal(&options).map(|(text, passed)| CommandOutcome { text, passed });
        }
        Command::Schema => schema::run(),
        Command::Completions { shell } => completions(shell),
        Command::Gate(options) => return gate::run(&options),
        Command::Verify(options) => return verify::run(&options, own_methods),
        Command::Doctor(options) => return Ok(doctor::run(&options)),
    };
    Ok(CommandOutcome::done(text))
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "firstfail", &mut script);
    text::lossy(&script).into_owned()
}
