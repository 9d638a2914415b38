//! Studies on the kinds of subject that imports make: histories, many versions, partial matrices.

use itertools::Itertools;
use rand::RngExt;

use super::{refusal, scores_of, study, untimed};
use crate::evaluate::mean;
use crate::formats::scores::{Metric, ScoreRow};
use crate::subject::generated::GeneratedSubject;
use crate::subject::{Cycle, Run, Subject, store};

const HISTORY: &str = "[[runs]]\nsettings = ['history']\nmethods = ['random', 'cost', 'recent-failure', 'decay', 'decay-per-cost', 'lstm', 'rl', 'deeporder/updates=8', 'firstfail', 'optimal']\n";

/// Generated: a test that breaks tends to stay broken.
fn with_history(subject: &mut Subject) {
    let (rng, mut broken) = (&mut crate::support::seed::stream(0, &[]), [false; 20]);
    let cycle = |number: u32| {
        broken.iter_mut().for_each(|broken| *broken = rng.random_bool(if *broken { 0.8 } else { 0.03 }));
        let runs =
            (0..).zip(broken).map(|(test, failed)| Run { test, seconds: Some(rng.random_range(0.1..2.0)), failed });
        Cycle { id: format!("{number:02}"), runs: runs.collect() }
    };
    subject.history = (0..60).map(cycle).collect();
}

fn apfd(rows: &[ScoreRow], method: &str) -> f64 {
    mean(rows.iter().filter(|row| row.method == method).filter_map(|row| row.get(Metric::Apfd))).unwrap()
}

#[test]
fn history_methods_learn_and_the_later_half_is_the_lockbox() {
    let (_folder, path) = study(HISTORY, with_history);
    let (rows, record) = scores_of(&path, 2);
    assert!(apfd(&rows, "random") < 0.6);
    for method in ["recent-failure", "decay", "lstm", "rl", "deeporder/updates=8", "firstfail"] {
        assert!((0.75..apfd(&rows, "optimal")).contains(&apfd(&rows, method)), "{method}: {}", apfd(&rows, method));
    }
    assert!(
        rows.iter().all(|row| record.in_lockbox(&row.name) == (row.name.episode.as_str() >= "30")
            && row.get(Metric::Napfd).is_some())
    );
}

#[test]
fn a_cycles_order_depends_on_earlier_cycles_alone() {
    let first_ranks = |failing: Option<usize>, method: &str| {
        let (_folder, path) =
            study(&format!("[[runs]]\nsettings = ['history']\nmethods = ['{method}']\n"), |subject| {
                with_history(subject);
                subject.history.truncate(21);
                for (at, run) in subject.history[20].runs.iter_mut().enumerate() {
                    // Its own duration gives the failing test away too.
                    (run.failed, run.seconds) =
                        (Some(at) == failing, Some(if Some(at) == failing { 0.0 } else { 9.0 }));
                }
            });
        let (last, earlier): (Vec<ScoreRow>, Vec<ScoreRow>) =
            scores_of(&path, 1).0.into_iter().partition(|row| row.name.episode == "20");
        (last.first().and_then(|row| row.get(Metric::FirstFailureRank)), untimed(earlier))
    };
    for method in [
        "cost",
        "decay-per-cost",
        "recent-failure",
        "lstm/updates=1",
        "rl/updates=1",
        "deeporder/updates=1",
        "firstfail",
    ] {
        let earlier = first_ranks(None, method).1;
        let (ranks, others): (Vec<_>, Vec<_>) = (0..20).map(|test| first_ranks(Some(test), method)).unzip();
        // Whichever test fails, the order is the same, so each rank comes up once.
        assert!(ranks.into_iter().map(|rank| rank.unwrap() as u32).sorted().eq(1..=20), "{method}");
        assert!(others.iter().all(|other| *other == earlier));
    }
}

#[test]
fn methods_and_settings_that_do_not_fit_are_refused() {
    assert!(
        refusal("[[runs]]\nmethods = ['decay']\n", with_history)
            .contains("study.toml:4: `decay` needs earlier CI cycles")
    );
    assert!(
        refusal("[[runs]]\nsettings = ['history']\nmethods = ['gat']\n", with_history)
            .contains("cannot order by a CI history")
    );
    assert!(refusal(HISTORY, |_| {}).contains("no subject has an episode"));
}

#[test]
fn first_killers_are_scored_only_when_the_study_says_so() {
    for (split, scored) in [("", false), ("split.allow_first_killer = true\n", true)] {
        let (_folder, path) =
            study(&format!("{split}[[runs]]\nmethods = ['random']\n"), |c| c.manifest.first_killer_only = true);
        let (rows, record) = scores_of(&path, 1);
        let of_c = rows.iter().filter(|row| row.name.project == "c").collect_vec();
        assert_eq!(
            of_c.iter().any(|row| row.name.dataset == "mutants" || row.get(Metric::MutationScore).is_some()),
            scored
        );
        assert!(record.warnings.iter().any(|warning| warning.contains("first killer")));
    }
}

#[test]
fn mutants_that_a_change_chose_can_all_stay_evidence() {
    for (split, is_whole) in [("", false), ("split.hold_out_chosen = false\n", true)] {
        let text = format!("{split}[[runs]]\nsettings = ['change']\nmethods = ['random']\n");
        let (_folder, path) = study(&text, |c| c.manifest.change_only = true);
        let has_all = scores_of(&path, 1).1.subjects.iter().map(|own| own.evidence_mutants == 120).collect_vec();
        assert_eq!(has_all, [false, false, is_whole]);
    }
}

#[test]
fn faults_that_are_present_together_score_as_the_mean_of_each_alone() {
    let [alone, together] = [false, true].map(|together| {
        let (_folder, path) =
            study("datasets = ['planted']\n[[runs]]\nmethods = ['cost']\n", |c| c.manifest.faults_together = together);
        scores_of(&path, 1).0.into_iter().filter(|row| row.name.project == "c").collect_vec()
    });
    assert!(together.len() == 2 && alone.len() > 100);
    for tenth in 0..9 {
        let found = |rows: &[ScoreRow]| mean(rows.iter().filter_map(|row| row.get(Metric::FoundBy(tenth)))).unwrap();
        assert!((found(&alone) - found(&together)).abs() < 1e-6);
    }
    assert!((apfd(&alone, "cost") - apfd(&together, "cost")).abs() < 1e-12);
}

#[test]
fn with_own_dataset_a_model_learns_from_no_other_dataset() {
    let text = "[[runs]]\nmethods = ['gcn/max_epochs=1', 'gcn/max_epochs=1/own-dataset']\n";
    let (_folder, path) = study(text, |c| c.manifest.dataset = Some("public".into()));
    let record = scores_of(&path, 1).1;
    let uses_c = |is_own: bool| {
        let trainings = record.trainings.iter().filter(|own| own.methods[0].ends_with("own-dataset") == is_own);
        let families = trainings.flat_map(|own| own.trained_on.iter().chain(&own.validated_on)).collect_vec();
        (!families.is_empty(), families.contains(&&"c".to_owned()))
    };
    assert_eq!([uses_c(false), uses_c(true)], [(true, true), (true, false)]);
}

#[test]
fn a_version_borrows_faults_from_its_training_siblings_alone() {
    let scores = |sibling_fails: u32| {
        let (folder, path) = study("split.training_tests = 1\n[[runs]]\nmethods = ['gcn/max_epochs=3']\n", |_| {});
        // `c` becomes a folder of three versions, of which one is trained on.
        std::fs::remove_dir_all(folder.path().join("c")).unwrap();
        for version in 0..3 {
            let mut subject = GeneratedSubject::named("c").subject();
            subject.manifest.name = format!("c{version}");
            subject
                .edits
                .iter_mut()
                .filter(|edit| edit.id == format!("e{version}"))
                .for_each(|edit| edit.failing = vec![sibling_fails]);
            store::save(&subject, &folder.path().join(format!("c/{version}"))).unwrap();
        }
        let rows = scores_of(&path, 2).0.into_iter().filter(|row| row.name.dataset == "mutants");
        let (own, others): (Vec<ScoreRow>, Vec<ScoreRow>) = rows.partition(|row| row.name.project.starts_with('c'));
        (untimed(own), untimed(others))
    };
    let ((own_before, others_before), (own_after, others_after)) = (scores(3), scores(90));
    assert!(!own_before.is_empty() && own_before == own_after && others_before != others_after);
}

#[test]
fn a_reference_figure_matches_or_misses_by_its_tolerance() {
    let (folder, path) = study("references = 'others.toml'\n[[runs]]\nmethods = ['optimal']\n", |_| {});
    // The best order finds a lone fault with the first of 120 tests: 1 - 0.5 / 120.
    let column = "[[columns]]\ndataset = 'planted'\nmethod = 'optimal'\nmetric = 'apfd'\nsource = 's'\ntolerance = 0.001\nfigures = { a = 0.995, b = 0.994, z = 0.995 }\n";
    std::fs::write(folder.path().join("others.toml"), column).unwrap();
    scores_of(&path, 1);
    let table = std::fs::read_to_string(folder.path().join("out/tables/references.csv")).unwrap();
    assert_eq!(table.lines().skip(1).map(|line| line.contains(",match")).collect_vec(), [true, false, false]);
}
