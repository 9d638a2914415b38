//! Mutant analysis: infection, equivalence, coverage goals, and second-order mutants.

mod decisions;
mod pairs;
mod probing;
mod runner;
#[cfg(test)]
mod tests;
pub mod user_mutants;

use anyhow::Result;
use itertools::Itertools;

use super::project::Project;
use super::suite::Suite;
use super::tsv;
use crate::subject::{Mutant, Subject};
use crate::support::files;
use runner::{MutantRunner, MutatedInstructions, instructions_of};

pub fn analyse(project: &Project, suite: &Suite, test_classes: &[String], subject: &mut Subject) -> Result<()> {
    let runner = MutantRunner::new(project, suite, test_classes, subject)?;
    let compiled = user_mutants::add(&runner, subject)?;
    let Some((program, mutants)) = subject.program.as_ref().zip(subject.mutants.as_ref()) else { return Ok(()) };
    let row = |(number, mutant): (usize, &Mutant)| {
        let MutatedInstructions { method, indexes } = instructions_of(mutant)?;
        let method = program.methods.get(method)?;
        Some(tsv::line(&[&number.to_string(), &method.class, &method.signature, &mutant.operator, &indexes.join(" ")]))
    };
    let listed: String = mutants.iter().enumerate().filter_map(row).collect();
    project.workspace.reset_unless_made_from("scrutiny", &format!("{listed}{compiled}{:?}", runner.roots))?;
    files::write(&runner.folder.join("mutants.tsv"), listed)?;
    files::write(&runner.folder.join("compiled.tsv"), compiled)?;
    let classpath = project.test_classpath();
    files::write(&runner.folder.join("classpath.txt"), classpath.iter().map(|entry| entry.display()).join("\n"))?;

    let (mut analyses, goals) = project.workspace.stage("scrutiny/probed", || probing::run(&runner, subject))?;
    // With `--amend` the user's mutants are not compiled again, so what is known of them stays.
    for (at, earlier) in subject.mutant_analyses.iter().enumerate() {
        if user_mutants::is_user_mutant(&mutants[at]) {
            analyses[at] = earlier.clone();
        }
    }
    (subject.mutant_analyses, subject.goals) = (analyses, goals);
    subject.pairs = pairs::run(&runner, subject)?;
    Ok(())
}
