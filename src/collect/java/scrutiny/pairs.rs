//! Builds pairs of PIT's mutants, and runs them.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::{Bench, place_of};
use crate::collect::java::tsv;
use crate::collect::{logged, pairing};
use crate::files;
use crate::progress::Progress;
use crate::subject::sets;
use crate::subject::{Pair, Subject};

pub fn run(bench: &Bench, subject: &mut Subject) -> Result<Vec<Pair>> {
    let (project, mutants) = (bench.project, subject.mutants.clone().unwrap_or_default());
    let places = mutants.iter().map(place_of).collect_vec();
    let mut pairs = pairing::choose(subject, project.options, |a, b| match (&places[a], &places[b]) {
        (Some(a), Some(b)) => a.0 != b.0 || a.1.iter().all(|index| !b.1.contains(index)),
        _ => false,
    });
    let Some(progress) = Progress::unless_idle(&project.label("pairs"), pairs.len()) else { return Ok(pairs) };
    let rows = pairs.iter().map(|pair| tsv::line(&pair.parts.map(|part| part.to_string())));
    files::write(&bench.folder.join("pairs.tsv"), rows.collect::<String>())?;
    let mut command = project.helper(&[], "firstfail.mutant.PairsMain")?;
    command.arg(&bench.folder).arg(&project.build.pom.classes);
    logged::run(command, &bench.folder.join("pairs.log"))?;

    let mut worker = bench.worker()?;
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
        progress.step();
    }
    Ok(pairs)
}
