//! The units of a study's work, each with the key under which its output is cached.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::watched::WatchedMethod;
use crate::cache::Key;

pub struct Task {
    /// A verb for `--dry-run`, such as `rank`.
    pub action: &'static str,
    /// Tells it from the other tasks of its action, and stays the same when its key changes.
    pub id: String,
    /// The headings and cells that describe it in `--dry-run`, which counts equal tasks together.
    pub columns: Vec<(&'static str, String)>,
    /// Everything that decides its output.
    pub key: Key,
    /// The position of the training whose model it needs.
    pub training: Option<usize>,
    /// Tasks of one group go to the same shard.
    pub shard_group: String,
    /// Neighbouring tasks of one batch run in turn on one thread; see `Study::load_batch`.
    pub batch: Option<usize>,
    /// The position of the outside method that computes it.
    pub watched: Option<usize>,
}

impl Task {
    /// A task on one subject, which needs no model and may go to any shard.
    pub fn new(action: &'static str, subject: &str, key: Key) -> Self {
        Self {
            action,
            id: subject.into(),
            columns: vec![("Subject", subject.into())],
            key,
            training: None,
            shard_group: format!("{action} {subject}"),
            batch: None,
            watched: None,
        }
    }
}

#[derive(Default)]
pub struct TaskList {
    /// The study's name, which names its default folder.
    pub study: String,
    /// What all shards of a run must have in common, in parts that an error can name. The tasks' keys are added.
    pub key: Key,
    /// They give models, and run only for the tasks that the cache lacks.
    pub trainings: Vec<Task>,
    pub tasks: Vec<Task>,
    pub watched: Vec<WatchedMethod>,
}

impl TaskList {
    pub fn all(&self) -> Vec<usize> {
        (0..self.tasks.len()).collect()
    }

    /// Equal for two runs just when they do the same work.
    pub fn run_key(&self) -> Key {
        self.key.clone().with("tasks", &self.tasks.iter().map(|task| task.key.digest()).collect_vec())
    }

    /// The tasks of each of `count` shards, by its number from 1. A shard with no task is left out.
    pub fn shards(&self, count: usize) -> BTreeMap<usize, Vec<usize>> {
        let groups = self.tasks.iter().map(|task| &task.shard_group).sorted().dedup().collect_vec();
        let mut shards = BTreeMap::<_, Vec<_>>::new();
        for (position, task) in self.tasks.iter().enumerate() {
            let group = groups.partition_point(|&group| *group < task.shard_group);
            shards.entry(group % count + 1).or_default().push(position);
        }
        shards
    }

    /// The trainings whose models these tasks need.
    pub fn trainings_of(&self, tasks: &[usize]) -> Vec<usize> {
        tasks.iter().filter_map(|&position| self.tasks[position].training).sorted().dedup().collect()
    }

    pub fn watched_by(&self, task: &Task) -> Option<&WatchedMethod> {
        task.watched.map(|position| &self.watched[position])
    }
}
