//! `firstfail doctor`

use std::ffi::OsStr;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use wait_timeout::ChildExt;

use super::outcome::CommandOutcome;
use super::{cache, terminal};
use crate::experiment::execute::SLURM_TOOLS;
use crate::report::Cell;
use crate::support::{interpreter, text};

const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Options {
    /// Exit with status 1 unless all that this use needs is there; may be repeated
    #[arg(long = "for", value_enum, value_name = "USE")]
    uses: Vec<Purpose>,
    #[command(flatten)]
    cache: cache::CacheFolder,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Purpose {
    /// Keeping results between runs
    Cache,
    /// Measuring a Java project
    Collect,
    /// Measuring a pytest project
    CollectPython,
    /// Getting the public datasets
    Data,
    /// `firstfail heal`
    Heal,
    /// A prioritizer in Python
    Python,
    /// A prioritizer in Rust
    Rust,
    /// A scheduled benchmark
    Schedule,
    /// --executor slurm
    Slurm,
    /// `firstfail test`
    Test,
}

impl Purpose {
    /// Looks for each thing that it needs.
    fn probe(self, cache: &cache::CacheFolder) -> Vec<(&'static str, Result<String>)> {
        let module = |python: &OsStr, name: &'static str| {
            let script = format!("import {name}; print({name}.__version__)");
            (name, first_line(python, &["-c", &script], &format!("run: {} -m pip install {name}", python.display())))
        };
        let tool = |name: &'static str, remedy: &str| (name, first_line(name.as_ref(), &["--version"], remedy));
        match self {
            Self::Cache => vec![("a folder", writable(cache))],
            Self::Collect => vec![
                ("JDK", crate::collect::find_jdk().map(|jdk| jdk.version)),
                ("mvn", first_line("mvn".as_ref(), &["--batch-mode", "--version"], "install Maven 3.6.3 or later")),
            ],
            Self::CollectPython => {
                let script = "import ensurepip, sys, venv; assert sys.version_info >= (3, 9); print(sys.version)";
                let remedy = "install Python 3.9 or later, with its `venv` module";
                vec![("python3", first_line(&interpreter::python(), &["-c", script], remedy))]
            }
            Self::Test | Self::Heal => vec![tool("git", "install git")],
            Self::Data => vec![tool("git", "install git"), module(&interpreter::python(), "h5py")],
            Self::Python => vec![tool("python3", "install Python 3.9 or later"), module("python3".as_ref(), "pyarrow")],
            Self::Rust => vec![tool("cargo", "install Rust with rustup")],
            Self::Schedule => vec![tool("git", "install git"), tool("just", "run: cargo install --locked just")],
            Self::Slurm => SLURM_TOOLS.map(|name| tool(name, "run on a Slurm cluster's login node")).into(),
        }
    }
}

pub fn run(options: &Options) -> CommandOutcome {
    let asked =
        Purpose::value_variants().iter().filter(|purpose| options.uses.is_empty() || options.uses.contains(purpose));
    let checks: Vec<_> = asked
        .flat_map(|&purpose| purpose.probe(&options.cache).into_iter().map(move |(name, found)| (purpose, name, found)))
        .collect();
    let line = |(purpose, name, found): &(Purpose, &str, Result<String>)| {
        vec![
            ("For", Cell::text(purpose.to_possible_value().unwrap_or_default().get_name())),
            ("Needs", Cell::text(name)),
            ("State", Cell::Badge(if found.is_ok() { "ok" } else { "missing" })),
            (
                "Found, or what to do",
                Cell::Text(found.as_ref().map_or_else(|problem| format!("{problem:#}"), String::clone)),
            ),
        ]
    };
    let table = terminal::table(checks.iter().map(line));
    CommandOutcome {
        text: format!("{table}\nStudies of the built-in methods need none of these.\n"),
        passed: options.uses.is_empty() || checks.iter().all(|(_, _, found)| found.is_ok()),
    }
}

fn writable(location: &cache::CacheFolder) -> Result<String> {
    let folder = location.required()?;
    let existing = std::path::absolute(&folder)?.ancestors().find(|folder| folder.exists()).map(tempfile::tempfile_in);
    ensure!(
        existing.is_some_and(|made| made.is_ok()),
        "cannot write in {}; name another with --cache",
        folder.display()
    );
    Ok(folder.display().to_string())
}

fn first_line(program: &OsStr, arguments: &[&str], remedy: &str) -> Result<String> {
    let started =
        Command::new(program).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.map_err(|_| anyhow!("found no {}; {remedy}", program.display()))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill().and_then(|()| child.wait())?;
        return Err(anyhow!("{} gave no answer in {} s; try it by hand", program.display(), TIME_LIMIT.as_secs()));
    };
    ensure!(status.success(), "{remedy}");
    let mut text = Vec::new();
    child.stdout.take().context("it has no output")?.read_to_end(&mut text)?;
    Ok(without_colours(text::lossy(&text).lines().next().unwrap_or_default()))
}

/// Maven colours its version even in a pipe.
fn without_colours(line: &str) -> String {
    let mut parts = line.split('\x1b');
    let first = parts.next().unwrap_or_default();
    parts.fold(first.to_owned(), |text, part| text + part.split_once('m').map_or(part, |(_, after_code)| after_code))
}
