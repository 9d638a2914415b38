//! Joins the stages' results into a subject.

use std::collections::HashSet;

use itertools::Itertools;

use super::changes::Change;
use super::graph::{Graph, Site};
use super::labeller::{Label, Labeller, Trial};
use super::pytest::Pytest;
use super::seeding::{Mutants, Seeded};
use super::source::Source;
use super::suite::{Suite, TracedTest};
use crate::collect::{tallies, transfers};
use crate::formats::tokens;
use crate::subject::{Edit, FORMAT_VERSION, LeftOut, Manifest, Mutant, Subject, Test};
use crate::support::files;
use crate::support::workers;

const DATASET: &str = "seeded";

pub fn subject(
    labeller: &Labeller,
    source: &Source,
    mutants: &Mutants,
    changes: &[Change],
    seeded: &Seeded,
) -> Subject {
    let Labeller { graph, traced, .. } = labeller;
    let test = |(id, own): (String, &TracedTest)| {
        let text = format!("{} {}", id.split('[').next().unwrap_or_default(), own.text);
        Test { id, tokens: tokens::words(&text), names: tokens::names(&text), calls: own.calls.clone() }
    };
    let mut program = graph.program.clone();
    let traces = transfers::finish(&mut program, &traced.tests.iter().map(|test| &test.trace).collect_vec());
    let mut subject = Subject {
        manifest: manifest(labeller.pytest, source),
        tests: test_ids(&traced.suite).zip(&traced.tests).map(test).collect(),
        seconds: Some(traced.suite.seconds()),
        program: Some(program),
        traces: Some(traces),
        edits: edits(graph, changes, seeded),
        left_out: traced.suite.left_out.iter().cloned().map(|(id, reason)| LeftOut { id, reason }).collect(),
        ..Subject::default()
    };
    let manifest = &mut subject.manifest;
    if !mutants.trials.is_empty() {
        let all = mutants.trials.iter().map(|trial| mutant(labeller, trial)).collect_vec();
        manifest.tallies.insert("mutants".into(), tallies::of_mutants(&all, mutants.population));
        let seconds: f64 = mutants.trials.iter().map(|trial| trial.seconds).sum();
        manifest.mutation_seconds =
            (!labeller.pytest.options.no_kills).then(|| (seconds / workers::cores() as f64).round());
        subject.mutants = Some(all);
    }
    if !changes.is_empty() {
        manifest.tallies.insert(DATASET.into(), tallies::of(seeded.trials.iter().map(|(_, trial)| fate(trial))));
        manifest.cautions.push(format!(
            "the `{DATASET}` faults are artificial, on lines of real changes, and the tests and their coverage are of a version that \
             has all those changes, which favours the methods that use coverage"
        ));
    }
    subject
}

/// An order file has one id a line.
pub fn test_ids(suite: &Suite) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    suite.tests.iter().map(move |(id, _)| {
        let id = crate::support::names::unused(id.replace(char::is_control, " ").trim_end(), |id| taken.contains(id));
        taken.insert(id.clone());
        id
    })
}

fn fate(trial: &Trial) -> &'static str {
    match &trial.label {
        Label::Ran(failing) if failing.is_empty() => "undetected",
        Label::Ran(_) => "fault",
        Label::Hangs => "hangs",
        Label::BreaksCollection => "breaks collection",
        Label::NotRun => "not run",
    }
}

fn manifest(&Pytest { build, options, .. }: &Pytest, source: &Source) -> Manifest {
    let package = build.metadata.as_ref().map_or(build.layout.packages[0].trim_end_matches(".py"), |own| &own.name);
    let family = package.to_lowercase().replace(['_', '.'], "-");
    let origin = match source {
        Source::Release { name, version } => format!("pypi:{name}=={version}"),
        Source::Folder { .. } => format!("a local build of {package}"),
    };
    let mut tools = build.tools.clone();
    tools.insert("firstfail".into(), env!("CARGO_PKG_VERSION").into());
    Manifest {
        format_version: FORMAT_VERSION,
        name: files::real_name(&options.out),
        family: options.family.clone().unwrap_or(family),
        origin,
        licence: build.metadata.as_ref().and_then(|own| own.licence.clone()),
        command: Some(options.python_command()),
        tools,
        past_defects: options.past_defects,
        ..Manifest::default()
    }
}

fn mutant(labeller: &Labeller, trial: &Trial) -> Mutant {
    let site = &labeller.graph.sites[trial.site];
    let (covering, line) =
        (labeller.reaching(site), labeller.graph.sources[&site.file].lines().nth(site.line as usize - 1));
    let (status, killers) = match &trial.label {
        Label::Ran(_) | Label::NotRun if covering.is_empty() => ("NO_COVERAGE", Some(Vec::new())),
        Label::Ran(failing) => (if failing.is_empty() { "SURVIVED" } else { "KILLED" }, Some(failing.clone())),
        Label::Hangs => ("TIMED_OUT", None),
        Label::BreaksCollection => ("RUN_ERROR", None),
        Label::NotRun => ("NOT_STARTED", None),
    };
    Mutant {
        id: format!("m{}-{}", trial.site, site.operator),
        operator: site.operator.clone(),
        status: status.into(),
        nodes: vec![site.node],
        tokens: tokens::words(line.unwrap_or_default()),
        covering: covering.to_vec(),
        killers,
    }
}

/// The faults, and then each change as it really was, for larger diffs to be made of.
fn edits(graph: &Graph, changes: &[Change], seeded: &Seeded) -> Vec<Edit> {
    let edit = |at: usize, fault: Option<&Site>| {
        let text = changes[at].text(graph, fault);
        Edit {
            id: format!("c{at}"),
            dataset: DATASET.into(),
            origin: changes[at].origin.clone(),
            nodes: changes[at].nodes(graph),
            tokens: tokens::words(&text),
            names: tokens::names(&text),
            change: Some(at as u32),
            ..Edit::default()
        }
    };
    let fault = |(at, trial): &(usize, Trial)| {
        let site = &graph.sites[trial.site];
        let id = format!("c{at}-{}-{}", trial.site, site.operator);
        Some(Edit { id, failing: trial.failing()?.clone(), whole_diff: true, ..edit(*at, Some(site)) })
    };
    let faults = seeded.trials.iter().sorted_by_key(|own| (own.0, own.1.site)).filter_map(fault);
    faults.chain(seeded.changes.iter().map(|&at| edit(at, None))).collect()
}
