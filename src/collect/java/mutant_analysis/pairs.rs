//! Builds pairs of PIT's mutants, and runs them.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::runner::{MutantRunner, instructions_of};
use crate::collect::java::worker::Worker;
use crate::collect::java::{rerun, tsv};
use crate::collect::{logged, pair_sampling};
use crate::subject::sets;
use crate::subject::{SecondOrderMutant, Subject, TestIndex};
use crate::support::files;
use crate::support::progress::Progress;

pub fn run(runner: &MutantRunner, subject: &mut Subject) -> Result<Vec<SecondOrderMutant>> {
    let (project, mutants) = (runner.project, subject.mutants.clone().unwrap_or_default());
    let instructions = mutants.iter().map(instructions_of).collect_vec();
    let mut pairs =
        pair_sampling::choose(subject, project.options, |a, b| match (&instructions[a], &instructions[b]) {
            (Some(a), Some(b)) => a.method != b.method || a.indexes.iter().all(|index| !b.indexes.contains(index)),
            _ => false,
        });
    let Some(progress) = Progress::unless_empty(&project.label("pairs"), pairs.len()) else { return Ok(pairs) };
    let rows = pairs.iter().map(|pair| tsv::line(&pair.parts.map(|part| part.to_string())));
    let parts = pairs.iter().flat_map(|pair| pair.parts).unique().map(|part| tsv::line(&[part.to_string()]));
    files::write(&runner.folder.join("pairs.tsv"), rows.chain(parts).collect::<String>())?;
    let mut command = project.helper(&[], "firstfail.mutant.PairsMain")?;
    command.arg(&runner.folder).arg(&project.build.pom.classes);
    logged::run(command, &runner.folder.join("pairs.log"))?;

    let (mut worker, mut unknown) = (rerun::worker(project, runner.suite, runner.test_classes)?, 0);
    for pair in &mut pairs {
        let name = pair.parts.iter().join("-");
        let [first, second] = pair.parts.map(|part| mutants[part as usize].killers.as_deref().unwrap_or_default());
        let kills = |killers: &[u32], test: &u32| killers.binary_search(test).is_ok();
        // A test that kills just one part is the likeliest to show that the pair is no harder to kill.
        let mut classes = runner.by_class(&pair_sampling::reaching_tests(&mutants, pair)).into_iter().collect_vec();
        classes.sort_by_key(|(_, tests)| Reverse(tests.iter().any(|test| kills(first, test) != kills(second, test))));
        let refutes = |killers: &[u32]| !sets::is_subset(killers, first) || !sets::is_subset(killers, second);
        let overlay = runner.folder.join("built").join(&name);
        let run = || runner.killers(&mut worker, Some(&overlay), &classes, refutes);
        pair.killers = project.workspace.stage(&format!("scrutiny/pairs/{name}"), run)?;
        if let Some(killers) = pair.killers.as_ref().filter(|killers| !killers.is_empty() && !refutes(killers)) {
            for (part, expected) in
                pair.parts.into_iter().zip([first, second]).filter(|(_, expected)| expected != killers)
            {
                let passing = killers_that_pass_here(runner, &mut worker, part, expected)?;
                if passing.iter().any(|test| !kills(killers, test)) {
                    (pair.killers, unknown) = (None, unknown + 1);
                    break;
                }
            }
        }
        progress.step();
    }
    if unknown > 0 {
        eprintln!("warning: {unknown} pairs count as unknown, since a test that kills a part under PIT does not here");
    }
    Ok(pairs)
}

/// The killers of one mutant under PIT that pass it here, as a test with a class loader of its own may. Such a test
/// would make any pair look harder to kill than its parts.
fn killers_that_pass_here(
    runner: &MutantRunner,
    worker: &mut Worker,
    mutant: u32,
    killers: &[TestIndex],
) -> Result<Vec<TestIndex>> {
    let overlay = runner.folder.join("built").join(mutant.to_string());
    let run = || runner.killers(worker, Some(&overlay), &runner.by_class(killers).into_iter().collect_vec(), |_| false);
    let failed = runner.project.workspace.stage(&format!("scrutiny/pairs/{mutant}"), run)?.unwrap_or_default();
    Ok(killers.iter().copied().filter(|test| !failed.contains(test)).collect())
}
