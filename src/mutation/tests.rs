//! Small matrices worked out by hand, and larger ones against the definitions.

use itertools::Itertools;
use rand::RngExt;

use super::adequacy::{Adequacy, MutantOutcome, PropagationCounts};
use super::matrix_reduction::MatrixReduction;
use super::redundancy::{self, SubsumptionCounts};
use super::subsumption::SubsumptionGraph;
use super::{coupling, second_order};
use crate::episode::{Ablation, EpisodeOptions, Project};
use crate::subject::generated::GeneratedSubject;
use crate::subject::sets;
use crate::subject::{CoverageCount, Edit, Mutant, MutantAnalysis, SecondOrderMutant, Subject};
use crate::support::seed;

/// Each mutant as its operator and killers, such as `a:1 2`; `a:?` for unknown ones. Each lies in its own method.
fn subject(mutants: &[&str]) -> Subject {
    let mutant = |(at, text): (u32, &&str)| {
        let (operator, killers) = text.split_once(':').unwrap();
        Mutant {
            id: format!("m{}", at + 1),
            operator: operator.into(),
            nodes: vec![3 * at + 1],
            covering: (0..5).collect(),
            killers: killers.split_whitespace().map(|test| test.parse().ok()).collect(),
            ..Mutant::default()
        }
    };
    Subject {
        mutants: Some((0..).zip(mutants).map(mutant).collect()),
        edits: Vec::new(),
        ..GeneratedSubject::named("a").subject()
    }
}

fn pair(parts: [u32; 2], killers: &[u32]) -> SecondOrderMutant {
    SecondOrderMutant { parts, is_guided: false, killers: Some(killers.into()) }
}

const TEXTBOOK_EXAMPLE: [&str; 5] = ["a:1 2", "a:1 4", "b:2", "a:1 2 3 4", "c:1 4"];

#[test]
fn the_five_mutants_of_the_example_have_two_minimal_nodes() {
    let subject = subject(&[&TEXTBOOK_EXAMPLE[..], &["a:", "d:?"]].concat());
    let graph = SubsumptionGraph::of(&subject);
    assert_eq!(graph.minimal().map(|node| node.mutants.clone()).collect_vec(), [vec![2], vec![1, 4]]);
    assert_eq!((graph.minimal_set(), &graph.unkilled[..], &graph.unknown[..]), (vec![1, 2], &[5][..], &[6][..]));
    let named = |node: usize| graph.nodes[node].mutants[0] + 1;
    let edges =
        graph.parents().into_iter().enumerate().flat_map(|(to, all)| all.into_iter().map(move |from| (from, to)));
    assert_eq!(edges.map(|(from, to)| (named(from), named(to))).sorted().collect_vec(), [(1, 4), (2, 4), (3, 1)]);
    let counts = SubsumptionCounts::of(&subject, &graph);
    assert_eq!((counts.killed, counts.minimal_mutants, counts.subsuming_score(2)), (5, 3, Some(2.0 / 3.0)));
    assert_eq!(redundancy::sole_killers(&graph), [(2, &[2][..])]);
    // Either of `a` and `c` could go, but not both.
    let operators = redundancy::operators(&subject, &graph).into_iter().map(|own| (own.operator, own.redundant));
    assert_eq!(operators.collect_vec(), [("a", true), ("b", false), ("c", false), ("d", false)]);
}

#[test]
fn first_killers_alone_prove_no_subsumption() {
    let mut subject = subject(&["a:1", "a:2", "a:"]);
    subject.manifest.first_killer_only = true;
    let counts = SubsumptionCounts::of(&subject, &SubsumptionGraph::of(&subject));
    assert_eq!((counts.unknown, counts.unkilled, counts.nodes, counts.subsuming_score(0)), (2, 1, 0, None));
}

#[test]
fn random_graphs_agree_with_the_definitions() {
    let rng = &mut seed::stream(0, &["graphs"]);
    for density in [0.1, 0.3, 0.7] {
        let mutant =
            |_| Mutant { killers: Some((0..12).filter(|_| rng.random_bool(density)).collect()), ..Mutant::default() };
        let mutants = (0..200).map(mutant).collect_vec();
        let graph = SubsumptionGraph::new(12, &mutants, false);
        let (all, parents) = (0..graph.nodes.len(), graph.parents());
        let above = |a: usize, b: usize| {
            a != b && graph.nodes[a].killers.iter().all(|test| graph.nodes[b].killers.contains(test))
        };
        for node in all.clone() {
            let nearest =
                all.clone().filter(|&a| above(a, node) && !all.clone().any(|b| above(a, b) && above(b, node)));
            assert_eq!(parents[node].iter().copied().sorted().collect_vec(), nearest.collect_vec());
            assert_eq!(graph.nodes[node].is_minimal, parents[node].is_empty());
        }
    }
}

#[test]
fn second_order_mutants_are_classed_and_matched() {
    let mut subject = subject(&["a:1 2", "a:1 2", "a:1 3", "a:1 2 4", "a:1 2 4", "a:1 3 4"]);
    let found =
        [[1, 2], [0, 1], [2, 3], [3, 4], [4, 5]].map(|parts| pair(parts, if parts == [0, 1] { &[2] } else { &[1] }));
    let refuted = [pair([0, 2], &[1, 2]), pair([0, 3], &[]), SecondOrderMutant { killers: None, ..pair([0, 4], &[]) }];
    subject.pairs = [&found[..], &refuted].concat();
    let own = second_order::SecondOrderFindings::of(&subject, &SubsumptionGraph::of(&subject)).unwrap();
    assert_eq!((own.found, &own.classes[..]), (5, &[1, 1, 1, 1, 1][..]));
    // Test 1 alone kills both minimal nodes.
    assert_eq!((own.saved, own.saved_greedily, own.beyond_minimal, own.across_minimal), (3, 2, 4, 1));
}

#[test]
fn each_survivor_has_the_stage_at_which_it_stopped() {
    let mut subject = subject(&["a:1", "a:", "a:", "a:", "a:", "a:", "a:?", "a:?"]);
    let mutants = subject.mutants.as_mut().unwrap();
    (mutants[3].covering, mutants[6].status, mutants[7].status) =
        (Vec::new(), "TIMED_OUT".into(), "RuntimeError".into());
    let infecting = [Some(vec![1]), Some(vec![2]), Some(vec![]), Some(vec![]), None, Some(vec![]), Some(vec![]), None];
    subject.mutant_analyses =
        infecting.map(|infecting| MutantAnalysis { infecting, ..MutantAnalysis::default() }).into();
    subject.mutant_analyses[5].is_equivalent = true;
    let adequacy = Adequacy::of(&subject);
    use MutantOutcome::*;
    assert_eq!(
        adequacy.outcomes,
        [Killed, Unpropagated, Uninfected, Unreached, Survived, Equivalent, Killed, Unjudged]
    );
    let whole = adequacy.whole();
    assert_eq!((whole.mutants, whole.equivalent, whole.unjudged), (CoverageCount { met: 2, all: 6 }, 1, 1));
    assert_eq!(whole.funnel, PropagationCounts { observed: 5, reached: 4, infected: 3, propagated: 2, unexplained: 1 });
}

#[test]
fn a_fault_is_coupled_to_a_mutant_that_only_its_failing_tests_kill() {
    let mut subject = subject(&["a:1 2", "a:3 4", "a:"]);
    let fault = |node, failing: &[u32]| Edit {
        dataset: "d".into(),
        nodes: vec![node],
        failing: failing.into(),
        ..Edit::default()
    };
    subject.edits = vec![fault(2, &[1, 2]), fault(2, &[0, 3, 4]), fault(2, &[2, 3]), fault(2, &[])];
    let own = &coupling::of(&subject, &SubsumptionGraph::of(&subject))[0];
    assert_eq!((own.faults, own.coupled, own.coupled_nearby), (3, 2, 1));
    subject.edits = vec![fault(2, &[1, 2]), fault(2, &[3, 4])];
    let same = &coupling::of(&subject, &SubsumptionGraph::of(&subject))[0];
    assert_eq!((same.correlation, Some(same.fault_apfd)), (Some(1.0), same.mutant_apfd));
    subject.mutants.as_mut().unwrap().drain(..2);
    let unkilled = &coupling::of(&subject, &SubsumptionGraph::of(&subject))[0];
    assert_eq!((unkilled.faults, unkilled.coupled, unkilled.mutant_apfd), (2, 0, None));
}

#[test]
fn a_cheaper_matrix_keeps_and_costs_what_it_should() {
    let mut subject = subject(&TEXTBOOK_EXAMPLE);
    (subject.pairs, subject.seconds) = (vec![pair([0, 1], &[1]), pair([2, 3], &[1, 2])], None);
    let project = Project::new(subject, EpisodeOptions { held_out: 0.0, ..EpisodeOptions::default() });
    let killers = |matrix: MatrixReduction| {
        let evidence = matrix.evidence(&project, Ablation::default(), 1).unwrap();
        evidence.mutants().map(|own| own.killers.iter().flatten().join("")).join(" ")
    };
    assert_eq!([MatrixReduction::Minimal, MatrixReduction::SecondOrder].map(killers), ["14 2", "1 2 1234 14"]);
    let costs = [
        MatrixReduction::Full,
        MatrixReduction::Minimal,
        MatrixReduction::Sample,
        MatrixReduction::SecondOrder,
        MatrixReduction::Predicted,
    ]
    .map(|own| own.cost(&project, 1));
    assert_eq!(
        costs.map(|own| (own.mutants, own.seconds as u32)),
        [(5, 25), (2, 10), (2, 10), (4, 20), (1, project.evidence.tests as u32)]
    );
}

#[test]
fn a_pair_with_a_held_out_part_is_no_evidence() {
    let mut subject = GeneratedSubject::named("a").subject();
    subject.pairs = (0..119).map(|at| pair([at, at + 1], &[at])).collect();
    let ids = subject.mutants.iter().flatten().map(|own| own.id.clone()).collect_vec();
    let project = Project::new(subject, EpisodeOptions::default());
    let known = project.known_mutants();
    let are_known = |at: &usize| ids[*at..at + 2].iter().all(|id| known.iter().any(|own| own.id == *id));
    let kept = project.pairs.iter().map(|pair| pair.parts.map(|part| known[part as usize].id.clone())).collect_vec();
    assert_eq!(kept, (0..119).filter(are_known).map(|at| [ids[at].clone(), ids[at + 1].clone()]).collect_vec());
    assert!((20..100).contains(&kept.len()));
}

#[test]
fn sets_are_compared_by_their_members() {
    assert_eq!(sets::shared(&[1, 3, 5, 7], &[0, 3, 4, 7, 9]), 2);
    assert_eq!([&[][..], &[3, 7], &[3, 8]].map(|part| sets::is_subset(part, &[1, 3, 7])), [true, true, false]);
}
