//! `collect --replay`: runs each version's tests against the next version's code, and makes a history of the results.

mod assemble;
mod bundle;
mod scratch_repository;
mod step;
#[cfg(test)]
mod tests;
mod version_number;
mod versions;
mod whole_texts;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::java::MavenRunner;
use super::python::{self, PytestRunner};
use super::version_runner::{Unusable, VersionRunner};
use super::workspace::Workspace;
use super::{Options, outcome_counts};
use crate::subject::{FORMAT_VERSION, Manifest, Subject, store};
use crate::support::files;
use crate::support::progress::Progress;
use step::{Step, StepOutcome};
use versions::VersionSource;
pub(super) use whole_texts::whole_texts;

pub const DATASET: &str = "breaking";

/// Measures the last `count` steps, and saves the subject.
pub fn collect(options: &Options, count: usize) -> Result<Subject> {
    store::check_destination(&options.out)?;
    let source = VersionSource::identify(&options.source)?;
    let python = &options.python;
    let measuring = (&python.interpreter, &python.with, &python.package, &python.pytest_arg, &options.exclude);
    let settings = (options.test_timeout, &options.build_jdk, options.bundle);
    let inputs = format!("{} replay {} {measuring:?} {settings:?}", env!("CARGO_PKG_VERSION"), source.identity());
    let workspace = Workspace::open(Workspace::location(options)?, &inputs)?;

    let versions = source.last_versions(count, options, &workspace)?;
    let trees: Vec<_> = versions.iter().map(|version| source.files(version, options, &workspace)).try_collect()?;
    let newest = versions::folder(&versions[versions.len() - 1], &workspace);
    let runner: Box<dyn VersionRunner> = match source.release_name() {
        None if newest.join("pom.xml").is_file() && !python.any() => Box::new(MavenRunner::new(&workspace, options)?),
        release_name => Box::new(PytestRunner::new(&workspace, options, release_name, &newest)?),
    };

    let (progress, mut steps) = (Progress::new("Steps", versions.len() - 1), Vec::new());
    for (old, new) in versions.iter().zip(&trees).tuple_windows() {
        let id = step::id(old.0, new.0);
        let measured = workspace.stage(&format!("steps/{id}"), || step::measure(&*runner, old, new));
        steps.push(match measured {
            Err(problem) if problem.is::<Unusable>() => {
                eprintln!("warning: {id} is left out: {problem:#}");
                Step::without_tests(StepOutcome::Unusable)
            }
            other => other?,
        });
        progress.step();
    }
    drop(progress);
    ensure!(
        steps.iter().any(|step| !step.tests.is_empty()),
        "no test passed on any version; if the warnings above are of a missing package or pytest plugin, name it or its \
         requirements file with --with. The logs are in {}",
        workspace.path("").display()
    );

    let commits =
        scratch_repository::build(&workspace.path("repository"), &versions, &trees, &|path| runner.is_test_file(path))?;
    let mut subject = assemble::subject(&versions, &steps, &commits, workspace.root());
    for warning in crate::snapshot::read_clone(&mut subject, &workspace.path("repository"))? {
        eprintln!("warning: {warning}");
    }
    assemble::forget_first_change(&mut subject, &commits[0].old);
    subject.manifest = manifest(options, &source, &*runner, &steps);
    subject.manifest.licence = python::licence_in(&newest.join("PKG-INFO"));
    if options.bundle {
        bundle::prepare(&mut subject);
    }
    store::save(&subject, &options.out)?;
    workspace.remove_unless_named(options)?;
    Ok(subject)
}

fn manifest(options: &Options, source: &VersionSource, runner: &dyn VersionRunner, steps: &[Step]) -> Manifest {
    let family = options.family.clone().unwrap_or_else(|| python::family_of(&source.name()));
    let (origin, unit, size) = match source.release_name() {
        Some(_) => (options.source.clone(), "releases", ", and releases are larger than commits"),
        None => (format!("the commits of {}", source.name()), "commits", ""),
    };
    let mut tools = runner.tools();
    tools.insert("firstfail".into(), env!("CARGO_PKG_VERSION").into());
    let outcomes = outcome_counts::count(steps.iter().map(Step::outcome_in_words));
    let left_out = outcome_counts::count(steps.iter().flat_map(|step| &step.left_out).map(|(_, reason)| reason));
    let tallies = [(DATASET.into(), outcomes), ("tests left out of a step".into(), left_out)];
    Manifest {
        format_version: FORMAT_VERSION,
        name: files::real_name(&options.out),
        project: Some(format!("{family}-{unit}")),
        family,
        origin,
        command: Some(options.replay_command()),
        tools,
        tallies: tallies.into_iter().filter(|(_, counts)| !counts.is_empty()).collect(),
        dataset: Some(DATASET.into()),
        cautions: vec![format!(
            "the `{DATASET}` failures are those of old tests on newer code, so most of these changes were intended{size}"
        )],
        ..Manifest::default()
    }
}
