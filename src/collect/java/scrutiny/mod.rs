//! A closer look at a subject's mutants: infection, equivalence, coverage goals, and second-order mutants.

mod decisions;
pub mod own_mutants;
mod pairs;
mod probing;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::assemble::test_ids;
use super::project::Project;
use super::suite::Suite;
use super::worker::Worker;
use super::{rerun, tsv};
use crate::subject::{Mutant, Subject, TestIndex};
use crate::support::files;

/// The built project, with its tests known by their places in the subject.
pub struct Bench<'a> {
    project: &'a Project<'a>,
    suite: &'a Suite,
    test_classes: &'a [String],
    /// By unique id.
    positions: HashMap<&'a str, TestIndex>,
    /// The class through which each test is run.
    roots: Vec<&'a String>,
    folder: PathBuf,
}

pub fn examine(project: &Project, suite: &Suite, test_classes: &[String], subject: &mut Subject) -> Result<()> {
    let bench = Bench::new(project, suite, test_classes, subject)?;
    let own = own_mutants::add(&bench, subject)?;
    let Some((program, mutants)) = subject.program.as_ref().zip(subject.mutants.as_ref()) else { return Ok(()) };
    let row = |(number, mutant): (usize, &Mutant)| {
        let (method, indexes) = place_of(mutant)?;
        let method = program.methods.get(method)?;
        Some(tsv::line(&[&number.to_string(), &method.class, &method.signature, &mutant.operator, &indexes.join(" ")]))
    };
    let listed: String = mutants.iter().enumerate().filter_map(row).collect();
    project.workspace.reset_unless_made_from("scrutiny", &format!("{listed}{own}{:?}", bench.roots))?;
    files::write(&bench.folder.join("mutants.tsv"), listed)?;
    files::write(&bench.folder.join("compiled.tsv"), own)?;
    let classpath = project.test_classpath();
    files::write(&bench.folder.join("classpath.txt"), classpath.iter().map(|entry| entry.display()).join("\n"))?;

    let (mut scrutiny, goals) = project.workspace.stage("scrutiny/probed", || probing::run(&bench, subject))?;
    // An amended subject's own mutants are not compiled again, so what is known of them stays.
    for (at, earlier) in subject.scrutiny.iter().enumerate().filter(|own| own_mutants::is_own(&mutants[own.0])) {
        scrutiny[at] = earlier.clone();
    }
    (subject.scrutiny, subject.goals) = (scrutiny, goals);
    subject.pairs = pairs::run(&bench, subject)?;
    Ok(())
}

/// The method and the instructions of one of PIT's mutants, from its id.
fn place_of(mutant: &Mutant) -> Option<(usize, Vec<&str>)> {
    let mut parts = mutant.id.strip_prefix('m')?.split('-');
    Some((parts.next()?.parse().ok()?, parts.skip(1).collect()))
}

impl<'a> Bench<'a> {
    fn new(project: &'a Project, suite: &'a Suite, test_classes: &'a [String], subject: &Subject) -> Result<Self> {
        let found: HashMap<_, _> = test_ids(suite).map(|(id, unique_id, case)| (id, (unique_id, case))).collect();
        let (mut positions, mut roots) = (HashMap::new(), Vec::new());
        for (position, test) in (0..).zip(&subject.tests) {
            let Some((unique_id, case)) = found.get(&test.id) else {
                bail!(
                    "the project has no test `{}`; give the --exclude of the subject's manifest and a longer --test-timeout, or collect afresh",
                    test.id
                )
            };
            positions.insert(unique_id.as_str(), position);
            roots.push(&case.root);
        }
        Ok(Self { project, suite, test_classes, positions, roots, folder: project.workspace.path("scrutiny") })
    }

    fn by_class(&self, tests: &[TestIndex]) -> BTreeMap<&'a String, Vec<TestIndex>> {
        tests.iter().copied().into_group_map_by(|&test| self.roots[test as usize]).into_iter().collect()
    }

    /// Those of the classes' given tests that fail, until `is_enough`. `None` when a test hangs or ends the JVM.
    fn killers(
        &self,
        worker: &mut Worker,
        overlay: Option<&Path>,
        classes: &[(&String, Vec<TestIndex>)],
        is_enough: impl Fn(&[TestIndex]) -> bool,
    ) -> Result<Option<Vec<TestIndex>>> {
        worker.load(overlay)?;
        let mut killers = Vec::new();
        for (root, tests) in classes {
            let Some(failed) = rerun::run_class(worker, self.project, self.suite, root)? else { return Ok(None) };
            killers.extend(
                failed.keys().filter_map(|id| self.positions.get(id.as_str())).filter(|own| tests.contains(own)),
            );
            killers.sort_unstable();
            if is_enough(&killers) {
                break;
            }
        }
        Ok(Some(killers))
    }
}
