//! The pretrained `firstfail` model on real subjects.

use itertools::Itertools;

use crate::episode::{Ablation, ClassHashes, EpisodeOptions, Project, Setting};
use crate::evaluate::mean;
use crate::evaluate::metrics::{Ranks, apfd};
use crate::prioritize::fixtures::method;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Order, Ties};
use crate::subject::{Subject, bundled};

fn cli() -> Subject {
    bundled::load("commons-cli").unwrap()
}

fn order(name: &str, project: &Project, ties: &Ties) -> Order {
    let method = method(name, Setting::Blind);
    let (evidence, model) = (project.evidence.ablated(method.ablation), ModelFile::pretrained().model(false));
    method.prepare(&evidence, Some(&*model), ties, false)(None)
}

fn mean_apfd(order: &Order, project: &Project) -> f64 {
    let (ranks, faults) = (Ranks::of(order), &project.pool("seeded").unwrap().faults);
    mean(faults.iter().filter_map(|fault| apfd(order.len(), ranks.first(&fault.outcome.failing).as_slice()))).unwrap()
}

/// The model was trained on all of the bundled Java projects. These two are the Python ones outside the lockbox.
#[test]
fn with_less_evidence_it_still_beats_chance() {
    let projects =
        ["flask", "sqlparse"].map(|name| Project::new(bundled::load(name).unwrap(), EpisodeOptions::default()));
    for project in &projects {
        assert!(!ModelFile::pretrained().has_seen(&project.manifest.family, &ClassHashes::of(project)));
    }
    let score = |name: &str, seed| {
        let of_project =
            |project: &Project| mean_apfd(&order(name, project, &Ties::random(project.evidence.tests, seed)), project);
        mean(projects.iter().map(of_project)).unwrap()
    };
    let chance = mean((0..20).map(|seed| score("random", seed))).unwrap();
    for ablation in ["", "/no-mutation", "/no-mutation/stale", "/no-traces"] {
        let ours = score(&format!("firstfail/pretrained{ablation}"), 1);
        assert!(ours > chance + 0.03, "{ablation}: {ours} against {chance}");
    }
    // A known limit: it needs traces or mutants. With neither, it does worse than chance on these projects.
    let ours = score("firstfail/pretrained/no-traces/no-mutation", 1);
    assert!(ours < chance, "the limit in docs/firstfail.md no longer holds: {ours} against {chance}");
}

#[test]
fn neither_a_tests_place_in_the_suite_nor_a_ticket_in_its_name_moves_it() {
    let (usual, mut reversed) = (cli(), cli());
    let last = usual.tests.len() as u32 - 1;
    let reverse = |tests: &mut Vec<u32>| *tests = tests.iter().rev().map(|test| last - test).collect();
    reversed.tests.reverse();
    reversed.seconds.as_mut().unwrap().reverse();
    reversed.traces.as_mut().unwrap().reverse();
    for mutant in reversed.mutants.iter_mut().flatten() {
        reverse(&mut mutant.covering);
        mutant.killers.iter_mut().for_each(reverse);
    }
    for test in reversed.tests.iter_mut().step_by(3) {
        test.id += "Bug1234";
        test.tokens = test.tokens.split(' ').chain(["bug", "cli"]).sorted().dedup().join(" ");
    }
    let [usual, reversed] = [usual, reversed].map(|subject| Project::new(subject, EpisodeOptions::default()));
    let ties = Ties::suite_order(usual.evidence.tests, 1);
    // Ties go the other way, so only the early places, which have none, are compared.
    let [usual, reversed] = [usual, reversed].map(|project| order("firstfail/pretrained", &project, &ties));
    assert_eq!(usual[..20], reversed[..20].iter().map(|test| last - test).collect_vec());
}

#[test]
fn stale_evidence_knows_nothing_of_about_a_tenth_of_the_tests() {
    let fresh = Project::new(cli(), EpisodeOptions::default()).evidence;
    let stale = fresh.ablated(Ablation { stale: true, ..Ablation::default() });
    let [fresh_traces, stale_traces] = [&fresh, &stale].map(|own| &own.coverage.as_ref().unwrap().traces);
    let is_new = |test: usize| stale_traces[test].nodes.is_empty() && !fresh_traces[test].nodes.is_empty();
    assert!((50..100).contains(&(0..fresh.tests).filter(|&test| is_new(test)).count()));
    let mutants = stale.kills.as_ref().unwrap().by_method.concat();
    let mut named = mutants.iter().flat_map(|mutant| mutant.covering.iter().chain(mutant.killers.iter().flatten()));
    assert!(named.clone().count() > 1000 && named.all(|&test| !is_new(test as usize)));
}

#[test]
fn without_the_graph_no_edge_or_call_is_left() {
    let whole = Project::new(cli(), EpisodeOptions::default()).evidence;
    let left = whole.ablated(Ablation { no_graph: true, ..Ablation::default() });
    assert!(whole.available().edges && left.program.edges.is_empty() && left.named_by.iter().all(Vec::is_empty));
    assert!(left.coverage.unwrap().traces.iter().all(|trace| trace.edges.is_empty()));
}
