//! A private copy of one suite, in a git repository whose last commit is a harmless change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::seq::SliceRandom;
use serde::Deserialize;

use super::config::{HealingConfig, SuiteConfig};
use super::workspace::Workspace;
use crate::collect::{python, tree::Tree};
use crate::heal::session::Session;
use crate::record::healing::{self as record, SuiteRecord};
use crate::runners::RunSetup;
use crate::runners::{CommandLine, Instructions, Outcome};
use crate::support::{files, git, seed};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// Every method has this as its reset command.
const RESTORE: &str = "git checkout --quiet . && git clean --quiet -fdx";
const PYTEST_FLAGS: &str = "-p firstfail_study -p no:cacheprovider -o addopts= --continue-on-collection-errors";
/// Slower tests are left out, for time.
const MOST_SECONDS: f64 = 1.0;

/// The start of a function's body, as `firstfail_study.py` reports it.
#[derive(Deserialize)]
pub struct FaultLocation {
    pub file: String,
    pub line: usize,
    pub function: String,
    /// How many tests call the function.
    pub tests: usize,
}

pub struct SuiteCopy<'a> {
    workspace: &'a Workspace,
    config: &'a SuiteConfig,
    pub name: String,
    pub runs: usize,
    pub seed: u64,
    /// The repository.
    pub root: PathBuf,
    /// Holds the repository, and the files about it that restoring it must not touch.
    home: PathBuf,
    pub command_line: CommandLine,
    /// Those that pass in the suite's own order.
    tests: Vec<String>,
    left_out: usize,
    pub fault_locations: Vec<FaultLocation>,
}

impl<'a> SuiteCopy<'a> {
    pub fn new(
        workspace: &'a Workspace,
        config: &'a SuiteConfig,
        study: &HealingConfig,
        study_folder: &Path,
    ) -> Result<Self> {
        let name = config.name();
        let home = workspace.root.join("sites").join(&name);
        let (root, download) = (home.join("tree"), home.join("download"));
        match config.release() {
            Some((name, version)) => {
                let flags = [
                    "download",
                    "--no-deps",
                    "--use-pep517",
                    "--no-binary",
                    name,
                    "--dest",
                    &download.to_string_lossy(),
                    &format!("{name}=={version}"),
                ];
                workspace
                    .pip(&flags, &home)
                    .with_context(|| format!("cannot get the source archive of {name}; check its version"))?;
                python::unpack(&download, &root)?;
            }
            None => Tree::scan(&study_folder.join(&config.source), &[])?.copy_to(&root)?,
        }
        let words: Vec<OsString> = match root.join("pom.xml").exists() {
            true => ["mvn", "--batch-mode", "test"].map(OsString::from).into(),
            false => vec![workspace.python().into(), "-m".into(), "pytest".into()],
        };
        let mut suite = Self {
            workspace,
            config,
            name,
            runs: study.runs_of(config),
            seed: study.seed,
            root,
            home,
            command_line: CommandLine::parse(&words)?,
            tests: Vec::new(),
            left_out: 0,
            fault_locations: Vec::new(),
        };
        files::write(&suite.root.join(".home/.keep"), "")?;
        suite.git(&["init", "--quiet"])?;
        suite.commit()?;
        files::write(
            &suite.root.join("CHANGE.txt"),
            "A harmless change, so that flaky tests must be cleared of it.\n",
        )?;
        suite.commit()?;
        suite.find_tests()?;
        Ok(suite)
    }

    /// It is a release on PyPI.
    pub fn is_real(&self) -> bool {
        self.config.release().is_some()
    }

    pub fn dataset(&self) -> &'static str {
        match self.config.origin {
            _ if self.is_real() => record::REAL,
            Some(_) => record::WRAPPED,
            None => record::SEEDED,
        }
    }

    fn is_java(&self) -> bool {
        self.command_line.words[0] == "mvn"
    }

    pub fn record(&self) -> SuiteRecord {
        let origin = self.config.origin.as_deref().or(self.is_real().then_some(&self.config.source));
        let origin = origin.unwrap_or("generated");
        SuiteRecord { name: self.name.clone(), origin: origin.into(), tests: self.tests.len(), left_out: self.left_out }
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        let settings = ["user.name=firstfail", "user.email=firstfail@localhost", "commit.gpgsign=false"];
        git::output(
            &self.root,
            &settings.into_iter().flat_map(|setting| ["-c", setting]).chain(arguments.iter().copied()).collect_vec(),
        )
    }

    pub fn commit(&self) -> Result<()> {
        self.git(&["add", "--all", "--force"])?;
        self.git(&["commit", "--quiet", "--message", "A step"]).map(drop)
    }

    /// Puts the files back as they were committed, and seeds the run's chance events. With no run, there are none.
    pub fn restore(&self, run: Option<usize>) -> Result<()> {
        let draws = self.home.join("draws");
        files::remove_folder(&draws)?;
        files::write(&draws.join("seed"), run.map(|run| format!("{} {run}", self.seed)).unwrap_or_default())?;
        self.git(&["checkout", "--quiet", "."])?;
        self.git(&["clean", "--quiet", "-fdx", "--exclude=/target"]).map(drop)
    }

    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let all = [
            ("HOME", self.root.join(".home").into()),
            ("PYTEST_ADDOPTS", PYTEST_FLAGS.into()),
            ("PYTHONDONTWRITEBYTECODE", "".into()),
            ("PYTHONHASHSEED", "0".into()),
            ("PYTHONPYCACHEPREFIX", self.workspace.root.join("bytecode").into()),
            ("PYTHONPATH", self.workspace.root.join("helpers").into()),
            ("FIRSTFAIL_DRAWS", self.home.join("draws").into()),
        ];
        if self.is_java() { Vec::new() } else { all.into() }
    }

    /// With no tests named, all run in their own order.
    fn session(&self, order: &[&str], more: Option<(&'static str, OsString)>) -> Result<Session<'_>> {
        let setup = RunSetup {
            line: self.command_line.clone(),
            folder: self.root.clone(),
            root: self.root.clone(),
            users_folder: None,
            state_folder: &self.home,
            variables: self.variables().into_iter().chain(more).collect(),
            reset: Some(RESTORE).filter(|_| !self.is_java()),
            may_fork: true,
            is_quiet: true,
            is_interrupted: &|| false,
        };
        Session::start(
            setup,
            Instructions { order, is_selection: !order.is_empty(), ..Instructions::default() },
            TIME_LIMIT,
        )
    }

    /// Runs the suite in that run's order.
    pub fn start(&self, run: usize) -> Result<Session<'_>> {
        let mut order = self.tests.iter().map(String::as_str).collect_vec();
        if self.config.shuffle != Some(false) {
            order.shuffle(&mut seed::stream(self.seed, &["order", &self.name, &run.to_string()]));
        }
        self.restore(Some(run))?;
        self.session(&order, None)
    }

    /// Drops the tests that fail in the suite's own order, until all the rest pass.
    fn find_tests(&mut self) -> Result<()> {
        let fault_locations = self.home.join("places.json");
        loop {
            self.restore(None)?;
            let ids = self.tests.iter().map(String::as_str).collect_vec();
            let session = self.session(&ids, Some(("FIRSTFAIL_PLACES", fault_locations.clone().into())))?;
            // A generated suite may fail in its own order by design.
            let kept = session
                .tests
                .iter()
                .filter(|test| !self.is_real() || (test.outcome == Outcome::Passed && test.seconds < MOST_SECONDS));
            let (kept, ran) = (kept.map(|test| test.id.clone()).collect_vec(), session.tests.len());
            // Those that pytest stopped short of are left out too.
            let listed = session.events.default_order.len();
            drop(session);
            ensure!(
                !kept.is_empty(),
                "no test of {} passes; add what it imports to the study's `requirements`",
                self.name
            );
            (self.left_out, self.tests) = ((self.left_out + ran).max(listed) - kept.len(), kept);
            if ran == self.tests.len() {
                break;
            }
        }
        if self.is_real() {
            self.fault_locations = serde_json::from_slice(&files::read(&fault_locations)?)?;
        }
        Ok(())
    }
}
