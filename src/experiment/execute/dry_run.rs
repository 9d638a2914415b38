//! Says what a run would compute, and why.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;

use super::task::{Task, TaskList};
use crate::cache::{Cache, Found, Key, Stage};
use crate::experiment::config::Request;
use crate::plugin::RecordedInputs;
use crate::support::workers;

/// The key that each task had when the study last ran, by the task's action and id.
type EarlierKeys = HashMap<String, Key>;

pub struct DryRun {
    /// `None` if the report is in the cache too.
    pub pending: Option<Vec<PendingTasks>>,
    /// The number of tasks, cached or not. Trainings do not count.
    pub total: usize,
    /// What the study calls its outputs.
    pub noun: &'static str,
}

/// Tasks of one description that would run for the same reason.
pub struct PendingTasks {
    pub action: &'static str,
    pub is_training: bool,
    pub columns: Vec<(&'static str, String)>,
    pub reason: String,
    pub count: usize,
}

/// As much of a stored model or output as tells whether it can be reused.
#[derive(Deserialize)]
struct StoredInputs {
    inputs: Option<RecordedInputs>,
}

/// Those of `tasks` that the cache lacks, after the trainings that they need and it lacks too.
pub fn pending(list: &TaskList, tasks: &[usize], request: &Request, cache: &Cache) -> Result<Vec<PendingTasks>> {
    let earlier: EarlierKeys = cache.get(Stage::Plans, &study_key(request)).unwrap_or_default();
    let missing = |stage: Stage, all: &[Task], positions: &[usize]| {
        let reasons = workers::map(positions, workers::cores(), |&position| {
            Ok(reason_to_run(&all[position], stage, list, &earlier, cache).map(|reason| (position, reason)))
        })?;
        anyhow::Ok(reasons.into_iter().flatten().collect_vec())
    };
    let missing_tasks = missing(Stage::Scores, &list.tasks, tasks)?;
    let needed = list.trainings_of(&missing_tasks.iter().map(|(position, _)| *position).collect_vec());
    let missing_trainings = missing(Stage::Models, &list.trainings, &needed)?;

    let mut counts = IndexMap::<_, usize>::new();
    for (is_training, all, missing) in [(true, &list.trainings, missing_trainings), (false, &list.tasks, missing_tasks)]
    {
        for (position, reason) in missing {
            *counts.entry((all[position].action, is_training, all[position].columns.clone(), reason)).or_default() += 1;
        }
    }
    let group =
        |((action, is_training, columns, reason), count)| PendingTasks { action, is_training, columns, reason, count };
    Ok(counts.into_iter().map(group).collect())
}

/// `None` if its output can be reused.
fn reason_to_run(task: &Task, stage: Stage, list: &TaskList, earlier: &EarlierKeys, cache: &Cache) -> Option<String> {
    let watched = list.watched_by(task);
    if watched.is_some_and(|method| !method.can_be_cached()) {
        return Some("its files are not known".into());
    }
    let changed_parts = earlier.get(&full_name(task)).map(|earlier| task.key.differences(earlier));
    Some(match (cache.look::<StoredInputs>(stage, &task.key), changed_parts.as_deref()) {
        (Found::Whole(stored), _) => match &watched?.changes_since(&stored.inputs?)[..] {
            [] => return None,
            [first, _, _, more @ ..] => format!("changed: {first}, and {} more", more.len() + 2),
            inputs => format!("changed: {}", inputs.join(", ")),
        },
        (Found::Damaged, _) => "its cache entry is damaged".into(),
        _ if cache.folder().is_none() => "the cache is off".into(),
        (_, None) => "new".into(),
        (_, Some([])) => "it failed, did not finish, or has left the cache".into(),
        (_, Some(parts)) => format!("changed: {}", parts.join(", ")),
    })
}

/// Stores the tasks' keys, so that a later dry run can say what has changed since.
pub fn remember_keys(list: &TaskList, request: &Request, cache: &Cache) {
    let keys = list.trainings.iter().chain(&list.tasks).map(|task| (full_name(task), task.key.clone()));
    cache.put(Stage::Plans, &study_key(request), &keys.collect::<EarlierKeys>());
}

fn full_name(task: &Task) -> String {
    format!("{} {}", task.action, task.id)
}

/// Without the code's version, so that an upgrade can be named as the reason.
fn study_key(request: &Request) -> Key {
    let study = request.study.canonicalize().unwrap_or_else(|_| request.study.clone());
    Key::default().with("study", &(study.to_string_lossy(), request.quick))
}
