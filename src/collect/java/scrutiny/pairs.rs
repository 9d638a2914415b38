//! Builds pairs of PIT's mutants, and runs them.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::{Bench, place_of};
use crate::collect::java::worker::Worker;
use crate::collect::java::{rerun, tsv};
use crate::collect::{logged, pairing};
use crate::subject::sets;
use crate::subject::{Pair, Subject, TestIndex};
use crate::support::files;
use crate::support::progress::Progress;

pub fn run(bench: &Bench, subject: &mut Subject) -> Result<Vec<Pair>> {
    let (project, mutants) = (bench.project, subject.mutants.clone().unwrap_or_default());
    let places = mutants.iter().map(place_of).collect_vec();
    let mut pairs = pairing::choose(subject, project.options, |a, b| match (&places[a], &places[b]) {
        (Some(a), Some(b)) => a.0 != b.0 || a.1.iter().all(|index| !b.1.contains(index)),
        _ => false,
    });
    let Some(progress) = Progress::unless_idle(&project.label("pairs"), pairs.len()) else { return Ok(pairs) };
    let rows = pairs.iter().map(|pair| tsv::line(&pair.parts.map(|part| part.to_string())));
    let parts = pairs.iter().flat_map(|pair| pair.parts).unique().map(|part| tsv::line(&[part.to_string()]));
    files::write(&bench.folder.join("pairs.tsv"), rows.chain(parts).collect::<String>())?;
    let mut command = project.helper(&[], "firstfail.mutant.PairsMain")?;
    command.arg(&bench.folder).arg(&project.build.pom.classes);
    logged::run(command, &bench.folder.join("pairs.log"))?;

    let (mut worker, mut doubted) = (rerun::worker(project, bench.suite, bench.test_classes)?, 0);
    for pair in &mut pairs {
        let name = pair.parts.iter().join("-");
        let [first, second] = pair.parts.map(|part| mutants[part as usize].killers.as_deref().unwrap_or_default());
        let kills = |killers: &[u32], test: &u32| killers.binary_search(test).is_ok();
        // A test that kills just one part is the likeliest to show that the pair is no harder to kill.
        let mut classes = bench.by_class(&pairing::reaching(&mutants, pair)).into_iter().collect_vec();
        classes.sort_by_key(|own| Reverse(own.1.iter().any(|test| kills(first, test) != kills(second, test))));
        let refutes = |killers: &[u32]| !sets::is_subset(killers, first) || !sets::is_subset(killers, second);
        let overlay = bench.folder.join("built").join(&name);
        let run = || bench.killers(&mut worker, Some(&overlay), &classes, refutes);
        pair.killers = project.workspace.stage(&format!("scrutiny/pairs/{name}"), run)?;
        if let Some(killers) = pair.killers.as_ref().filter(|own| !own.is_empty() && !refutes(own)) {
            for (part, expected) in pair.parts.into_iter().zip([first, second]).filter(|own| own.1 != killers) {
                let spared = spared_here(bench, &mut worker, part, expected)?;
                if spared.iter().any(|test| !kills(killers, test)) {
                    (pair.killers, doubted) = (None, doubted + 1);
                    break;
                }
            }
        }
        progress.step();
    }
    if doubted > 0 {
        eprintln!("warning: {doubted} pairs count as unknown, since a test that kills a part under PIT does not here");
    }
    Ok(pairs)
}

/// The killers of one mutant under PIT that pass it here, as a test with a class loader of its own may. Such a test
/// would make any pair look harder to kill than its parts.
fn spared_here(bench: &Bench, worker: &mut Worker, mutant: u32, killers: &[TestIndex]) -> Result<Vec<TestIndex>> {
    let overlay = bench.folder.join("built").join(mutant.to_string());
    let run = || bench.killers(worker, Some(&overlay), &bench.by_class(killers).into_iter().collect_vec(), |_| false);
    let failed = bench.project.workspace.stage(&format!("scrutiny/pairs/{mutant}"), run)?.unwrap_or_default();
    Ok(killers.iter().copied().filter(|test| !failed.contains(test)).collect())
}
