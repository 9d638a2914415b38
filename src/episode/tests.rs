//! The protocol's rules for dividing a subject.

use std::collections::HashSet;

use itertools::Itertools;

use super::folds::SplitBy;
use super::{Ablation, EpisodeOptions, MUTANTS, Project, Setting, TrainingData, locate};
use crate::evaluate::effect_size::a12;
use crate::formats::unified_diff::ChangedFile;
use crate::subject::generated::GeneratedSubject;
use crate::subject::{Mutant, Subject};

#[test]
fn mutants_of_one_line_are_held_out_together_and_unknown_kills_are_never_scored() {
    let mut subject = GeneratedSubject::named("a").subject();
    let on_every_line = subject.mutants.take().unwrap().into_iter().flat_map(|mutant| {
        let twin = |suffix: &str, killers| Mutant { id: format!("{}{suffix}", mutant.id), killers, ..mutant.clone() };
        [twin("killed", Some(vec![1])), twin("again", Some(vec![2])), twin("unknown", None)]
    });
    let project = Project::new(
        Subject { mutants: Some(on_every_line.collect()), ..subject },
        EpisodeOptions { scored_mutants: 10, ..EpisodeOptions::default() },
    );
    let known: HashSet<u32> =
        project.evidence.kills.as_ref().unwrap().by_method.concat().iter().map(|mutant| mutant.nodes[0]).collect();
    let pool = project.pool(MUTANTS).unwrap();
    assert!(pool.faults.iter().all(|fault| !known.contains(&fault.edit.nodes[0]) && !fault.id.ends_with("unknown")));
    assert!(pool.harmless.is_empty());
    assert_eq!(pool.faults.len(), 2 * (120 - known.len()));
    assert!((0.2..0.4).contains(&(1.0 - known.len() as f64 / 120.0)));
    assert_eq!(project.episodes(MUTANTS, Setting::Blind).len(), 10);
}

#[test]
fn a_diff_hides_one_fault_among_harmless_edits_of_other_methods() {
    let project = Project::new(GeneratedSubject::named("a").subject(), EpisodeOptions::default());
    let pool = project.pool("planted").unwrap();
    for size in [1, 5, 20] {
        for episode in project.episodes("planted", Setting::Change(size)) {
            let (episode, fault) = episode
                .map(|episode| (episode.clone(), pool.faults.iter().find(|fault| fault.id == episode.id).unwrap()))
                .unwrap();
            let diff = episode.diff.unwrap();
            assert!(diff.edits().is_sorted() && diff.edits().contains(&fault.edit));
            assert_eq!(diff.edits().iter().filter(|edit| pool.harmless.contains(edit)).count(), size - 1);
            assert_eq!(project.evidence.methods_of(&diff.nodes()).len(), size);
        }
    }
    assert!(project.episodes("planted", Setting::Change(58)).iter().all(Option::is_none));
}

#[test]
fn a_model_is_refused_a_family_that_it_trained_on() {
    let version = |name: &str| {
        let mut subject = GeneratedSubject::named(name).subject();
        subject.manifest.family = "one".into();
        Project::new(subject, EpisodeOptions::default())
    };
    let (old, new) = (version("old"), version("new"));
    let training = TrainingData::new(&[&old], Ablation::default(), false, 1).unwrap();
    assert!(SplitBy::Family.check_unseen(&[&old.manifest], &[&new.manifest]).is_err());
    assert!(SplitBy::Version.check_unseen(&[&old.manifest], &[&new.manifest]).is_ok());
    assert!(SplitBy::Version.check_unseen(&[&old.manifest], &[&old.manifest]).is_err());
    let ids = |examples: &[super::TrainingProject]| {
        examples[0].pools.iter().flat_map(|pool| &pool.faults).map(|fault| fault.id.clone()).collect_vec()
    };
    assert!(ids(&training.validation).iter().all(|id| !ids(&training.examples).contains(id)));
}

#[test]
fn a_users_diff_lands_on_statements_or_is_reported() {
    let program = GeneratedSubject::named("a").subject().program.unwrap();
    let files = [
        ChangedFile {
            path: "a/src/C.java".into(),
            lines: vec![11..13, 22..22, 36..37, 40..41],
            texts: ["taxRate", "sum", "stray", "other"].map(String::from).into(),
        },
        ChangedFile { path: "a/src/ABC.java".into(), lines: vec![51..52, 61..62], texts: vec![String::new(); 2] },
    ];
    let (diff, elsewhere) = locate(&files, &program);
    assert_eq!(diff.edits().iter().map(|edit| edit.nodes.clone()).collect_vec(), [vec![4, 5], vec![8], vec![13]]);
    assert_eq!(elsewhere, ["a/src/C.java:36", "a/src/ABC.java:51", "a/src/ABC.java:61"]);
    assert_eq!(diff.edits()[0].tokens, "rate tax");
}

#[test]
fn an_edits_size_does_not_give_the_fault_away() {
    // Here undetected edits of field modifiers are far larger than the faults.
    let project = Project::new(crate::subject::bundled::load("commons-cli").unwrap(), EpisodeOptions::default());
    let (pool, size) = (project.pool("sstubs").unwrap(), |edit: &super::Edit| edit.nodes.len() as f64);
    let faults = pool.faults.iter().map(|fault| size(&fault.edit)).collect_vec();
    assert!(a12(&pool.harmless.iter().map(size).collect_vec(), &faults) > 0.7);
    let diffs = project
        .episodes("sstubs", Setting::CHANGE)
        .into_iter()
        .map(|episode| episode.unwrap().diff.unwrap())
        .collect_vec();
    let decoys = diffs.iter().flat_map(|diff| diff.edits()).filter(|edit| pool.harmless.contains(edit));
    let larger = a12(&decoys.map(size).collect_vec(), &faults);
    assert!((larger - 0.5).abs() < 0.1, "{larger}");
}

#[test]
fn versions_of_one_family_with_a_fault_each_are_divided_for_validation() {
    let version = |number: usize| {
        let mut subject = Subject { mutants: None, ..GeneratedSubject::named("a").subject() };
        subject.edits.truncate(1);
        subject.manifest.name = number.to_string();
        Project::new(subject, EpisodeOptions::default())
    };
    let versions: [Project; 8] = std::array::from_fn(version);
    let training = TrainingData::new(&versions.each_ref(), Ablation::default(), false, 1).unwrap();
    assert_eq!((training.examples.len(), training.validation.len()), (6, 2));
}

/// Its faults are seeded in a series of changes, two in each.
fn series() -> Subject {
    let mut subject = GeneratedSubject::named("a").subject();
    for (number, edit) in (0..).zip(&mut subject.edits) {
        (edit.change, edit.whole_diff) = (Some(number / 2), !edit.failing.is_empty());
    }
    subject
}

#[test]
fn a_fault_in_a_series_sees_the_failures_of_earlier_changes_alone() {
    let (subject, mut altered) = (series(), series());
    altered.edits.iter_mut().skip(10).filter(|edit| edit.whole_diff).for_each(|edit| edit.failing = vec![7]);
    let earlier = subject.edits[..10].iter().map(|edit| edit.failing.clone()).collect_vec();
    for (subject, (setting, edits)) in
        [subject, altered].into_iter().cartesian_product([(Setting::CHANGE, 1), (Setting::Change(20), 20)])
    {
        let episodes = Project::new(subject, EpisodeOptions::default()).episodes("planted", setting);
        let diff = episodes.into_iter().flatten().find(|episode| episode.id == "e11").unwrap().diff.unwrap();
        assert_eq!((diff.earlier_failures(), diff.edits().len()), (&earlier[..], edits));
    }
}
