//! Gets the builds of a backtest: from reports, from a subject, or by running the last commits.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::repository::Repository;
use crate::subject::{Cycle, Manifest, Subject, store};
use crate::support::files;
use crate::{collect, experiment, import};

pub struct Source {
    pub subject: Subject,
    /// It follows the word "from".
    pub description: String,
    is_replayed: bool,
}

impl Source {
    /// `path` has JUnit reports, a CSV file of runs, or a subject.
    pub fn read(path: &Path, clone: Option<&Path>) -> Result<Self> {
        ensure!(
            path.extension() != Some("xml".as_ref()),
            "{} is one build's report; give the folder that has the reports of many builds",
            path.display()
        );
        let subject = if experiment::is_named_subject(path) || !store::files_in(path).is_empty() {
            experiment::load_subject(path)?
        } else {
            let import::Imported { subject, notes } = import::history(path, None, clone, Manifest::default())?;
            notes.iter().for_each(|note| eprintln!("warning: {note}"));
            subject
        };
        ensure!(
            !subject.history.is_empty(),
            "{} has no builds; give a folder of builds' JUnit reports",
            path.display()
        );
        let is_timed = subject.history.iter().flat_map(|cycle| &cycle.runs).any(|run| run.seconds > Some(0.0));
        ensure!(
            is_timed,
            "no test in {} has a duration, so no time can be worked out; give reports with `time`",
            path.display()
        );
        let mut source = Self::new(subject, format!("`{}`", files::plain_name(path)));
        if source.subject.commits.builds.iter().all(|build| build.snapshot.hunks.is_empty()) {
            let caution = "no build's change is known, so the methods know only the earlier builds. Name each \
                build's folder after its commit, and give `--repository`";
            source.subject.manifest.cautions.push(caution.into());
        }
        Ok(source)
    }

    /// Runs each commit's tests on the code of the next. An interrupted replay resumes.
    pub fn replay(repository: &Repository, commits: u32, packages: &[String]) -> Result<Self> {
        let out = repository.state_folder.join("backtest");
        let (root, out) =
            repository.root.to_str().zip(out.to_str()).context("the path is not UTF-8; rename the folder")?;
        let words = [root.into(), format!("--out={out}"), format!("--replay={commits}")];
        let packages = packages.iter().map(|package| format!("--with={package}"));
        let options = collect::Options::parse(&words.into_iter().chain(packages).collect::<Vec<_>>())?;
        eprintln!(
            "There are no reports, so the tests of the last {commits} commits now run, on copies of the repository."
        );
        let subject = collect::replay::collect(&options, commits as usize).with_context(|| {
            "cannot replay the commits; give past JUnit reports, or run `firstfail collect --replay`, which has more options, and give its subject"
        })?;
        Ok(Self::new(subject, "a replay of each commit's code under the tests of the commit before it".into()))
    }

    fn new(subject: Subject, description: String) -> Self {
        Self {
            is_replayed: subject.manifest.dataset.as_deref() == Some(collect::replay::DATASET),
            subject,
            description,
        }
    }

    /// A replay has two cycles for each commit, of which the one with the old tests stands for its build.
    pub fn is_build(&self, cycle: &Cycle) -> bool {
        !self.is_replayed || cycle.id.contains("..")
    }
}
