//! What every method of the setting `commit` must do, and what the trees must learn.

use std::sync::Arc;

use itertools::Itertools;

use crate::episode::Setting;
use crate::evaluate::mean;
use crate::learn::Weights;
use crate::prioritize::built_in;
use crate::prioritize::commit_fixtures::{scores_from, trained_on};
use crate::prioritize::fixtures::{assert_refused, method};
use crate::subject::Subject;
use crate::subject::commits::{Commits, FileReferences, Function, TestCoverage, TestSource};
use crate::subject::generated_commits::generated_commits;

const BUILDS: usize = 11;
/// The build whose scores are watched. Its commit edits a test.
const WATCHED: usize = 8;
const READERS_OF_THE_DIFF: [&str; 11] = [
    "firstfail",
    "firstfail-test",
    "edited-tests",
    "bm25",
    "tf-idf",
    "path-similarity",
    "co-failure",
    "graph-distance",
    "change-coverage",
    "tcp-ci-trees",
    "meta-trees",
];
/// These read no verdict or duration, unless they are per cost.
const BLIND_TO_OUTCOMES: [&str; 8] =
    ["original", "random", "edited-tests", "bm25", "tf-idf", "path-similarity", "graph-distance", "change-coverage"];

/// Every method that scores builds, with few steps of training, and its weights.
fn methods() -> Vec<(String, Option<Weights>)> {
    let prepared = |name: &str| {
        let own = method(name, Setting::COMMIT);
        let steps = [("updates", 1), ("first_updates", 1), ("trees", 10), ("own_trees", 3)];
        let steps = steps.iter().filter(|(key, _)| own.parameters.contains_key(*key));
        let name = format!("{name}{}", steps.map(|(key, value)| format!("/{key}={value}")).join(""));
        let scores_builds = own.check_setting(Setting::COMMIT, "").is_ok() && !own.is_optimal();
        scores_builds.then(|| (name.clone(), trained_on(&name, vec![generated_commits("other", BUILDS)])))
    };
    let variants = ["pytest-ranking/failure_weight=1/change_weight=1", "coleman/reward=time-rank"];
    built_in().chain(variants).filter_map(prepared).collect()
}

fn altered(alter: impl Fn(&mut Subject)) -> Subject {
    let mut subject = generated_commits("scored", BUILDS);
    alter(&mut subject);
    subject
}

fn watched_scores((name, weights): &(String, Option<Weights>), subject: &Subject) -> Vec<f64> {
    scores_from(WATCHED, name, weights.as_ref(), subject.clone()).remove(0)
}

fn alter_outcome(subject: &mut Subject, position: usize) {
    for run in &mut subject.history[position].runs {
        (run.failed, run.seconds) = (!run.failed && run.test % 3 == 0, Some(f64::from(run.test)));
    }
}

fn alter_coverage(subject: &mut Subject, position: usize) {
    let Commits { builds, functions, .. } = &mut subject.commits;
    functions.push(Function { file: "shop/basket.py".into(), name: format!("added_{position}") });
    let all = (0..functions.len() as u32).collect_vec();
    let tests = (0..subject.tests.len() as u32).step_by(2);
    builds[position].coverage = tests.map(|test| TestCoverage { test, functions: all.clone() }).collect();
}

/// Gives a commit the change of another, and edits another test.
fn alter_diff(subject: &mut Subject, position: usize) {
    let Commits { log, builds, .. } = &mut subject.commits;
    let other = [1, 2, 5].into_iter().find(|&other| log[other].changed_files[0] != log[position].changed_files[0]);
    let other = other.unwrap();
    Arc::make_mut(&mut log[position]).changed_files = log[other].changed_files.clone();
    builds[position].snapshot.hunks = builds[other].snapshot.hunks.clone();
    let edited = &mut builds[position].snapshot.edited_tests;
    *edited = vec![edited.first().map_or(0, |test| test ^ 1)];
}

fn alter_sources_and_tests(subject: &mut Subject, position: usize) {
    let new_test = subject.tests.len() as u32;
    subject
        .tests
        .push(crate::subject::Test { id: format!("tests/test_{position}.py::test_new"), ..Default::default() });
    subject.history[position].runs[0].test = new_test;
    let snapshot = &mut subject.commits.builds[position].snapshot;
    let source = |test| TestSource { test, file: "tests/test_moved.py".into(), text: "return total".into() };
    snapshot.test_sources = (0..=new_test).map(source).collect();
    snapshot.references =
        vec![FileReferences { file: "tests/test_basket.py".into(), refers_to: vec!["shop/tariff.py".into()] }];
}

#[test]
fn no_score_depends_on_the_builds_own_run_on_a_later_commit_or_on_which_builds_were_scored() {
    let unknowable = altered(|subject| {
        for position in WATCHED..BUILDS {
            alter_outcome(subject, position);
            alter_coverage(subject, position);
        }
        for later in WATCHED + 1..BUILDS {
            alter_diff(subject, later);
            alter_sources_and_tests(subject, later);
        }
    });
    let (subject, methods) = (altered(|_| {}), methods());
    assert!(methods.len() > 30);
    for own @ (name, weights) in &methods {
        let scores = watched_scores(own, &subject);
        assert!(scores.len() == subject.tests.len() && scores.iter().all(|score| score.is_finite()), "{name}");
        assert_eq!(scores, watched_scores(own, &unknowable), "{name}");
        assert_eq!(scores, scores_from(0, name, weights.as_ref(), subject.clone())[WATCHED], "{name}");
    }
}

#[test]
fn an_earlier_build_and_the_commits_own_diff_change_the_scores_of_the_methods_that_read_them() {
    let subject = altered(|_| {});
    let earlier_outcomes = altered(|subject| (1..WATCHED).for_each(|position| alter_outcome(subject, position)));
    let earlier_coverage = altered(|subject| alter_coverage(subject, WATCHED - 1));
    let own_diff = altered(|subject| alter_diff(subject, WATCHED));
    for own @ (name, _) in &methods() {
        let (base, scores) = (name.split('/').next().unwrap(), watched_scores(own, &subject));
        let (plain, differs) = (base.trim_end_matches("-per-cost"), |other| watched_scores(own, other) != scores);
        // Where no earlier commit changed the same file, `co-failure` has no outcome to read.
        assert!(base == "co-failure" || differs(&earlier_outcomes) != BLIND_TO_OUTCOMES.contains(&base), "{name}");
        assert!(plain != "change-coverage" || differs(&earlier_coverage), "{name}");
        let reads_diff = READERS_OF_THE_DIFF.contains(&plain) || name.contains("change_weight");
        assert!(!reads_diff || differs(&own_diff), "{name}");
    }
}

#[test]
fn every_method_gives_finite_scores_for_builds_without_commits_or_durations() {
    let bare = altered(|subject| {
        subject.commits = Commits::default();
        subject.history.iter_mut().flat_map(|cycle| &mut cycle.runs).for_each(|run| run.seconds = None);
    });
    for own in &methods() {
        assert!(watched_scores(own, &bare).iter().all(|score| score.is_finite()), "{}", own.0);
    }
}

/// How many tests score at least as high as a build's failing one, on average over the builds from `first` on.
fn mean_rank(first: usize, name: &str, weights: Option<&Weights>, subject: Subject) -> f64 {
    let failing = subject.history[first..].iter().map(|cycle| cycle.failed_tests()).collect_vec();
    let rank = |(scores, failed): (Vec<f64>, Vec<u32>)| {
        let own = scores[*failed.first()? as usize];
        Some(scores.iter().filter(|&&score| score >= own).count() as f64)
    };
    mean(scores_from(first, name, weights, subject).into_iter().zip(failing).filter_map(rank)).unwrap()
}

#[test]
fn trees_learn_the_planted_signal_from_other_families_or_from_the_projects_own_builds() {
    // Of 16 tests, two refer to the changed file.
    for name in ["tcp-ci-trees/trees=20", "meta-trees/trees=20"] {
        let weights = trained_on(name, ["a", "b"].map(|family| generated_commits(family, 24)).into());
        let unadapted = mean_rank(1, &format!("{name}/own_trees=0"), weights.as_ref(), generated_commits("c", 12));
        let alone = mean_rank(18, name, None, generated_commits("c", 30));
        assert!(unadapted <= 2.5 && alone <= 2.5, "{name}: {unadapted} {alone}");
    }
}

#[test]
fn trees_correct_what_other_families_taught_them_by_the_projects_own_builds() {
    let mut contrary = generated_commits("c", 30);
    for (number, cycle) in contrary.history.iter_mut().enumerate() {
        // One slow test fails in every other build, whatever changes.
        cycle.runs.iter_mut().for_each(|run| run.failed = run.test == 5 && number % 2 == 1);
        cycle.runs[5].seconds = Some(9.0);
    }
    let weights = trained_on("tcp-ci-trees/trees=20", vec![generated_commits("a", 24)]);
    let [unadapted, adapted] = ["own_trees=0", "own_weight=1"]
        .map(|own| mean_rank(20, &format!("tcp-ci-trees/{own}"), weights.as_ref(), contrary.clone()));
    assert!(adapted <= 2.0 && unadapted > adapted + 1.0, "{unadapted} {adapted}");
}

#[test]
fn trees_refuse_weights_that_are_not_theirs() {
    let too_wide = vec![vec![99.0, 0.5], vec![0.0; 6]];
    for weights in [too_wide, vec![vec![0.0, 0.5]]] {
        assert_refused(method("meta-trees", Setting::COMMIT).build_scorer(Some(&weights), 0), "does not fit");
    }
}
