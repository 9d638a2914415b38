//! One subject's mutation report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::cells::{self, headed};
use super::picture::Picture;
use super::{subsumption, survivors};
use crate::files;
use crate::mutation::adequacy::{Adequacy, Measures};
use crate::mutation::coupling;
use crate::mutation::subsumption::Graph;
use crate::report::render::{csv, html, markdown};
use crate::report::table::Table;
use crate::report::{Figure, Report};
use crate::subject::Subject;

pub(super) const REPORT: &str = "mutation.html";
const SURVIVORS: &str = "survivors.html";
const MOST_TESTS: usize = 50;

/// Replaces the folder, and gives the first tables as Markdown, with the page's path.
pub fn write(subject: &Subject, sources: Option<&Path>, folder: &Path) -> Result<(String, PathBuf)> {
    check_destination(folder)?;
    let (adequacy, graph) = (Adequacy::of(subject), Graph::of(subject));
    let (name, whole) = (&subject.manifest.name, adequacy.whole());
    let [classes, operators] = parts(subject, &adequacy);
    let coverage = |heading, all: &[(&str, Measures)]| {
        all.iter().map(|own| headed(heading, own.0, cells::adequacy(&own.1))).collect()
    };
    let funnels = [("all", &whole)].into_iter().chain(operators.iter().map(|own| (own.0, &own.1)));
    let funnels = funnels.filter_map(|own| Some(headed("Operator", own.0, cells::funnel(own.1)?))).collect();
    let couplings = coupling::of(subject, &graph).iter().map(|own| cells::coupling(&[own])).collect();
    let by_operator = "Coverage is that of the methods which have the operator's mutants.";
    let mut tables = vec![
        Table::new("coverage", "Coverage and mutation", cells::ADEQUACY.into(), vec![cells::adequacy(&whole)]),
        Table::new("funnel", "Weak and strong mutation", cells::FUNNEL.into(), funnels),
        Table::new("by-operator", "By operator", by_operator.into(), coverage("Operator", &operators)),
        Table::new("coupling", "Coupling to faults", cells::coupling_note(), couplings),
    ];
    tables.retain(|table| !table.columns.is_empty());
    let shown = tables.iter().take(2).map(markdown::titled_table).join("\n");
    tables.extend(subsumption::tables(subject, &graph, MOST_TESTS));
    let picture = Picture::new(&graph, subject.mutants.as_deref().unwrap_or_default());
    let figure =
        |(svg, caption)| Figure { name: "subsumption".into(), title: "The subsumption graph".into(), caption, svg };
    let report = Report {
        title: format!("Mutation analysis of {name}"),
        warnings: warnings(subject),
        links: vec![(
            SURVIVORS,
            format!("Surviving mutants: {}", adequacy.fates.iter().filter(|own| own.is_survivor()).count()),
        )],
        tables,
        figures: picture.svg().map(figure).into_iter().collect(),
        appendix: (!classes.is_empty())
            .then(|| Table::new("by-class", "By class", String::new(), coverage("Class", &classes)))
            .into_iter()
            .collect(),
        ..Report::default()
    };
    files::replace_folder(folder, |fresh| {
        files::write(&fresh.join(REPORT), html::page(&report))?;
        files::write(&fresh.join(SURVIVORS), html::page(&survivors::page(subject, &adequacy.fates, sources)))?;
        files::write(&fresh.join("subsumption.dot"), picture.dot())?;
        let mut tables = report.tables.iter().chain(&report.appendix);
        tables.try_for_each(|table| files::write(&fresh.join(format!("{}.csv", table.name)), csv::table(table)?))
    })?;
    Ok((shown, folder.join(REPORT)))
}

fn check_destination(folder: &Path) -> Result<()> {
    const TABLES: &str =
        "coverage funnel by-operator coupling subsumption second-order operators sole-killers by-class";
    ensure!(!folder.is_file(), "{} is a file; give --out a folder", folder.display());
    for entry in if folder.exists() { files::entries(folder)? } else { Vec::new() } {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_table = name.strip_suffix(".csv").is_some_and(|stem| TABLES.split(' ').contains(&stem));
        ensure!(
            folder.join(REPORT).is_file() && (is_table || [REPORT, SURVIVORS, "subsumption.dot"].contains(&&*name)),
            "{} holds `{name}`, which is no part of a mutation report; give --out a new or empty folder",
            folder.display()
        );
    }
    Ok(())
}

/// By top-level class, and by operator.
fn parts<'a>(subject: &'a Subject, adequacy: &Adequacy) -> [Vec<(&'a str, Measures)>; 2] {
    /// Its methods and its mutants.
    type Part = (Vec<usize>, Vec<usize>);
    let mut parts: [BTreeMap<&str, Part>; 2] = Default::default();
    if let Some(program) = &subject.program {
        program
            .methods
            .iter()
            .enumerate()
            .for_each(|(at, method)| parts[0].entry(method.home()).or_default().0.push(at));
        for (at, mutant) in subject.mutants.iter().flatten().enumerate() {
            let method = program.method_of(mutant.nodes[0]) as usize;
            parts[0].entry(program.methods[method].home()).or_default().1.push(at);
            let of_operator = parts[1].entry(&mutant.operator).or_default();
            of_operator.0.push(method);
            of_operator.1.push(at);
        }
    }
    parts.map(|groups| {
        let named = groups.into_iter().filter(|own| !own.0.is_empty());
        named
            .map(|(name, (methods, mutants))| (name, adequacy.measure(methods.into_iter().unique(), mutants)))
            .collect()
    })
}

fn warnings(subject: &Subject) -> Vec<String> {
    let (manifest, mutants) = (&subject.manifest, subject.mutants.as_ref().map_or(0, Vec::len));
    let left = manifest.tallies.get("mutants").and_then(|fates| fates.get("not sampled")).filter(|&&left| left > 0);
    let unobserved = "Infection, equivalence, and branch, condition and def-use coverage were not observed. `firstfail collect` \
        observes them, and with --amend adds them to a subject that it made.";
    let warnings = [
        left.map(|left| format!("The mutants are a sample: {mutants} of {}.", mutants + left)),
        subject.scrutiny.is_empty().then(|| unobserved.into()),
        manifest
            .first_killer_only
            .then(|| "Only each mutant's first killer is known, so subsumption and coupling are not.".into()),
        manifest.credit.as_ref().map(|credit| format!("The data is by {credit}")),
    ];
    warnings.into_iter().flatten().collect()
}
