//! Exported episodes, and the orders that come back from them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::{Itertools, izip};
use polars::prelude::{ParquetReader, SerReader};

use super::generated_builds::growing_suite;
use super::{cache_beside, cached_scores_of, edit, scores_of, study_of, untimed};
use crate::episode::{EpisodeOptions, Project};
use crate::experiment::Request;
use crate::experiment::export::{export_study, unpack_subject};
use crate::formats::scores::{Metric, ScoreRow};
use crate::subject::columns::Table;
use crate::subject::generated::GeneratedSubject;
use crate::subject::{Subject, store};
use crate::support::files;

/// A study of the ready-made orders `offline` beside a built-in method.
fn against(method: &str, settings: &str) -> String {
    format!(
        "[methods.offline]\norders = 'orders'\n[[runs]]\nmethods = ['{method}', 'offline']\nsettings = [{settings}]\n"
    )
}

fn exported(study: &Path) -> PathBuf {
    let request = Request { study: study.into(), orders_may_be_absent: true, ..Request::default() };
    export_study(&request, &study.with_file_name("export")).unwrap();
    study.with_file_name("export")
}

fn read(folder: &Path, name: &str) -> Table {
    Table::from_parquet(&fs::read(folder.join(format!("{name}.parquet"))).unwrap()).unwrap()
}

fn lists(folder: &Path, name: &str, column: &str) -> Vec<Vec<u32>> {
    let table = ParquetReader::new(fs::File::open(folder.join(format!("{name}.parquet"))).unwrap()).finish().unwrap();
    let cells = table.column(column).unwrap().list().unwrap();
    (0..cells.len()).map(|row| cells.get_as_series(row).unwrap().u32().unwrap().iter().flatten().collect()).collect()
}

/// The tests in the table's rows of one build.
fn tests_of_build(folder: &Path, name: &str, build: u32) -> Vec<u32> {
    let table = read(folder, name);
    let rows = izip!(table.numbers("build").unwrap(), table.numbers("test").unwrap());
    rows.filter(|&(own, _)| own == build).map(|(_, test)| test).collect()
}

struct ExportedEpisode {
    id: String,
    build: Option<u32>,
    evidence: PathBuf,
    outcomes: PathBuf,
}

/// Orders every episode by a stable sort of its tests, the highest score first.
fn order_offline(study: &Path, scores_of: impl Fn(&ExportedEpisode) -> HashMap<u32, f64>) {
    let export = exported(study);
    let episodes = read(&export, "evidence/episodes");
    let [ids, suites] = ["episode", "suite"].map(|column| episodes.text(column).unwrap());
    for (id, suite, build) in izip!(ids, suites, episodes.optional_numbers("build").unwrap()) {
        let [evidence, outcomes] = ["evidence", "outcomes"].map(|half| export.join(half).join(&suite));
        let mut tests = match build {
            Some(build) => tests_of_build(&evidence, "build_tests", build),
            None => read(&evidence, "tests").numbers("test").unwrap(),
        };
        let episode = ExportedEpisode { id, build, evidence, outcomes };
        let scores = scores_of(&episode);
        tests.sort_by(|a, b| scores.get(b).unwrap_or(&0.0).total_cmp(scores.get(a).unwrap_or(&0.0)));
        files::write(&study.with_file_name(format!("orders/{}.txt", episode.id)), tests.iter().join("\n")).unwrap();
    }
}

fn assert_offline_scores_as_inside(study: &Path, settings: usize) {
    let (offline, inside): (Vec<_>, Vec<_>) =
        scores_of(study, 2).0.into_iter().partition(|row| row.method == "offline");
    assert_eq!(offline.iter().map(|row| &row.setting).unique().count(), settings);
    let nameless = |rows: Vec<ScoreRow>| {
        let rows = rows.into_iter().map(|row| ScoreRow { method: String::new(), ..row });
        untimed(rows.collect()).into_iter().sorted().collect_vec()
    };
    assert_eq!(nameless(offline), nameless(inside));
}

/// Few faults and three different durations, so that most tests tie.
fn small_subject() -> Subject {
    let mut subject = GeneratedSubject::named("a").subject();
    subject.edits.drain(6..120);
    subject.seconds = Some((0..120).map(|test| f64::from(1 + test % 3)).collect());
    subject
}

#[test]
fn an_order_of_exported_code_scores_exactly_as_the_same_method_inside() {
    let (_folder, study) = study_of(&[small_subject()], &against("cost", "'blind', 'change', 'change-1'"));
    order_offline(&study, |episode| {
        (0..)
            .zip(read(&episode.evidence, "tests").reals("seconds").unwrap())
            .map(|(test, took)| (test, -took))
            .collect()
    });
    assert_offline_scores_as_inside(&study, 3);
}

#[test]
fn an_order_of_an_exported_commit_scores_exactly_as_the_same_method_inside() {
    let text = against("edited-tests", "'commit-new', 'commit-first', 'commit'");
    let (_folder, study) = study_of(&[growing_suite("p", 3)], &text);
    order_offline(&study, |episode| {
        let edited = tests_of_build(&episode.evidence, "edited_tests", episode.build.unwrap());
        edited.into_iter().map(|test| (test, 1.0)).collect()
    });
    assert_offline_scores_as_inside(&study, 3);
}

#[test]
fn an_order_of_an_exported_history_scores_exactly_as_the_same_method_inside() {
    let (_folder, study) = study_of(&[growing_suite("p", 3)], &against("recent-failure", "'history', 'history-new'"));
    order_offline(&study, |episode| {
        let runs = read(&episode.outcomes, "runs");
        let runs = izip!(runs.numbers("build").unwrap(), runs.numbers("test").unwrap(), runs.flags("failed").unwrap());
        let earlier_failures = runs.filter(|&(build, _, failed)| failed && Some(build) < episode.build);
        earlier_failures.map(|(build, test, _)| (test, f64::from(1 + build))).collect()
    });
    assert_offline_scores_as_inside(&study, 2);
}

#[test]
fn each_diffs_order_comes_back_to_its_own_episode_until_other_mutants_are_held_out() {
    let (_folder, study) = study_of(&[small_subject()], &against("cost", "'change'"));
    order_offline(&study, |episode| {
        let outcomes = episode.outcomes.parent().unwrap();
        let faults = izip!(read(outcomes, "faults").text("episode").unwrap(), lists(outcomes, "faults", "failing"));
        faults.filter(|(id, _)| *id == episode.id).flat_map(|(_, failing)| failing).map(|test| (test, 1.0)).collect()
    });
    let offline = || scores_of(&study, 2).0.into_iter().filter(|row| row.method == "offline").collect_vec();
    let rows = offline();
    assert!(rows.len() >= 6 && rows.iter().all(|row| row.get(Metric::FirstFailureRank) == Some(1.0)));

    edit(&study, "seeds = [1]", "seeds = [1]\nsplit.held_out = 0.6");
    assert!(offline().iter().all(|row| row.error.as_ref().is_some_and(|error| error.contains("has no e-"))));
}

#[test]
fn no_byte_of_the_evidence_depends_on_which_tests_fail() {
    let halves = |subjects: &[Subject]| {
        let (_folder, study) = study_of(subjects, &against("random", "'blind', 'change', 'history', 'commit'"));
        let export = exported(&study);
        ["evidence", "outcomes"].map(|half| files::read_all(&export.join(half)).unwrap())
    };
    let (mut code, mut builds) = (small_subject(), growing_suite("p", 0));
    let [evidence, outcomes] = halves(&[code.clone(), builds.clone()]);

    let known = Project::new(code.clone(), EpisodeOptions::default()).known_mutants();
    let held_out = code.mutants.iter_mut().flatten().filter(|mutant| !known.contains(mutant));
    let killers = held_out.flat_map(|mutant| mutant.killers.iter_mut().flatten());
    killers.chain(code.edits.iter_mut().flat_map(|edit| &mut edit.failing)).for_each(|test| *test = (*test + 1) % 120);
    builds.history.iter_mut().skip(1).flat_map(|cycle| &mut cycle.runs).for_each(|run| run.failed = !run.failed);
    builds.commits.builds.iter_mut().for_each(|build| build.coverage[0].functions.truncate(1));
    let [other_evidence, other_outcomes] = halves(&[code, builds]);
    assert!(evidence.len() > 20 && evidence == other_evidence);
    assert!(outcomes != other_outcomes);
}

/// Its first two faults are in one place. `stored_words` gives those of the edit at each position.
fn subject_with_text(stored_words: impl Fn(usize) -> String) -> Subject {
    let mut subject = small_subject();
    subject.edits[1].nodes = subject.edits[0].nodes.clone();
    for (at, edit) in subject.edits.iter_mut().enumerate() {
        (edit.tokens, edit.names) = (stored_words(at), stored_words(at));
        subject.texts.add_edit(&edit.dataset, &edit.id, "total = price", "total = price + tax");
    }
    subject
}

fn export_of(subject: Subject, half: &str) -> Vec<(String, serde_bytes::ByteBuf)> {
    let (_folder, study) = study_of(&[subject], &against("random", "'change', 'change-1'"));
    files::read_all(&exported(&study).join(half)).unwrap()
}

#[test]
fn no_byte_of_an_export_depends_on_the_words_that_a_text_hides() {
    for half in ["evidence", "outcomes"] {
        let [alike, with_faults] = [subject_with_text(|_| "tax".into()), subject_with_text(|at| format!("none{at}"))];
        assert!(export_of(alike, half) == export_of(with_faults, half), "{half}");
    }
}

#[test]
fn diffs_that_differ_only_in_an_operator_of_their_text_are_two_episodes() {
    let episodes = |subject: &Subject| {
        let (_folder, study) = study_of(std::slice::from_ref(subject), &against("random", "'change-1'"));
        read(&exported(&study), "evidence/episodes").text("episode").unwrap().len()
    };
    let mut subject = subject_with_text(|_| "tax".into());
    let (merged, second) = (episodes(&subject), subject.edits[1].clone());
    subject.texts.add_edit(&second.dataset, &second.id, "total = price", "total = price - tax");
    assert_eq!(episodes(&subject), merged + 1);
}

#[test]
fn orders_outlast_the_fetching_of_text_and_those_that_need_it_say_so() {
    let with_text = subject_with_text(|_| "none".into());
    let without_text = Subject { texts: Default::default(), ..with_text.clone() };
    let errors_with = |subject: &Subject, study: &Path| {
        fs::remove_dir_all(study.with_file_name("a")).unwrap();
        store::save(subject, &study.with_file_name("a")).unwrap();
        cached_scores_of(study, 2, &cache_beside(study)).0.into_iter().filter_map(|row| row.error).collect_vec()
    };
    let ordered_from = |subject: &Subject| {
        let text = format!("datasets = ['planted']\n{}", against("cost", "'change'"));
        let (folder, study) = study_of(std::slice::from_ref(subject), &text);
        order_offline(&study, |_| HashMap::new());
        (folder, study)
    };
    let (_folder, study) = ordered_from(&without_text);
    assert_eq!(errors_with(&with_text, &study), [""; 0]);

    let (_folder, study) = ordered_from(&with_text);
    let errors = errors_with(&without_text, &study);
    assert!(!errors.is_empty() && errors.iter().all(|error| error.contains("`firstfail data sources`")), "{errors:?}");
    assert_eq!(errors_with(&with_text, &study), [""; 0]);
}

#[test]
fn a_builds_coverage_is_among_that_builds_outcomes() {
    let (_folder, study) = study_of(&[growing_suite("p", 0)], &against("random", "'commit'"));
    let export = exported(&study);
    let outcomes = export.join("outcomes").join(&read(&export, "evidence/suites").text("suite").unwrap()[0]);
    let builds = read(&outcomes, "function_coverage").numbers("build").unwrap();
    let expected = builds.iter().map(|build| vec![0, build + 1]).collect_vec();
    assert!(!builds.is_empty() && lists(&outcomes, "function_coverage", "functions") == expected);
}

#[test]
fn an_unpacked_subject_has_its_own_numbers_and_every_mutant() {
    let (folder, subject) = (tempfile::tempdir().unwrap(), small_subject());
    let [stored, out] = ["stored", "out"].map(|name| folder.path().join(name));
    store::save(&subject, &stored).unwrap();
    unpack_subject(&stored, &out).unwrap();
    let coverage = read(&out, "coverage");
    let [tests, nodes, counts] = ["test", "node", "count"].map(|column| coverage.numbers(column).unwrap());
    let traces = (0..).zip(subject.traces.iter().flatten());
    let expected = traces.flat_map(|(test, trace)| trace.nodes.iter().map(move |&(node, count)| (test, node, count)));
    assert_eq!(izip!(tests, nodes, counts).collect_vec(), expected.collect_vec());
    let covering = subject.mutants.iter().flatten().map(|mutant| mutant.covering.clone()).collect_vec();
    assert_eq!(lists(&out, "mutants", "covering"), covering);
    assert!(unpack_subject(&stored, &stored).unwrap_err().to_string().contains("is not from an earlier export"));
}
