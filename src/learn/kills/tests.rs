//! The models, on generated subjects.

use itertools::Itertools;

use super::{KillModel, KillPredictor, LabelledMutants};
use crate::graph::mutant_features::MutantFeatures;
use crate::mutation::prediction::{self, Accuracy, LabelledSubject};
use crate::subject::generated::GeneratedSubject;
use crate::subject::{NodeKind, Subject, bundled};

/// A mutant is killed, by every test that covers it, just when the next statement is a `throw`.
fn with_planted_rule(name: &str) -> Subject {
    let mut subject = GeneratedSubject::named(name).subject();
    let (program, mutants) = (subject.program.as_mut().unwrap(), subject.mutants.as_mut().unwrap());
    mutants.retain(|mutant| mutant.nodes[0] % 3 == 1);
    for (at, mutant) in mutants.iter_mut().enumerate() {
        let throws = (at + name.len()).is_multiple_of(2);
        program.nodes[mutant.nodes[0] as usize + 1].kind = if throws { NodeKind::Throw } else { NodeKind::Return };
        mutant.killers = Some(if throws { mutant.covering.clone() } else { Vec::new() });
    }
    subject
}

fn labelled(subject: Subject) -> LabelledMutants {
    LabelledSubject::of(subject).labelled
}

#[test]
fn the_network_learns_what_lies_in_the_graph_and_plain_features_do_not() {
    let (training, unseen) =
        (["a", "bb", "ccc"].map(with_planted_rule).map(labelled), labelled(with_planted_rule("dddd")));
    let [gnn, trees, plain] = [KillModel::Gnn, KillModel::Trees, KillModel::PlainTrees].map(|kind| {
        let forecasts = KillPredictor::train(kind, &training.each_ref(), 0).forecast(&unseen.features);
        Accuracy::of(&unseen.mutants, &forecasts).unwrap()
    });
    assert!(gnn.auc > Some(0.99) && trees.auc > Some(0.99) && plain.auc < Some(0.7), "{gnn:?} {trees:?} {plain:?}");
    assert!((gnn.predicted_score - 0.5).abs() < 0.05 && gnn.score == 0.5, "{gnn:?}");
}

#[test]
fn no_feature_depends_on_a_kill() {
    let features = |subject: Subject| {
        let MutantFeatures { statements, by_mutant } = labelled(subject).features;
        let pairs = by_mutant.iter().flat_map(|mutant| &mutant.pairs).map(|pair| (pair.row, pair.neighbours.clone()));
        (pairs.collect_vec(), by_mutant.iter().map(|mutant| mutant.row).collect_vec(), statements)
    };
    let whole = bundled::load("commons-cli").unwrap();
    let mut unrun = Subject { edits: Vec::new(), pairs: Vec::new(), ..whole.clone() };
    unrun
        .mutants
        .iter_mut()
        .flatten()
        .for_each(|mutant| (mutant.killers, mutant.status) = (None, "NOT_STARTED".into()));
    assert!(features(whole) == features(unrun));
}

#[test]
fn a_model_is_trained_on_no_version_of_its_project_and_on_nothing_from_the_lockbox() {
    let mut renamed = bundled::load("commons-cli-1.6.0").unwrap();
    renamed.manifest.family = "another".into();
    let example = LabelledSubject::of(renamed);
    let names = |family| {
        prediction::training_subjects(family, &example.classes).unwrap().iter().map(|(name, _)| name).join(" ")
    };
    assert_eq!(names("another"), "commons-jxpath commons-lang3 commons-text commons-validator flask sqlparse");
    assert!(!names("flask").contains("flask"));
}
