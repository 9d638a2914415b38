//! The engine, on kinds of study that are quick to run.

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::example::Lengths;
use super::*;
use crate::cache::{Cache, Key};
use crate::experiment::Request;
use crate::experiment::tests::pending_of;
use crate::formats::toml_file::TomlFile;
use crate::support::files;
use crate::support::scratch::Scratch;

const ONE_THREAD: RunOptions = RunOptions { threads: 1, gzip: false, slurm: None };

/// Multiplies numbers by a trained factor, and logs its work. A product of 0 is a failure that the run outlives.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Products {
    numbers: Vec<u32>,
    factor: u32,
    /// The run ends with an error at this number.
    stop_at: Option<u32>,
    #[serde(skip)]
    log: Mutex<Vec<String>>,
}

impl Products {
    fn note(&self, line: String) {
        self.log.lock().unwrap().push(line);
    }
}

impl Study for Products {
    const KIND: &'static str = "products";
    type Config = Self;
    type Manifest = String;
    type Model = u32;
    type Output = u32;

    fn new(config: Self, _: &TomlFile, _: &Request, _: &Cache) -> Result<Self> {
        Ok(config)
    }

    fn manifest(&self) -> String {
        "manifest.json".into()
    }

    fn tasks(&self) -> TaskList {
        let key = Key::default().with("factor", &self.factor);
        let task = |number: &u32| Task {
            training: Some(0),
            batch: (*number >= 100).then_some(100),
            ..Task::new("multiply", &number.to_string(), key.clone().with("number", number))
        };
        let (trainings, tasks) =
            (vec![Task::new("train", "factor", key.clone())], self.numbers.iter().map(task).collect());
        TaskList { study: Self::KIND.into(), key, trainings, tasks, watched: Vec::new() }
    }

    fn train(&self, _: usize, _: usize) -> Result<u32> {
        self.note("train".into());
        Ok(self.factor)
    }

    fn load_batch(&self, batch: usize) -> Result<Box<dyn std::any::Any>> {
        self.note(format!("batch {batch}"));
        Ok(Box::new(()))
    }

    fn compute(&self, task: usize, factor: Option<&u32>) -> Result<u32> {
        let number = self.numbers[task];
        ensure!(self.stop_at != Some(number), "stopped");
        self.note(number.to_string());
        Ok(number * factor.unwrap())
    }

    fn failure(product: &u32) -> Option<String> {
        (*product == 0).then(|| "it is zero".into())
    }

    fn files(name: &String) -> Vec<String> {
        vec![name.clone()]
    }

    fn record(name: String, products: Vec<u32>, _: &RunDetails, folder: &Path) -> Result<String> {
        files::write_json(&folder.join(name), &serde_json::json!({ "kind": Self::KIND }))?;
        Ok(format!("{products:?}"))
    }
}

fn planned<S: Study>(text: &str) -> PlannedStudy<S> {
    PlannedStudy::new(&TomlFile::new("study.toml".as_ref(), text.into()), &Request::default(), &Cache::new(None))
        .unwrap()
}

fn cache_in(scratch: &Scratch) -> Cache {
    Cache::new(Some(scratch.path().join("cache")))
}

/// Gives the result, and the log of what was computed.
fn run_products(text: &str, scratch: &Scratch) -> (Result<(String, bool)>, Vec<String>) {
    let planned = planned::<Products>(text);
    let published = planned.run(&scratch.path().join("out"), &ONE_THREAD, &cache_in(scratch));
    (published.map(|run| (run.shown, run.has_failed_rows)), planned.study.log.into_inner().unwrap())
}

#[test]
fn a_minimal_kind_is_cached_sharded_and_merged() {
    let (scratch, study) = (Scratch::new(), planned::<Lengths>("lengths = ['three', 'a', 'to']"));
    let (cache, out) = (cache_in(&scratch), scratch.path().join("out"));
    let run_shard = |index| study.run_shard(&out, ShardNumber { index, count: 2 }, &ONE_THREAD, &cache).unwrap();
    let second = run_shard(2);
    assert_eq!(pending_of(&study, &cache).len(), 2);
    let files = [second, run_shard(1)];
    assert_eq!(merge(load_shards::<Lengths>(&files).unwrap(), &files, Some(&out), false).unwrap().shown, "[5, 1, 2]\n");
    assert_eq!(study.run(&out, &ONE_THREAD, &cache).unwrap().shown, "[5, 1, 2]\n");
    assert!(study.dry_run(None, &ONE_THREAD, &cache).unwrap().pending.is_none());
}

#[test]
fn a_run_replaces_only_a_run_of_its_own_kind() {
    let scratch = Scratch::new();
    run_products("factor = 2\nnumbers = [1]", &scratch).0.unwrap();
    let problem = planned::<Lengths>("lengths = ['a']").check(&scratch.path().join("out")).unwrap_err();
    assert!(problem.to_string().contains("would be overwritten"), "{problem}");
}

#[test]
fn a_stopped_run_goes_on_without_repeating_its_training_or_its_tasks() {
    let (scratch, study) = (Scratch::new(), "factor = 2\nnumbers = [1, 2, 3]");
    let (stopped, log) = run_products(&format!("{study}\nstop_at = 2"), &scratch);
    assert!(stopped.is_err() && log == ["train", "1"], "{log:?}");
    let (resumed, log) = run_products(study, &scratch);
    assert_eq!(resumed.unwrap(), ("[2, 4, 6]".into(), false));
    assert_eq!(log, ["2", "3"]);
    assert_eq!(
        pending_of(&planned::<Products>("factor = 3\nnumbers = [1, 4]"), &cache_in(&scratch)),
        ["multiply 1 ×1: changed: factor", "multiply 4 ×1: new", "train factor ×1: changed: factor"]
    );
}

#[test]
fn a_failed_task_is_recorded_and_tried_again() {
    let (scratch, study) = (Scratch::new(), "factor = 2\nnumbers = [0, 1]");
    assert_eq!(run_products(study, &scratch).0.unwrap(), ("[0, 2]".into(), true));
    assert_eq!(run_products(study, &scratch).1, ["0"]);
}

#[test]
fn a_batch_is_loaded_once_for_its_tasks() {
    let (_, log) = run_products("factor = 2\nnumbers = [1, 100, 101, 2]", &Scratch::new());
    assert_eq!(log, ["train", "1", "batch 100", "100", "101", "2"]);
}

#[test]
fn a_shard_that_names_a_file_outside_the_run_is_refused() {
    let (scratch, number) = (Scratch::new(), ShardNumber { index: 1, count: 1 });
    let study = planned::<Products>("factor = 2\nnumbers = [1]");
    let files = [study.run_shard(scratch.path(), number, &ONE_THREAD, &Cache::new(None)).unwrap()];
    let mut shards = load_shards::<Products>(&files).unwrap();
    shards[0].manifest = "../elsewhere.json".into();
    let problem = merge(shards, &files, Some(&scratch.path().join("out")), false).unwrap_err();
    assert!(problem.to_string().contains("is no shard, or is damaged"), "{problem}");
}
