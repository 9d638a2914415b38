//! What a kind of study tells the engine.

use std::any::Any;
use std::path::Path;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::task::TaskList;
use crate::cache::Cache;
use crate::experiment::config::Request;
use crate::formats::scores::Better;
use crate::formats::toml_file::TomlFile;
use crate::record::folder::MANIFEST;
use crate::record::manifest::StudySource;

/// A kind of study. It lists keyed tasks, computes one, and records their outputs.
///
/// Tasks and trainings are identified by their positions in the [`TaskList`]. The functions that take no `self` also
/// serve `merge`, which has the shards and not the study's file.
pub trait Study: Sized + Sync + 'static {
    /// A study's file is of this kind if it has a table of this name. Shards store the name too.
    const KIND: &'static str;
    /// What messages call the outputs, as in "3 of 9 rankings came from the cache".
    const OUTPUT_NOUN: &'static str = "measurements";
    /// The label of the progress bar.
    const PROGRESS_LABEL: &'static str = "Measuring";
    /// The column of its `scores.csv` that `gate` compares by default, and which way is better.
    const GATE_METRIC: Option<(&'static str, Better)> = None;
    /// Whether `--state` can add its runs to a history, which follows APFD.
    const HAS_HISTORY: bool = false;

    /// The study's file as written. Its doc comments are the help in the JSON schema.
    type Config: DeserializeOwned + JsonSchema;
    /// What the record needs that is known before any task runs.
    type Manifest: Clone + Serialize + DeserializeOwned;
    /// What a training gives to the tasks that need it; `()` for a kind that trains nothing.
    type Model: Serialize + DeserializeOwned + Send + Sync;
    /// All that the record needs of a task. A cached task is recorded without its model or its subject.
    type Output: Serialize + DeserializeOwned + Send + Sync;

    /// Checks the study, so that no mistake in it surfaces once work has begun.
    fn new(config: Self::Config, file: &TomlFile, request: &Request, cache: &Cache) -> Result<Self>;

    fn manifest(&self) -> Self::Manifest;

    fn tasks(&self) -> TaskList;

    /// `model` is that of the training which the task names, if it names one.
    fn compute(&self, task: usize, model: Option<&Self::Model>) -> Result<Self::Output>;

    /// Every file that [`Self::record`] may write, by its path from the run's folder.
    fn files(manifest: &Self::Manifest) -> Vec<String>;

    /// Writes the run in an empty folder, and gives what the terminal shows. The outputs are in the tasks' order.
    fn record(manifest: Self::Manifest, outputs: Vec<Self::Output>, run: &RunDetails, folder: &Path) -> Result<String>;

    /// `threads` is this training's share of the machine.
    fn train(&self, training: usize, _threads: usize) -> Result<Self::Model> {
        bail!("a {} study lists training {training}, but cannot train", Self::KIND)
    }

    /// Why the task failed in a way that the run outlives. Such an output is recorded but not cached, and the exit
    /// status is 1.
    fn failure(_output: &Self::Output) -> Option<String> {
        None
    }

    /// A failed model is given to its tasks, but not cached.
    fn is_failed_model(_model: &Self::Model) -> bool {
        false
    }

    /// Loads what the tasks of a batch share. The engine holds it until the last of them is done.
    fn load_batch(&self, _batch: usize) -> Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    /// The files of an earlier run in the folder, which this run may replace. By default, a folder holds an earlier
    /// run if the `kind` in its `manifest.json` is this one.
    fn replaceable_files(manifest: &Self::Manifest, folder: &Path) -> Vec<String> {
        let earlier = std::fs::read(folder.join(MANIFEST)).unwrap_or_default();
        let earlier: serde_json::Value = serde_json::from_slice(&earlier).unwrap_or_default();
        if earlier["kind"] == Self::KIND { Self::files(manifest) } else { Vec::new() }
    }

    /// Corrects a recorded [`RunDetails::source`], after a cached run has been written to another folder.
    fn update_source(_folder: &Path, _source: StudySource) -> Result<()> {
        Ok(())
    }
}

/// How a run was carried out.
pub struct RunDetails {
    /// Where the study and its subjects are, as seen from the run's folder. Some stored shards do not say.
    pub source: Option<StudySource>,
    pub seconds: f64,
    pub threads: usize,
    /// The share of the outputs that came from the cache.
    pub reused: f64,
    /// The user asked for compressed scores.
    pub gzip: bool,
}
