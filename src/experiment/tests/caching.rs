//! What a rerun computes, and that it ends as a fresh run does.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use super::{cache_beside, cached_scores_of, edit, pending, plan_of, scores_of, shard, study, untimed};
use crate::cache::encoding;
use crate::experiment::kinds::merge;
use crate::formats::scores;
use crate::record::manifest::RunRecord;
use crate::subject::store;

const STUDY: &str = "[methods.gcn]\nmax_epochs = 3\n[methods.rl]\nmax_epochs = 2\n\
    [[figures]]\nname = 'curves'\nkind = 'training'\nmethods = ['gcn']\n\
    [[figures]]\nname = 'orders'\nkind = 'orders'\nmethods = ['cost', 'gcn']\n\
    [[runs]]\nsettings = ['change']\nmethods = ['change-coverage']\n\
    [[runs]]\nmethods = ['cost', 'gcn', 'rl']\n";

#[track_caller]
fn rerun_is_as_fresh(study: &Path) -> RunRecord {
    let ((fresh_rows, fresh), (cached_rows, cached)) =
        (scores_of(study, 2), cached_scores_of(study, 2, &cache_beside(study)));
    assert!(untimed(fresh_rows) == untimed(cached_rows));
    assert_eq!(format!("{:?}", fresh.figure_data), format!("{:?}", cached.figure_data));
    assert_eq!(pending(study), [""; 0]);
    cached
}

#[test]
fn each_change_runs_what_depends_on_it_and_nothing_else() {
    let (folder, path) = study(STUDY, |_| {});
    assert!(pending(&path).contains(&"train gcn ×6: new".into()));
    assert!(!folder.path().join("cache").exists(), "a dry run writes nothing");
    let first = rerun_is_as_fresh(&path);
    assert!(!first.figure_data.curves.is_empty() && !first.figure_data.orders.is_empty());

    edit(&path, "'gcn', 'rl']", "'gcn', 'rl', 'random', 'gcn/pareto']");
    assert_eq!(pending(&path), ["rank gcn/pareto ×6: new", "rank random ×6: new"]);
    let record = rerun_is_as_fresh(&path);
    assert_eq!((record.reused, record.trainings.len()), (4.0 / 6.0, 12));
    assert_eq!(record.trainings[0].seconds, first.trainings[0].seconds);

    edit(&path, "max_epochs = 2", "max_epochs = 1");
    assert_eq!(pending(&path), ["rank rl ×6: changed: model, parameters", "train rl ×6: changed: parameters"]);
    rerun_is_as_fresh(&path);

    let mut subject = store::load(&folder.path().join("c")).unwrap();
    subject.seconds.iter_mut().for_each(|seconds| seconds.reverse());
    store::save(&subject, &folder.path().join("c")).unwrap();
    let changed = pending(&path);
    for line in
        ["rank cost ×2: changed: subject", "train rl ×4: changed: training subjects", "rank rl ×4: changed: model"]
    {
        assert!(changed.contains(&line.into()), "{changed:?}");
    }
    rerun_is_as_fresh(&path);
}

#[test]
fn every_key_of_a_study_that_moves_a_score_is_noticed() {
    let (_folder, path) = study(
        "budget_percent = 20\nsplit.seed = 0\nsplit.held_out = 0.3\n[[runs]]\nrepeats = 1\nmethods = ['mutation-total']",
        |_| {},
    );
    let mut last = untimed(cached_scores_of(&path, 2, &cache_beside(&path)).0);
    for (from, to) in [
        ("= 20", "= 50"),
        ("seed = 0", "seed = 1"),
        ("0.3", "0.5"),
        ("repeats = 1", "repeats = 2"),
        ("[1, 2]", "[1, 3]"),
    ] {
        edit(&path, from, to);
        let scores = untimed(cached_scores_of(&path, 2, &cache_beside(&path)).0);
        assert!(scores != last && scores == untimed(scores_of(&path, 2).0), "{to}");
        last = scores;
    }
}

#[test]
fn damaged_entries_are_made_again_and_a_damaged_subject_is_still_refused() {
    let (folder, path) = study(STUDY, |_| {});
    rerun_is_as_fresh(&path);
    for entry in walkdir::WalkDir::new(folder.path().join("cache"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let bytes = fs::read(entry.path()).unwrap();
        fs::write(entry.path(), &bytes[..bytes.len() / 2]).unwrap();
    }
    assert!(pending(&path).contains(&"train gcn ×6: its cache entry is damaged".into()));
    assert_eq!(rerun_is_as_fresh(&path).reused, 0.0);

    fs::write(folder.path().join("a/tests.parquet"), "cut").unwrap();
    assert!(format!("{:#}", plan_of(&path, &cache_beside(&path)).err().unwrap()).contains("tests.parquet is damaged"));
}

#[test]
fn a_run_that_was_stopped_while_replacing_another_is_replaced_in_turn() {
    let (folder, path) = study("[[runs]]\nmethods = ['cost']\n", |_| {});
    let (out, expected) = (folder.path().join("out"), untimed(scores_of(&path, 1).0));
    // A run that is killed midway leaves its list of files, and no manifest.
    let names = crate::support::files::names_within(&out).unwrap();
    fs::write(out.join(".firstfail-replacing-run"), names.join("\n")).unwrap();
    fs::remove_file(out.join("manifest.json")).unwrap();
    assert!(out.join("scores.csv").exists() && RunRecord::load(&out).is_err());
    assert!(untimed(scores_of(&path, 1).0) == expected);
}

#[test]
fn merged_shards_are_the_whole_run() {
    let (folder, path) = study(STUDY, |_| {});
    let (whole, record) = scores_of(&path, 2);
    // Twenty shards leave some with nothing to do.
    for count in [3, 20] {
        let shards = (1..=count).rev().map(|index| shard(&path, index, count, "shards")).collect_vec();
        let out = merge(&shards, Some(&folder.path().join("merged")), false).unwrap().folder;
        assert!(
            untimed(scores::ScoreTable::read(&out.join("scores.csv"), &scores::METRICS, &[]).unwrap().to_rows())
                == untimed(whole.clone())
        );
        let merged = RunRecord::load(&out).unwrap();
        assert_eq!(format!("{:?}", merged.figure_data), format!("{:?}", record.figure_data));
        assert_eq!(merged.trainings.len(), record.trainings.len());
    }
}

#[test]
fn merge_refuses_shards_that_are_missing_repeated_damaged_or_of_another_run() {
    let (folder, path) = study("[[runs]]\nmethods = ['cost']\n", |_| {});
    let [one, two, again, third] = [(1, 2, "s"), (2, 2, "s"), (2, 2, "again"), (2, 3, "s")]
        .map(|(index, count, out)| shard(&path, index, count, out));
    edit(&path, "[1, 2]", "[1, 3]");
    let (other, cut, newer) =
        (shard(&path, 2, 2, "other"), folder.path().join("cut.shard"), folder.path().join("newer.shard"));
    fs::write(&cut, &fs::read(&two).unwrap()[..200]).unwrap();
    fs::write(&newer, encoding::encode(&serde_json::json!({ "format_version": 3 })).unwrap()).unwrap();
    let cases = [
        (vec![], "missing shards: 2/2"),
        (vec![two, again], "are both shard 2/2"),
        (vec![third], "give shards of one division"),
        (vec![other], "they differ in the study's files"),
        (vec![format_1_shard()], "they differ in their kind of study or their format"),
        (vec![cut], "cut.shard is no shard, or is damaged"),
        (vec![newer], "shard format 3, and this firstfail reads up to 2"),
    ];
    for (others, expected) in cases {
        let problem =
            merge(&[vec![one.clone()], others].concat(), Some(&folder.path().join("merged")), false).unwrap_err();
        assert!(format!("{problem:#}").contains(expected), "{problem:#}");
        assert!(!folder.path().join("merged").exists());
    }
}

fn format_1_shard() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/shard-format-1/1-of-1.shard")
}

#[test]
fn a_shard_of_format_1_still_merges() {
    let out = tempfile::tempdir().unwrap();
    merge(&[format_1_shard()], Some(out.path()), false).unwrap();
    let record = RunRecord::load(out.path()).unwrap();
    let rows = record.load_scores(out.path()).unwrap().to_rows();
    assert_eq!((record.study.as_str(), rows.len()), ("small", record.subjects[0].episodes["sstubs"]));
    assert!(record.source.is_some_and(|source| source.study.ends_with("small.toml")));
}
