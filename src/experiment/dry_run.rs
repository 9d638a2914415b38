//! Says what a run would compute, and why.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use super::entries::Entry;
use super::work::Work;
use crate::cache::{Cache, Found, Key, Stage};
use crate::episode::Setting;
use crate::plugin::{Inputs, Program};
use crate::support::workers;

/// The key that each task had when the study last ran, by the task's name.
type Memo = HashMap<String, Key>;

/// Tasks of one method that would run for the same reason.
pub struct Due {
    pub stage: &'static str,
    pub method: String,
    pub setting: Setting,
    pub why: String,
    pub tasks: usize,
}

/// As much of a model or of scores as tells whether they can be reused.
#[derive(Deserialize)]
struct Stored {
    inputs: Inputs,
}

struct Step<'a> {
    stage: Stage,
    entry: &'a Entry,
    name: String,
    key: Key,
}

/// Of `turns`, those that the cache lacks, with the models that they need and it lacks too.
pub fn due(work: &Work, turns: &[usize], cache: &Cache) -> Result<Vec<Due>> {
    let memo: Memo = cache.get(Stage::Plans, &memo_key(work)).unwrap_or_default();
    let why = |step: &Step| {
        let changed = memo.get(&step.name).map(|earlier| step.key.differences(earlier));
        Ok(Some(match (cache.look::<Stored>(step.stage, &step.key), changed.as_deref()) {
            _ if !step.entry.program().is_none_or(Program::can_be_cached) => "its files are not known".into(),
            (Found::Whole(stored), _) => {
                match &step.entry.program().map(|own| own.reads.differences(&stored.inputs)).unwrap_or_default()[..] {
                    [] => return Ok(None),
                    [first, _, _, more @ ..] => format!("changed: {first}, and {} more", more.len() + 2),
                    parts => format!("changed: {}", parts.join(", ")),
                }
            }
            (Found::Damaged, _) => "its cache entry is damaged".into(),
            _ if cache.folder().is_none() => "the cache is off".into(),
            (_, None) => "new".into(),
            (_, Some([])) => "it failed, did not finish, or has left the cache".into(),
            (_, Some(parts)) => format!("changed: {}", parts.join(", ")),
        }))
    };
    let rankings = turns.iter().map(|&at| ranking(work, at)).collect_vec();
    let reasons = workers::map(&rankings, workers::cores(), why)?;
    let missing = turns.iter().zip(&reasons).filter(|turn| turn.1.is_some()).map(|turn| *turn.0).collect_vec();
    let trainings = work.tasks_of(&missing).into_iter().map(|at| training(work, at)).collect_vec();
    let all =
        trainings.iter().zip(workers::map(&trainings, workers::cores(), why)?).chain(rankings.iter().zip(reasons));
    let lines = all.filter_map(|(step, why)| {
        Some((
            if step.stage == Stage::Models { "train" } else { "rank" },
            &step.entry.method.name,
            step.entry.kind(),
            why?,
        ))
    });
    let lines = lines.collect_vec();
    let counts = lines.iter().counts();
    let due = |line: &(&'static str, &String, Setting, String)| Due {
        stage: line.0,
        method: line.1.clone(),
        setting: line.2,
        why: line.3.clone(),
        tasks: counts[line],
    };
    Ok(lines.iter().unique().map(due).collect())
}

pub fn remember(work: &Work, cache: &Cache) {
    let steps =
        (0..work.tasks.len()).map(|at| training(work, at)).chain((0..work.turns.len()).map(|at| ranking(work, at)));
    cache.put(Stage::Plans, &memo_key(work), &steps.map(|step| (step.name, step.key)).collect::<Memo>());
}

/// Without the code's version, so that an upgrade can be named as the reason.
fn memo_key(work: &Work) -> Key {
    let request = &work.plan.request;
    let study = request.study.canonicalize().unwrap_or_else(|_| request.study.clone());
    Key::default().with("study", &(study.to_string_lossy(), request.quick))
}

fn training<'a>(work: &'a Work, at: usize) -> Step<'a> {
    let (task, entry) = (&work.tasks[at], work.tasks[at].entries[0]);
    let name = format!("train {} {} {} {}", entry.method.name, entry.kind(), task.fold, task.seed);
    Step { stage: Stage::Models, entry, name, key: task.full_key() }
}

fn ranking<'a>(work: &'a Work, at: usize) -> Step<'a> {
    let (turn, entry) = (&work.turns[at], work.turns[at].entry);
    let name = format!("rank {} {} {} {}", entry.method.name, entry.kind(), turn.member.manifest.name, turn.seed);
    Step { stage: Stage::Scores, entry, name, key: turn.key.clone() }
}
