//! Trains the models of a study: one for each learner, fold and seed.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::entries::Entry;
use super::member::Member;
use super::plan::Plan;
use super::stand_ins;
use crate::cache::Key;
use crate::episode::Training;
use crate::learn::{Weights, device};
use crate::plugin::{Failure, Inputs, ModelFiles};
use crate::prioritize::{Entrant, Trained};
use crate::record::exhibits::CHECKPOINTS;
use crate::record::manifest::TrainingRecord;

pub struct Task<'a> {
    /// Methods that differ only in their ranker.
    pub entries: Vec<&'a Entry>,
    teachers: Vec<&'a Member>,
    /// The fold that the model is scored on, and so never sees.
    pub fold: usize,
    pub seed: u64,
    /// What decides the model.
    pub key: Key,
    /// A figure looks at other epochs than the best.
    pub keeps_checkpoints: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Learnt {
    /// The other folds have too few faults.
    Nothing,
    /// Each checkpoint with the number of steps that it stands for.
    Weights {
        best: Weights,
        checkpoints: Vec<(usize, Weights)>,
    },
    Files(ModelFiles),
    Failed(Failure),
}

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    pub learnt: Learnt,
    pub record: Option<TrainingRecord>,
    pub inputs: Option<Inputs>,
}

pub fn tasks(plan: &Plan) -> Result<Vec<Task<'_>>> {
    let learner = |entry: &Entry| Some((entry.kind(), entry.method.training_key()?));
    let learned = plan.entries.iter().filter_map(|entry| Some((learner(entry)?, entry))).collect_vec();
    let folds = plan.members.iter().map(|member| member.record.fold).sorted().dedup().collect_vec();
    let mut tasks = Vec::new();
    for ((learner, lead), fold) in iproduct!(learned.iter().unique_by(|entry| &entry.0), folds) {
        let entries = learned.iter().filter(|entry| entry.0 == *learner).map(|entry| entry.1).collect_vec();
        let (own, mut teachers): (Vec<&Member>, Vec<&Member>) =
            plan.members.iter().partition(|member| member.record.fold == fold);
        teachers.retain(|member| {
            let suits =
                if lead.kind().knows_change() { member.has_located_faults } else { !member.manifest.change_only };
            suits && lead.method.lacks(member.available).is_none()
        });
        let [taught, scored] =
            [&teachers, &own].map(|members| members.iter().map(|member| &member.manifest).collect_vec());
        plan.split.by.check_unseen(&taught, &scored)?;
        let key = lead
            .code
            .clone()
            .with("parameters", learner)
            .with("training subjects", &teachers.iter().map(|member| &member.digest).collect_vec())
            .with("split", &(fold, plan.split.training_tests));
        tasks.extend(plan.seeds.iter().map(|&seed| Task {
            entries: entries.clone(),
            teachers: teachers.clone(),
            fold,
            seed,
            key: key.clone().with("seed", &seed),
            keeps_checkpoints: false,
        }));
    }
    Ok(tasks)
}

impl Task<'_> {
    pub fn serves(&self, entry: &Entry, member: &Member, seed: u64) -> bool {
        (self.fold, self.seed) == (member.record.fold, seed) && self.entries.iter().any(|&own| std::ptr::eq(own, entry))
    }

    /// What it is stored under.
    pub fn full_key(&self) -> Key {
        self.key.clone().with("figures", &self.keeps_checkpoints)
    }

    pub fn run(&self, plan: &Plan) -> Result<Fitted> {
        let (method, knows_change) = (&self.entries[0].method, self.entries[0].kind().knows_change());
        let fitted = |learnt, record| Fitted { learnt, record, inputs: self.entries[0].inputs() };
        let others = stand_ins::choose(&self.teachers, plan.split.training_tests, knows_change, self.seed)?;
        let Some(training) =
            Training::new(&others.iter().map(AsRef::as_ref).collect_vec(), method.ablation, knows_change, self.seed)
        else {
            return Ok(fitted(Learnt::Nothing, None));
        };
        let [trained_on, validated_on] = method.families(&training);
        let mut record = TrainingRecord {
            methods: Vec::new(),
            knows_change,
            fold: self.fold,
            seed: self.seed,
            trained_on,
            validated_on,
            epochs: 0,
            best_epoch: 0,
            converged: true,
            seconds: 0.0,
            gpu: method.can_use_gpu().then(device::open).transpose()?.flatten(),
        };
        let started = Instant::now();
        let learnt = if let Some(Entrant::Program(program)) = method.entrant() {
            match Failure::apart(program.train(&training, &method.parameters))? {
                Ok(saved) => Learnt::Files(saved),
                Err(failure) => return Ok(fitted(Learnt::Failed(failure), None)),
            }
        } else {
            let trained = method.train(&training).context("a method with a model trains")?;
            (record.epochs, record.best_epoch, record.converged) =
                (trained.epochs.len(), trained.best + 1, trained.converged);
            self.kept(&trained)
        };
        record.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(fitted(learnt, Some(record)))
    }

    fn kept(&self, Trained { epochs, best, .. }: &Trained) -> Learnt {
        let steps = (1..=CHECKPOINTS).filter(|_| self.keeps_checkpoints);
        let spaced = steps.map(|step| (step * epochs.len()).div_ceil(CHECKPOINTS) - 1).dedup_with_count();
        let checkpoints = spaced.map(|(count, epoch)| (count, epochs[epoch].clone())).collect();
        Learnt::Weights { best: epochs[*best].clone(), checkpoints }
    }
}
