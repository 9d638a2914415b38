//! All the tasks of a plan, and their execution on this machine.

use std::collections::HashMap;
use std::sync::Once;

use anyhow::Result;
use itertools::{Itertools, iproduct};

use super::plan::Plan;
use super::training::{self, Fitted, Learnt, Task};
use super::turn::{Output, Turn};
use crate::cache::{Cache, Key, Stage};
use crate::learn::device;
use crate::support::progress::Progress;
use crate::support::workers;

/// Each task trains a model, and each turn scores a method. Elsewhere both go by their positions here.
pub struct Work<'a> {
    pub plan: &'a Plan,
    pub tasks: Vec<Task<'a>>,
    pub turns: Vec<Turn<'a>>,
}

/// Outputs, each with its turn's position.
#[derive(Default)]
pub struct Done {
    pub outputs: Vec<(usize, Output)>,
    /// How many of them came from the cache.
    pub reused: usize,
}

impl<'a> Work<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let mut tasks = training::tasks(plan)?;
        let pairs =
            iproduct!(&plan.members, &plan.entries).filter(|(member, entry)| entry.applies_to(member, &plan.datasets));
        let turns =
            iproduct!(pairs, &plan.seeds).map(|((member, entry), &seed)| Turn::new(plan, entry, member, seed, &tasks));
        let turns = turns.collect_vec();
        for at in turns.iter().filter(|turn| turn.wanted.curve).filter_map(|turn| turn.training) {
            tasks[at].keeps_checkpoints = true;
        }
        Ok(Self { plan, tasks, turns })
    }

    pub fn everything(&self) -> Vec<usize> {
        (0..self.turns.len()).collect()
    }

    /// Equal for two runs just when they would give the same scores and report.
    pub fn key(&self) -> Key {
        let entrants = self.plan.entries.iter().filter_map(|entry| entry.method.entrant());
        let outline = &self.plan.outline;
        let is_on_gpu = self.plan.entries.iter().any(|entry| entry.method.can_use_gpu());
        Key::of_this_build()
            .with("the study's files", &(&self.plan.sha256, &self.plan.name, &outline.claims, &outline.references))
            .with("[mutation]", &(&self.plan.mutation, &outline.mutation_claims))
            .with("$FIRSTFAIL_DEVICE", &device::wanted().filter(|_| is_on_gpu))
            .with("--quick", &self.plan.quick)
            .with(
                "the subjects",
                &(
                    self.plan.on_other_subjects,
                    self.plan.members.iter().map(|member| (&member.digest, member.record.lockbox)).collect_vec(),
                ),
            )
            .with("the entrants' files", &entrants.map(|entrant| &entrant.footprint().checksums).collect_vec())
            .with("tasks", &self.turns.iter().map(|turn| turn.key.digest()).collect_vec())
    }

    /// The turns of each of `count` shards. A model stays with its turns, so that it is trained once.
    pub fn shards(&self, count: usize) -> HashMap<usize, Vec<usize>> {
        let group = |at: &usize| {
            let turn = &self.turns[*at];
            turn.training.ok_or((&turn.member.manifest.name, turn.seed))
        };
        let groups = self.everything().into_iter().into_group_map_by(group).into_iter().sorted();
        let dealt = groups
            .enumerate()
            .flat_map(|(number, (_, turns))| turns.into_iter().map(move |at| (number % count + 1, at)));
        dealt.sorted().into_group_map()
    }

    /// The outputs that the cache has, and the turns that it lacks.
    pub fn recall(&self, turns: &[usize], cache: &Cache) -> Result<(Done, Vec<usize>)> {
        let found = workers::map(turns, workers::cores(), |&at| {
            let turn = &self.turns[at];
            let found = cache
                .get(Stage::Scores, &turn.key)
                .filter(|output: &Output| turn.entry.accepts(output.inputs.as_ref()));
            Ok(found.map(|output| (at, output)).ok_or(at))
        })?;
        let (outputs, missing): (Vec<_>, Vec<_>) = found.into_iter().partition_result();
        Ok((Done { reused: outputs.len(), outputs }, missing))
    }

    pub fn execute(&self, turns: &[usize], cache: &Cache, threads: usize) -> Result<Done> {
        let (mut done, missing) = self.recall(turns, cache)?;
        let models = self.models(&missing, cache, threads)?;
        // A subject that is not in memory is read once for all its turns. The others' turns are shared out singly.
        let same_job = |a: &usize, b: &usize| {
            let member = self.turns[*a].member;
            !member.is_resident() && std::ptr::eq(member, self.turns[*b].member)
        };
        let (jobs, progress) =
            (missing.chunk_by(same_job).collect_vec(), Progress::unless_idle("Ranking", missing.len()));
        let first_failure = Once::new();
        let outputs = workers::map(&jobs, threads, |job| {
            let project = self.turns[job[0]].member.project()?;
            let output = |&at: &usize| {
                let turn = &self.turns[at];
                let fitted = turn.training.map(|task| (&self.tasks[task], &models[&task]));
                let is_usable = |output: &Output| !output.has_failed() && turn.entry.accepts(output.inputs.as_ref());
                let output = cache.get_or(Stage::Scores, &turn.key, || turn.run(&project, fitted), is_usable)?;
                if let Some((row, error)) = output.rows.iter().find_map(|row| Some((row, row.error.as_ref()?))) {
                    first_failure.call_once(|| {
                        eprintln!(
                            "warning: `{}` failed on {}, and the study goes on: {error}",
                            row.method, row.name.project
                        )
                    });
                }
                progress.iter().for_each(Progress::step);
                Ok((at, output))
            };
            job.iter().map(output).collect::<Result<Vec<_>>>()
        })?;
        done.outputs.extend(outputs.into_iter().flatten());
        Ok(done)
    }

    /// The tasks whose models the turns need.
    pub fn tasks_of(&self, turns: &[usize]) -> Vec<usize> {
        turns.iter().filter_map(|&at| self.turns[at].training).sorted().dedup().collect()
    }

    fn models(&self, turns: &[usize], cache: &Cache, threads: usize) -> Result<HashMap<usize, Fitted>> {
        let is_usable = |at: usize, fitted: &Fitted| {
            let entry = self.tasks[at].entries[0];
            !matches!(fitted.learnt, Learnt::Failed(_)) && entry.accepts(fitted.inputs.as_ref())
        };
        let recalled = |at: usize| {
            let found = cache.get(Stage::Models, &self.tasks[at].full_key()).filter(|fitted| is_usable(at, fitted));
            found.map(|fitted| (at, fitted)).ok_or(at)
        };
        let (known, missing): (Vec<_>, Vec<_>) = self.tasks_of(turns).into_iter().map(recalled).partition_result();
        let progress = Progress::unless_idle("Training", missing.len());
        let trained = workers::map(&missing, threads, |&at| {
            let task = &self.tasks[at];
            let fitted = cache.get_or(
                Stage::Models,
                &task.full_key(),
                || task.run(self.plan),
                |fitted| is_usable(at, fitted),
            )?;
            progress.iter().for_each(Progress::step);
            Ok((at, fitted))
        })?;
        Ok(known.into_iter().chain(trained).collect())
    }
}
