//! The full kill matrix, from PIT.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use wait_timeout::ChildExt;

use super::project::Project;
use super::suite::Suite;
use super::{tools, tsv};
use crate::collect::logged;
use crate::formats::tools::pit::{self, Mutation};
use crate::subject::Program;
use crate::support::files;
use crate::support::progress::Progress;

pub struct PitResults {
    pub mutations: Vec<Mutation>,
    /// How many mutants the sample was drawn from.
    pub population: usize,
    pub seconds: f64,
    /// The unique ids of the tests, by the numbers that PIT knows them by.
    tests: Vec<String>,
}

impl PitResults {
    pub fn unique_id(&self, pit_name: &str) -> Option<&String> {
        self.tests.get(pit_name.rsplit('.').next()?.parse::<usize>().ok()?)
    }
}

/// Runs the sample's unfinished mutants. Tests that fail under PIT without a mutant leave the suite.
pub fn analyse(project: &Project, program: &Program, suite: &mut Suite) -> Result<PitResults> {
    let folder = project.workspace.path("pit");
    project
        .workspace
        .reset_unless_made_from("pit", &format!("{} {}", project.sample_sizes.mutants, project.options.no_kills))?;
    let rows = suite.kept().enumerate().map(|(number, (id, test))| tsv::line(&[&test.root, &number.to_string(), id]));
    files::write(&folder.join("tests.tsv"), rows.collect::<String>())?;
    project.workspace.stage("pit/finished", || run(project, program, suite, &folder))?;

    let matrix = PitResults {
        mutations: finished(&folder)?,
        population: sample_size(&folder, 1).unwrap_or(0),
        seconds: attempts(&folder)
            .filter_map(|attempt| files::read_text(&attempt.join("seconds")).ok()?.parse::<f64>().ok())
            .sum(),
        tests: suite.kept().map(|(id, _)| id.clone()).collect(),
    };
    for name in files::read_text(&folder.join("failing.txt")).unwrap_or_default().lines() {
        matrix.unique_id(name).inspect(|id| suite.leave_out(id, "does not pass under PIT without a mutant"));
    }
    Ok(matrix)
}

fn run(project: &Project, program: &Program, suite: &Suite, folder: &Path) -> Result<()> {
    let done = finished(folder)?;
    files::write(&folder.join("done.txt"), done.iter().map(Mutation::identity).join("\n"))?;
    let attempt = folder.join(attempts(folder).count().to_string());
    let classpath = folder.join("classpath.txt");
    files::write(&classpath, project.test_classpath().iter().map(|entry| entry.display()).join("\n"))?;

    let (options, pom) = (project.options, &project.build.pom);
    let home = format!("-Dfirstfail.pit={}", folder.display());
    let properties = [
        home.clone(),
        format!("-Dfirstfail.seed={}", options.seed),
        format!("-Dfirstfail.mutants={}", project.sample_sizes.mutants.min(i32::MAX as usize)),
    ];
    // PIT's worker JVM, its "minion", lives for one class, too briefly for the optimizing compiler to pay.
    let minion = [project.test_jvm_args(), vec![home, "-XX:TieredStopAtLevel=1".into()]].concat();
    tools::write_argument_file(&folder.join("minion.args"), minion)?;

    let mut command = project.helper(&properties, "firstfail.pit.PitMain")?;
    command.arg("--reportDir").arg(&attempt).arg("--classPathFile").arg(&classpath);
    command.arg(format!("--jvmArgs=@{}", folder.join("minion.args").display()));
    command.args(["--sourceDirs", &pom.sources, "--mutableCodePaths", &pom.classes]);
    let package = |class: &str| class.rsplit_once('.').map_or(class.to_owned(), |(package, _)| format!("{package}.*"));
    let targets = program.methods.iter().map(|method| package(&method.class)).unique().join(",");
    command.args(["--targetClasses", &targets, "--targetTests", &suite.roots().join(",")]);
    command.args([
        "--fullMutationMatrix=true",
        "--outputFormats=XML",
        "--timestampedReports=false",
        "--skipFailingTests=true",
    ]);
    command.args([
        "--includeLaunchClasspath=false",
        "--failWhenNoMutations=false",
        "--timeoutConst=2000",
        "--timeoutFactor=2",
    ]);
    command.args(options.no_kills.then_some("--dryRun=true"));
    let log = attempt.join("pit.log");
    logged::log_to(&mut command, &log)?;
    let mut child = command.stdin(Stdio::piped()).spawn().context("cannot start PIT")?;
    // PIT stops when this pipe closes, and waiting for a child would close it.
    let _open_stdin = child.stdin.take();

    let (started, mut progress) = (Instant::now(), None);
    let status = loop {
        let status = child.wait_timeout(Duration::from_secs(2))?;
        files::write(&attempt.join("seconds"), format!("{:.1}", started.elapsed().as_secs_f64()))?;
        if let Some(size) = sample_size(folder, 0) {
            let written = pit::count_finished(&report(&attempt));
            progress.get_or_insert_with(|| Progress::new(&project.label("mutants"), size)).reach(done.len() + written);
        }
        if let Some(status) = status {
            break status;
        }
    };
    if status.success() && finished(folder)?.len() == sample_size(folder, 0).unwrap_or(0) {
        Ok(())
    } else {
        Err(logged::failure("PIT", &log))
    }
}

fn attempts(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (0..).map(|number: u32| folder.join(number.to_string())).take_while(|attempt| attempt.is_dir())
}

fn report(attempt: &Path) -> PathBuf {
    attempt.join("mutations.xml")
}

fn finished(folder: &Path) -> Result<Vec<Mutation>> {
    let read = |attempt: PathBuf| {
        pit::finished_mutations(&report(&attempt))
            .with_context(|| format!("cannot read PIT's report in {}", attempt.display()))
    };
    attempts(folder).map(read).flatten_ok().collect()
}

fn sample_size(folder: &Path, column: usize) -> Option<usize> {
    tsv::read(&folder.join("sample.tsv")).ok()?.first()?.number(column).ok()
}
