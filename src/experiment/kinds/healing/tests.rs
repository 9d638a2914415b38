use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::evaluation::SuiteResults;
use super::study::{Healing, HealingOutput, TrainedAgent};
use crate::cache::{Cache, Stage};
use crate::experiment::config::{Request, sources};
use crate::experiment::execute::{Computed, PlannedStudy, RunOptions, ShardNumber};
use crate::experiment::kinds;
use crate::experiment::tests::{cache_beside, edit, pending, plan_of};
use crate::record::healing::{AGENT, FULL_SYSTEM, NO_HEALING, Record};
use crate::support::files;
use crate::support::scratch::Scratch;

const ONE_THREAD: RunOptions = RunOptions { threads: 1, gzip: false, slurm: None };
const POLLUTED_SUITE: &str =
    "items = []\ndef test_a_pollutes():\n    items.append(1)\ndef test_b_is_a_victim():\n    assert not items\n";

fn recorded() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("results/healing")
}

/// Its suites are folders, and its unseen ones are named as two of the recorded study's.
fn small_study(scratch: &Scratch) -> PathBuf {
    for suite in ["known", "timing", "login"] {
        scratch.write(&format!("{suite}/test_it.py"), POLLUTED_SUITE);
    }
    scratch.write(
        "study.toml",
        "name = 'small'\ntitle = 'Small'\n[healing]\nseed = 1\nruns = 2\ntraining_runs = 1\nfaults = 0\nmodel = 'rules'\n\
         requirements = []\ntraining = [{ source = 'known', shuffle = false }]\n\
         unseen = [{ source = 'timing' }, { source = 'login', shuffle = false }]\n",
    )
}

/// Stores the recorded study's rows as the outputs of these suites, so that no test needs to run.
fn cache_recorded_outputs(study: &Path, suites: &[&str], alter_agent: fn(&mut TrainedAgent)) {
    let (record, cache) = (Record::load(&recorded()).unwrap(), cache_beside(study));
    let request = Request { study: study.into(), ..Request::default() };
    let planned = PlannedStudy::<Healing>::new(&sources::read(study).unwrap(), &request, &cache).unwrap();
    let agent_weights = serde_json::from_slice(&files::read(&recorded().join(AGENT)).unwrap()).unwrap();
    let mut agent = TrainedAgent { agent_weights, suites: record.manifest.training.clone() };
    alter_agent(&mut agent);
    for task in planned.list.tasks.iter().filter(|task| suites.contains(&task.id.as_str())) {
        let suite = record.manifest.unseen.iter().find(|suite| suite.name == task.id).unwrap().clone();
        let scores = record.scores.iter().filter(|score| score.project == task.id).cloned().collect();
        let results = SuiteResults { scores, culprits: Vec::new(), faults: Vec::new() };
        let value = HealingOutput::Suite { suite, results, agent: Box::new(agent.clone()) };
        cache.put(Stage::Scores, &task.key, &Computed { value, method: None, inputs: None });
    }
}

fn run(study: &Path, cache: &Cache) -> Record {
    let out = study.with_file_name("out");
    plan_of(study, cache).unwrap().run(&out, &ONE_THREAD, cache).unwrap();
    Record::load(&out).unwrap()
}

fn run_in_two_shards(study: &Path) -> PathBuf {
    let (cache, shards) = (cache_beside(study), study.with_file_name("shards"));
    for index in [1, 2] {
        plan_of(study, &cache)
            .unwrap()
            .run_shard(&shards, ShardNumber { index, count: 2 }, &ONE_THREAD, &cache)
            .unwrap();
    }
    kinds::merge(&[shards], Some(&study.with_file_name("merged")), false).unwrap().folder
}

#[test]
fn a_dry_run_names_the_suites_that_are_left_and_what_has_changed() {
    let scratch = Scratch::new();
    let study = small_study(&scratch);
    assert_eq!(pending(&study), ["heal login ×1: new", "heal timing ×1: new", "train agent ×1: new"]);
    cache_recorded_outputs(&study, &["timing"], |_| {});
    assert_eq!(pending(&study), ["heal login ×1: new", "train agent ×1: new"]);
    cache_recorded_outputs(&study, &["login"], |_| {});
    run(&study, &cache_beside(&study));

    edit(&study, "'Small'", "'Another title'");
    assert!(pending(&study).is_empty());
    edit(&scratch.path().join("login/test_it.py"), "append(1)", "append(2)");
    assert_eq!(pending(&study)[0], "heal login ×1: changed: suite");
    for (from, to, part) in [
        ("runs = 2", "runs = 3", "runs"),
        ("faults = 0", "faults = 1", "faults"),
        ("seed = 1", "seed = 2", "seed"),
        ("training_runs = 1", "training_runs = 2", "training_runs"),
        ("requirements = []", "requirements = ['six']", "requirements"),
        ("'rules'", "'another'", "language model"),
        ("'known', shuffle = false", "'known'", "training suites"),
        ("'timing'", "'timing', origin = 'a release'", "suite"),
    ] {
        edit(&study, from, to);
        assert!(pending(&study).contains(&format!("heal timing ×1: changed: {part}")), "{:?}", pending(&study));
        edit(&study, to, from);
    }
}

#[test]
fn merged_shards_are_the_whole_run() {
    let scratch = Scratch::new();
    let study = small_study(&scratch);
    cache_recorded_outputs(&study, &["timing", "login"], |_| {});
    let record = run(&study, &cache_beside(&study));
    assert!(record.scores.iter().map(|score| &score.project).dedup().eq(["timing", "login"]));
    assert!(record.manifest.warnings.is_empty() && record.manifest.training.len() == 6);
    let merged = run_in_two_shards(&study);
    assert!(files::read_all(&merged).unwrap() == files::read_all(&scratch.path().join("out")).unwrap());
    assert!(files::read(&merged.join(AGENT)).unwrap() == files::read(&recorded().join(AGENT)).unwrap());
}

#[test]
fn the_report_says_when_the_suites_had_different_agents() {
    let scratch = Scratch::new();
    let study = small_study(&scratch);
    cache_recorded_outputs(&study, &["timing"], |_| {});
    cache_recorded_outputs(&study, &["login"], |agent| agent.agent_weights.table.clear());
    let report = files::read_text(&run_in_two_shards(&study).join("report.md")).unwrap();
    assert!(report.contains("healed by different agents"), "{report}");
}

#[test]
fn the_schema_covers_a_healing_study() {
    let schema = kinds::schema().to_value();
    assert_eq!(schema["anyOf"][1]["$ref"], "#/definitions/HealingStudy");
    let study: toml::Table = sources::read("bundled:experiments/healing.toml".as_ref()).unwrap().parse().unwrap();
    let described = schema["definitions"]["Healing"]["properties"].as_object().unwrap();
    assert!(described.keys().sorted().eq(study["healing"].as_table().unwrap().keys().sorted()));
}

#[test]
#[ignore = "needs git, Python, and pytest from PyPI"]
fn shards_that_share_a_cache_train_one_agent_and_heal_their_suites() {
    let scratch = Scratch::new();
    let study = small_study(&scratch);
    let merged = Record::load(&run_in_two_shards(&study)).unwrap();
    let left = |method| {
        let scores = merged.scores.iter().filter(|score| score.project == "login" && score.method == method);
        scores.map(|score| score.left).collect_vec()
    };
    assert_eq!([left(NO_HEALING), left(FULL_SYSTEM)], [[1, 1], [0, 0]]);
    assert!(merged.manifest.warnings.is_empty() && pending(&study).is_empty());
    assert_eq!(run(&study, &cache_beside(&study)).manifest.checksums, merged.manifest.checksums);
}
