//! A private copy of one project, in a git repository whose last commit is a harmless change.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::seq::SliceRandom;

use super::faults::Place;
use super::study::{Project, Study};
use crate::collect::{logged, python, tree::Tree};
use crate::heal::session::Session;
use crate::record::healing::{self as record, Suite};
use crate::runners::rig::Setup;
use crate::runners::{CommandLine, Instructions, Outcome};
use crate::support::{files, git, interpreter, seed};

const TIME: Duration = Duration::from_secs(600);
/// Every method has this as its reset command.
const RESTORE: &str = "git checkout --quiet . && git clean --quiet -fdx";
const PYTEST_FLAGS: &str = "-p firstfail_study -p no:cacheprovider -o addopts= --continue-on-collection-errors";
/// Slower tests are left out, for time.
const MOST_SECONDS: f64 = 1.0;

/// What the projects share: a temporary folder, with one Python.
pub struct Workshop<'a> {
    study: &'a Study,
    root: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Site<'a> {
    workshop: &'a Workshop<'a>,
    project: &'a Project,
    pub name: String,
    pub runs: usize,
    pub root: PathBuf,
    home: PathBuf,
    pub line: CommandLine,
    /// Those that pass in the suite's own order.
    tests: Vec<String>,
    left_out: usize,
    pub places: Vec<Place>,
}

impl<'a> Workshop<'a> {
    pub fn new(study: &'a Study) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("healing-").tempdir()?;
        let own = Self { study, root: folder.path().canonicalize()?, _folder: folder };
        files::write(&own.root.join("helpers/firstfail_study.py"), include_str!("firstfail_study.py"))?;
        let mut command = Command::new(interpreter::python());
        command.args(["-m", "venv"]).arg(own.root.join("venv"));
        logged::run(command, &own.root.join("venv.log"))
            .context("the study needs Python with its `venv` module; install it")?;
        let requirements = study.healing.requirements.iter().map(String::as_str);
        own.pip(&["install", "--", "pytest"].into_iter().chain(requirements).collect_vec(), &own.root)
            .context("mend the study's `requirements`")?;
        Ok(own)
    }

    fn python(&self) -> PathBuf {
        self.root.join("venv/bin/python")
    }

    fn pip(&self, arguments: &[&str], folder: &Path) -> Result<()> {
        let mut command = Command::new(self.python());
        command
            .args(["-m", "pip", "--disable-pip-version-check", "--no-input"])
            .args(arguments)
            .current_dir(&self.root);
        logged::run(command, &folder.join("pip.log"))
    }
}

impl<'a> Site<'a> {
    pub fn new(workshop: &'a Workshop, project: &'a Project) -> Result<Self> {
        let (name, plan) = (project.name(), &workshop.study.healing);
        let home = workshop.root.join("sites").join(&name);
        let (root, download) = (home.join("tree"), home.join("download"));
        match project.release() {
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
                workshop
                    .pip(&flags, &home)
                    .with_context(|| format!("cannot get the source archive of {name}; check its version"))?;
                python::unpack(&download, &root)?;
            }
            None => Tree::scan(&workshop.study.folder.join(project.source()), &[])?.copy_to(&root)?,
        }
        let words: Vec<OsString> = match root.join("pom.xml").exists() {
            true => ["mvn", "--batch-mode", "test"].map(OsString::from).into(),
            false => vec![workshop.python().into(), "-m".into(), "pytest".into()],
        };
        let runs = project.runs.map_or(plan.runs, |runs| runs.min(plan.runs));
        let mut site = Self {
            workshop,
            project,
            name,
            runs,
            root,
            home,
            line: CommandLine::parse(&words)?,
            tests: Vec::new(),
            left_out: 0,
            places: Vec::new(),
        };
        files::write(&site.root.join(".home/.keep"), "")?;
        site.git(&["init", "--quiet"])?;
        site.commit()?;
        files::write(&site.root.join("CHANGE.txt"), "A harmless change, so that flaky tests must be cleared of it.\n")?;
        site.commit()?;
        site.survey()?;
        Ok(site)
    }

    pub fn is_real(&self) -> bool {
        self.project.release().is_some()
    }

    pub fn dataset(&self) -> &'static str {
        match self.project.origin {
            _ if self.is_real() => record::REAL,
            Some(_) => record::WRAPPED,
            None => record::SEEDED,
        }
    }

    fn is_java(&self) -> bool {
        self.line.words[0] == "mvn"
    }

    pub fn seed(&self) -> u64 {
        self.workshop.study.healing.seed
    }

    pub fn described(&self) -> Suite {
        let origin = self.project.origin.as_deref().or(self.is_real().then(|| self.project.source()));
        let origin = origin.unwrap_or("generated");
        Suite { name: self.name.clone(), origin: origin.into(), tests: self.tests.len(), left_out: self.left_out }
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        let settings = ["user.name=firstfail", "user.email=firstfail@localhost", "commit.gpgsign=false"];
        git::ask(
            &self.root,
            &settings.into_iter().flat_map(|own| ["-c", own]).chain(arguments.iter().copied()).collect_vec(),
        )
    }

    pub fn commit(&self) -> Result<()> {
        self.git(&["add", "--all", "--force"])?;
        self.git(&["commit", "--quiet", "--message", "A step"]).map(drop)
    }

    /// As it was committed, with the luck of that run.
    pub fn restore(&self, run: Option<usize>) -> Result<()> {
        let draws = self.home.join("draws");
        files::remove_folder(&draws)?;
        files::write(&draws.join("seed"), run.map(|run| format!("{} {run}", self.seed())).unwrap_or_default())?;
        self.git(&["checkout", "--quiet", "."])?;
        self.git(&["clean", "--quiet", "-fdx", "--exclude=/target"]).map(drop)
    }

    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let all = [
            ("HOME", self.root.join(".home").into()),
            ("PYTEST_ADDOPTS", PYTEST_FLAGS.into()),
            ("PYTHONDONTWRITEBYTECODE", "".into()),
            ("PYTHONHASHSEED", "0".into()),
            ("PYTHONPYCACHEPREFIX", self.workshop.root.join("bytecode").into()),
            ("PYTHONPATH", self.workshop.root.join("helpers").into()),
            ("FIRSTFAIL_DRAWS", self.home.join("draws").into()),
        ];
        if self.is_java() { Vec::new() } else { all.into() }
    }

    /// With no tests named, all run in their own order.
    fn session(&self, order: &[&str], more: Option<(&'static str, OsString)>) -> Result<Session<'_>> {
        let setup = Setup {
            line: self.line.clone(),
            folder: self.root.clone(),
            root: self.root.clone(),
            users_folder: None,
            store: &self.home,
            variables: self.variables().into_iter().chain(more).collect(),
            reset: Some(RESTORE).filter(|_| !self.is_java()),
            may_fork: true,
            is_quiet: true,
            is_interrupted: &|| false,
        };
        Session::start(setup, Instructions { order, is_selection: !order.is_empty(), ..Instructions::default() }, TIME)
    }

    /// Runs the suite in that run's order.
    pub fn start(&self, run: usize) -> Result<Session<'_>> {
        let mut order = self.tests.iter().map(String::as_str).collect_vec();
        if self.project.shuffle != Some(false) {
            order.shuffle(&mut seed::stream(self.seed(), &["order", &self.name, &run.to_string()]));
        }
        self.restore(Some(run))?;
        self.session(&order, None)
    }

    fn survey(&mut self) -> Result<()> {
        let places = self.home.join("places.json");
        loop {
            self.restore(None)?;
            let ids = self.tests.iter().map(String::as_str).collect_vec();
            let session = self.session(&ids, Some(("FIRSTFAIL_PLACES", places.clone().into())))?;
            // A generated suite may fail in its own order by design.
            let kept = session
                .tests
                .iter()
                .filter(|test| !self.is_real() || (test.outcome == Outcome::Passed && test.seconds < MOST_SECONDS));
            let (kept, ran) = (kept.map(|test| test.id.clone()).collect_vec(), session.tests.len());
            // Those that pytest stopped short of are left out too.
            let listed = session.events.own_order.len();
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
            self.places = serde_json::from_slice(&files::read(&places)?)?;
        }
        Ok(())
    }
}
