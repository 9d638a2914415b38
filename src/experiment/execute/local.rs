//! Runs tasks on this machine, taking from the cache what it has.

use std::collections::HashMap;
use std::sync::Once;

use anyhow::Result;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::planned::PlannedStudy;
use super::study::Study;
use super::task::{Task, TaskList};
use super::watched::WatchedMethod;
use crate::cache::{Cache, Stage};
use crate::plugin::RecordedInputs;
use crate::support::progress::Progress;
use crate::support::workers;

/// A task's output or a training's model, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Computed<T> {
    pub value: T,
    /// The outside method that computed it, if one did.
    pub method: Option<String>,
    /// What that method read; see [`WatchedMethod::inputs`].
    pub inputs: Option<RecordedInputs>,
}

/// Outputs, each with its task's position.
pub struct Finished<Output> {
    pub outputs: Vec<(usize, Computed<Output>)>,
    /// How many of them came from the cache.
    pub reused: usize,
}

impl<T> Computed<T> {
    fn new(value: T, watched: Option<&WatchedMethod>) -> Self {
        Self {
            value,
            method: watched.map(|method| method.name.clone()),
            inputs: watched.and_then(WatchedMethod::inputs),
        }
    }

    /// Whether all that it read besides its key is still the same.
    pub(super) fn is_current(&self, task: &Task, list: &TaskList) -> bool {
        list.watched_by(task).is_none_or(|method| method.accepts(self.inputs.as_ref()))
    }
}

/// One stage of the cache, as the tasks or the trainings of a list use it.
struct StageCache<'a, T> {
    cache: &'a Cache,
    stage: Stage,
    list: &'a TaskList,
    is_failed: fn(&T) -> bool,
}

impl<T: Serialize + DeserializeOwned> StageCache<'_, T> {
    fn is_usable(&self, task: &Task, computed: &Computed<T>) -> bool {
        !(self.is_failed)(&computed.value) && computed.is_current(task, self.list)
    }

    fn get(&self, task: &Task) -> Option<Computed<T>> {
        self.cache.get(self.stage, &task.key).filter(|found| self.is_usable(task, found))
    }

    fn get_or(&self, task: &Task, compute: &dyn Fn() -> Result<T>) -> Result<Computed<T>> {
        let compute = || Ok(Computed::new(compute()?, self.list.watched_by(task)));
        self.cache.get_or(self.stage, &task.key, compute, |computed| self.is_usable(task, computed))
    }
}

impl<S: Study> PlannedStudy<S> {
    pub fn run_locally(&self, tasks: &[usize], cache: &Cache, threads: usize) -> Result<Finished<S::Output>> {
        let (mut finished, missing) = self.cached_outputs(tasks, cache)?;
        let models = self.models_for(&missing, cache, threads)?;
        let batch_of = |position: usize| self.list.tasks[position].batch;
        let batches = missing.chunk_by(|&a, &b| batch_of(a).is_some() && batch_of(a) == batch_of(b)).collect_vec();
        let (progress, first_failure) = (Progress::unless_empty(S::PROGRESS_LABEL, missing.len()), Once::new());
        let run_task = |&position: &usize| {
            let task = &self.list.tasks[position];
            let model = task.training.map(|training| &models[&training]);
            let output = self.output_cache(cache).get_or(task, &|| self.study.compute(position, model))?;
            if let Some(failure) = S::failure(&output.value) {
                first_failure.call_once(|| eprintln!("warning: {failure}"));
            }
            progress.iter().for_each(Progress::step);
            Ok((position, output))
        };
        let computed = workers::map(&batches, threads, |batch| {
            let _shared = batch_of(batch[0]).map(|number| self.study.load_batch(number)).transpose()?;
            batch.iter().map(run_task).collect::<Result<Vec<_>>>()
        })?;
        finished.outputs.extend(computed.into_iter().flatten());
        Ok(finished)
    }

    /// The outputs that the cache has, and the tasks that it lacks.
    pub(super) fn cached_outputs(&self, tasks: &[usize], cache: &Cache) -> Result<(Finished<S::Output>, Vec<usize>)> {
        let found = workers::map(tasks, workers::cores(), |&position| {
            let output = self.output_cache(cache).get(&self.list.tasks[position]);
            Ok(output.map(|output| (position, output)).ok_or(position))
        })?;
        let (outputs, missing): (Vec<_>, Vec<_>) = found.into_iter().partition_result();
        Ok((Finished { reused: outputs.len(), outputs }, missing))
    }

    fn output_cache<'a>(&'a self, cache: &'a Cache) -> StageCache<'a, S::Output> {
        StageCache { cache, stage: Stage::Scores, list: &self.list, is_failed: |output| S::failure(output).is_some() }
    }

    /// By the position of the training.
    fn models_for(&self, tasks: &[usize], cache: &Cache, threads: usize) -> Result<HashMap<usize, S::Model>> {
        let cache = StageCache { cache, stage: Stage::Models, list: &self.list, is_failed: S::is_failed_model };
        let cached = |position: usize| {
            cache.get(&self.list.trainings[position]).map(|model| (position, model.value)).ok_or(position)
        };
        let (known, missing): (Vec<_>, Vec<_>) =
            self.list.trainings_of(tasks).into_iter().map(cached).partition_result();
        let progress = Progress::unless_empty("Training", missing.len());
        let trained = workers::map(&missing, threads, |&position| {
            let train = || self.study.train(position, (threads / missing.len()).max(1));
            let model = cache.get_or(&self.list.trainings[position], &train)?;
            progress.iter().for_each(Progress::step);
            Ok((position, model.value))
        })?;
        Ok(known.into_iter().chain(trained).collect())
    }
}
