//! Trains the models of a study: one for each learner, fold and seed, and with `/own-dataset` for each dataset too.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::version_sampling;
use crate::cache::Key;
use crate::episode::{Setting, TrainingData};
use crate::experiment::plan::{Plan, PlannedMethod, StudySubject};
use crate::learn::{Weights, device};
use crate::plugin::{ExternalFailure, ModelFiles};
use crate::prioritize::{ExternalMethod, TrainedWeights};
use crate::record::figure_data::CHECKPOINTS;
use crate::record::manifest::TrainingRecord;

/// Methods and subjects are given by their positions in the plan.
pub struct TrainingTask {
    /// They differ only in their ranker, and so share the model.
    pub methods: Vec<usize>,
    training_subjects: Vec<usize>,
    scored_subjects: Vec<usize>,
    /// The fold that the model is scored on, and so never sees.
    pub fold: usize,
    pub seed: u64,
    /// The public dataset that it keeps to, with `/own-dataset`.
    pub dataset: Option<String>,
    /// What decides the model.
    pub model_key: Key,
    /// A figure looks at other epochs than the best.
    pub keeps_checkpoints: bool,
}

#[derive(Serialize, Deserialize)]
pub enum TrainedModel {
    /// The other folds have too few faults to train on.
    Nothing,
    /// Each checkpoint with the number of steps that it stands for.
    Weights {
        best: Weights,
        checkpoints: Vec<(usize, Weights)>,
    },
    /// What a user's program saved.
    Files(ModelFiles),
    Failed(ExternalFailure),
}

#[derive(Serialize, Deserialize)]
pub struct TrainingOutput {
    pub model: TrainedModel,
    pub record: Option<TrainingRecord>,
}

pub fn all(plan: &Plan) -> Result<Vec<TrainingTask>> {
    let learner_of = |planned: &PlannedMethod| {
        Some((planned.setting_kind(), planned.method.training_key()?, planned.method.own_dataset))
    };
    let learners = plan.methods.iter().map(learner_of).collect_vec();
    let folds = plan.subjects.iter().map(|subject| subject.record.fold).sorted().dedup().collect_vec();
    let mut tasks = Vec::new();
    let datasets = plan.subjects.iter().map(|subject| Some(&subject.manifest.dataset)).unique().collect_vec();
    // `None` stands for all datasets together.
    let with_datasets = learners.iter().flatten().unique().flat_map(|learner @ (_, _, own_dataset)| {
        let datasets = if *own_dataset { datasets.clone() } else { vec![None] };
        datasets.into_iter().map(move |dataset| (learner, dataset))
    });
    for ((learner, dataset), fold) in iproduct!(with_datasets.collect_vec(), folds) {
        let methods = learners.iter().positions(|other| other.as_ref() == Some(learner)).collect_vec();
        let lead = &plan.methods[methods[0]];
        let is_of_dataset = |subject: &StudySubject| dataset.is_none_or(|own| *own == subject.manifest.dataset);
        let scored_subjects = plan
            .subjects
            .iter()
            .positions(|subject| subject.record.fold == fold && is_of_dataset(subject))
            .collect_vec();
        if scored_subjects.is_empty() {
            continue;
        }
        let scored = || scored_subjects.iter().map(|&position| &plan.subjects[position]);
        let can_train = |subject: &StudySubject| {
            let suits = match lead.setting_kind() {
                Setting::Blind => !subject.manifest.change_only,
                Setting::Change(_) => subject.has_located_faults,
                // Even in a split by version, since another history of the family may hold later commits.
                _ if scored().any(|other| other.manifest.family == subject.manifest.family) => false,
                setting => subject.has_episodes(setting, subject.manifest.history_dataset()),
            };
            subject.record.fold != fold
                && is_of_dataset(subject)
                && suits
                && lead.method.can_train_on(subject.available)
        };
        let training_subjects = plan.subjects.iter().positions(can_train).collect_vec();
        let trained_on = || training_subjects.iter().map(|&position| &plan.subjects[position]);
        plan.split.by.check_unseen(
            &trained_on().map(|subject| &subject.manifest).collect_vec(),
            &scored().map(|subject| &subject.manifest).collect_vec(),
        )?;
        let key = lead
            .code
            .clone()
            .with("parameters", learner)
            .with("training subjects", &trained_on().map(|subject| subject.digest_for(&lead.method)).collect_vec())
            .with("split", &(fold, plan.split.training_tests));
        tasks.extend(plan.seeds.iter().map(|&seed| TrainingTask {
            methods: methods.clone(),
            training_subjects: training_subjects.clone(),
            scored_subjects: scored_subjects.clone(),
            fold,
            seed,
            dataset: dataset.cloned().flatten(),
            model_key: key.clone().with("seed", &seed),
            keeps_checkpoints: false,
        }));
    }
    Ok(tasks)
}

impl TrainingTask {
    pub fn serves(&self, method: usize, subject: usize, seed: u64) -> bool {
        self.seed == seed && self.methods.contains(&method) && self.scored_subjects.binary_search(&subject).is_ok()
    }

    /// What its output is stored under.
    pub fn key(&self) -> Key {
        self.model_key.clone().with("figures", &self.keeps_checkpoints)
    }

    pub fn run(&self, plan: &Plan) -> Result<TrainingOutput> {
        let lead = &plan.methods[self.methods[0]];
        let (method, knows_change) = (&lead.method, lead.setting_kind().knows_change());
        let subjects = self.training_subjects.iter().map(|&position| &plan.subjects[position]).collect_vec();
        if lead.setting_kind().orders_builds() {
            return self.run_on_builds(lead, &subjects);
        }
        let others = version_sampling::choose(&subjects, plan.split.training_tests, knows_change, self.seed)?;
        let Some(training) = TrainingData::new(
            &others.iter().map(AsRef::as_ref).collect_vec(),
            method.ablation,
            knows_change,
            self.seed,
        ) else {
            return Ok(TrainingOutput { model: TrainedModel::Nothing, record: None });
        };
        let [trained_on, validated_on] = method.families(&training);
        let gpu = method.can_use_gpu().then(device::open).transpose()?.flatten();
        let mut record = TrainingRecord { trained_on, validated_on, gpu, ..self.blank_record(lead) };
        let started = Instant::now();
        let model = if let Some(ExternalMethod::Program(program)) = method.external() {
            match ExternalFailure::separate(program.train(&training, &method.training_parameters()))? {
                Ok(saved) => TrainedModel::Files(saved),
                Err(failure) => return Ok(TrainingOutput { model: TrainedModel::Failed(failure), record: None }),
            }
        } else {
            let trained = method.train(&training).context("a method with a model trains")?;
            (record.epochs, record.best_epoch, record.converged) =
                (trained.epochs.len(), trained.best + 1, trained.converged);
            self.weights_to_keep(&trained)
        };
        record.seconds = seconds_since(started);
        Ok(TrainingOutput { model, record: Some(record) })
    }

    fn run_on_builds(&self, lead: &PlannedMethod, subjects: &[&StudySubject]) -> Result<TrainingOutput> {
        if subjects.is_empty() {
            return Ok(TrainingOutput { model: TrainedModel::Nothing, record: None });
        }
        let (method, started) = (&lead.method, Instant::now());
        let projects = subjects.iter().map(|subject| subject.project()).collect::<Result<Vec<_>>>()?;
        let builds = projects.iter().map(|project| method.builds(project, lead.setting_kind())).collect_vec();
        let model = if let Some(ExternalMethod::Program(program)) = method.external() {
            match ExternalFailure::separate(program.train_on_builds(&builds, &method.training_parameters(), self.seed))?
            {
                Ok(saved) => TrainedModel::Files(saved),
                Err(failure) => return Ok(TrainingOutput { model: TrainedModel::Failed(failure), record: None }),
            }
        } else {
            let best = method.train_on_builds(&builds, self.seed).context("a method with a model trains")??;
            TrainedModel::Weights { best, checkpoints: Vec::new() }
        };
        let record = TrainingRecord {
            trained_on: builds.iter().map(|builds| builds.family.to_owned()).unique().collect(),
            seconds: seconds_since(started),
            ..self.blank_record(lead)
        };
        Ok(TrainingOutput { model, record: Some(record) })
    }

    fn blank_record(&self, lead: &PlannedMethod) -> TrainingRecord {
        TrainingRecord {
            methods: Vec::new(),
            knows_change: lead.setting_kind().knows_change(),
            knows_commit: lead.setting_kind().knows_commit(),
            fold: self.fold,
            seed: self.seed,
            trained_on: Vec::new(),
            validated_on: Vec::new(),
            epochs: 0,
            best_epoch: 0,
            converged: true,
            seconds: 0.0,
            gpu: None,
        }
    }

    fn weights_to_keep(&self, TrainedWeights { epochs, best, .. }: &TrainedWeights) -> TrainedModel {
        let steps = (1..=CHECKPOINTS).filter(|_| self.keeps_checkpoints);
        let spaced = steps.map(|step| (step * epochs.len()).div_ceil(CHECKPOINTS) - 1).dedup_with_count();
        let checkpoints = spaced.map(|(count, epoch)| (count, epochs[epoch].clone())).collect();
        TrainedModel::Weights { best: epochs[*best].clone(), checkpoints }
    }
}

fn seconds_since(started: Instant) -> f64 {
    started.elapsed().as_millis() as f64 / 1000.0
}
