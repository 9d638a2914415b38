//! The prioritization study, as the engine sees it.

use std::any::Any;
use std::path::Path;

use anyhow::Result;
use itertools::{Itertools, iproduct};

use super::scoring_task::{ScoringOutput, ScoringTask};
use super::training_task::{self, TrainedModel, TrainingOutput, TrainingTask};
use super::{precomputed_orders, recording};
use crate::cache::{Cache, Key};
use crate::experiment::config::Request;
use crate::experiment::config::study_file::StudyFile;
use crate::experiment::execute::{RunDetails, Study, Task, TaskList, WatchedMethod};
use crate::experiment::plan::{Plan, PlannedMethod, cautions};
use crate::formats::scores::Better;
use crate::formats::toml_file::TomlFile;
use crate::learn::device;
use crate::prioritize::Method;
use crate::record::folder::{files_of_a_run, scores_name, scores_name_in};
use crate::record::manifest::{self, RunRecord, StudySource};

pub struct Prioritization {
    pub plan: Plan,
    trainings: Vec<TrainingTask>,
    scorings: Vec<ScoringTask>,
}

impl Prioritization {
    pub fn from_plan(plan: Plan) -> Result<Self> {
        if plan.has_all_subjects() {
            precomputed_orders::warn_of_mismatched_files(&plan.methods, &plan.subjects);
        }
        cautions::lockbox_in_development(&plan).inspect(|warning| eprintln!("warning: {warning}"));
        let mut trainings = training_task::all(&plan)?;
        let pairs = iproduct!(0..plan.subjects.len(), 0..plan.methods.len())
            .filter(|&(subject, method)| plan.methods[method].applies_to(&plan.subjects[subject], &plan.datasets));
        let scorings = iproduct!(pairs, &plan.seeds)
            .map(|((subject, method), &seed)| ScoringTask::new(&plan, method, subject, seed, &trainings))
            .collect_vec();
        for training in scorings.iter().filter(|task| task.figure_needs.curve).filter_map(|task| task.training) {
            trainings[training].keeps_checkpoints = true;
        }
        Ok(Self { plan, trainings, scorings })
    }

    pub fn task_count(&self) -> usize {
        self.scorings.len()
    }

    pub fn method_of(&self, task: usize) -> &Method {
        &self.plan.methods[self.scorings[task].method].method
    }

    fn run_key(&self) -> Key {
        let (plan, outline) = (&self.plan, &self.plan.outline);
        let external = plan.methods.iter().filter_map(|planned| planned.method.external());
        let is_on_gpu = plan.methods.iter().any(|planned| planned.method.can_use_gpu());
        let subjects = plan
            .subjects
            .iter()
            .map(|subject| (&subject.digest, &subject.manifest.checksums, subject.record.lockbox))
            .collect_vec();
        Key::of_scoring_code()
            .with("the study's files", &(&plan.sha256, &plan.name, &outline.claims, &outline.references))
            .with("$FIRSTFAIL_DEVICE", &device::wanted().filter(|_| is_on_gpu))
            .with("--quick", &plan.quick)
            .with("the subjects", &(plan.on_other_subjects, subjects))
            .with("the entrants' files", &external.map(|method| &method.tracked_files().checksums).collect_vec())
    }
}

/// `detail` tells the task from the others of its method.
fn method_task(
    action: &'static str,
    planned: &PlannedMethod,
    detail: &str,
    key: Key,
    watched: &[WatchedMethod],
) -> Task {
    let (method, setting) = (&planned.method, planned.setting_kind());
    Task {
        columns: vec![("Method", method.name.clone()), ("Setting", setting.to_string())],
        watched: method.external().and(watched.iter().position(|watched| watched.name == method.base)),
        ..Task::new(action, &format!("{} {setting} {detail}", method.name), key)
    }
}

impl Study for Prioritization {
    const KIND: &'static str = "prioritization";
    const OUTPUT_NOUN: &'static str = "rankings";
    const PROGRESS_LABEL: &'static str = "Ranking";
    const GATE_METRIC: Option<(&'static str, Better)> = Some(("apfd", Better::Higher));
    const HAS_HISTORY: bool = true;

    type Config = StudyFile;
    type Manifest = RunRecord;
    type Model = TrainingOutput;
    type Output = ScoringOutput;

    fn new(config: StudyFile, file: &TomlFile, request: &Request, cache: &Cache) -> Result<Self> {
        Self::from_plan(Plan::new(&config, file, request, cache)?)
    }

    fn manifest(&self) -> RunRecord {
        recording::of_plan(&self.plan)
    }

    fn tasks(&self) -> TaskList {
        let plan = &self.plan;
        let watch = |PlannedMethod { method, .. }: &PlannedMethod| {
            Some(WatchedMethod { name: method.base.clone(), entrant: method.external()?.clone() })
        };
        let watched = plan.methods.iter().filter_map(watch).unique_by(|method| method.name.clone()).collect_vec();
        let training = |task: &TrainingTask| {
            let detail = format!("{} {}", task.fold, task.seed);
            let detail = task.dataset.as_ref().map_or(detail.clone(), |dataset| format!("{detail} {dataset}"));
            method_task("train", &plan.methods[task.methods[0]], &detail, task.key(), &watched)
        };
        let scoring = |task: &ScoringTask| {
            let subject = &plan.subjects[task.subject];
            let detail = format!("{} {}", subject.manifest.name, task.seed);
            Task {
                training: task.training,
                // A model stays with its rankings, so that it is trained once.
                shard_group: task
                    .training
                    .map_or(format!("subject {detail}"), |training| format!("model {training:08}")),
                // A subject that does not stay in memory is read once for all its tasks.
                batch: (!subject.is_resident()).then_some(task.subject),
                ..method_task("rank", &plan.methods[task.method], &detail, task.key.clone(), &watched)
            }
        };
        TaskList {
            study: plan.name.clone(),
            key: self.run_key(),
            trainings: self.trainings.iter().map(training).collect(),
            tasks: self.scorings.iter().map(scoring).collect(),
            watched,
        }
    }

    fn train(&self, training: usize, _threads: usize) -> Result<TrainingOutput> {
        self.trainings[training].run(&self.plan)
    }

    fn load_batch(&self, subject: usize) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.plan.subjects[subject].project()?))
    }

    fn compute(&self, task: usize, model: Option<&TrainingOutput>) -> Result<ScoringOutput> {
        let task = &self.scorings[task];
        task.run(&self.plan, task.training.map(|training| &self.trainings[training]).zip(model))
    }

    fn failure(output: &ScoringOutput) -> Option<String> {
        let (row, error) = output.rows.iter().find_map(|row| Some((row, row.error.as_ref()?)))?;
        Some(format!("`{}` failed on {}, and the study goes on: {error}", row.method, row.name.project))
    }

    fn is_failed_model(output: &TrainingOutput) -> bool {
        matches!(output.model, TrainedModel::Failed(_))
    }

    fn files(record: &RunRecord) -> Vec<String> {
        // The plain name counts even with --gzip, since a scores.csv would be read in place of the packed scores.
        files_of_a_run(&record.outline, scores_name(false)).collect()
    }

    fn replaceable_files(record: &RunRecord, folder: &Path) -> Vec<String> {
        match manifest::has_damaged_manifest(folder) {
            // The same study has the same files.
            true => files_of_a_run(&record.outline, scores_name_in(folder)).collect(),
            false => manifest::files_in(folder),
        }
    }

    fn record(record: RunRecord, outputs: Vec<ScoringOutput>, run: &RunDetails, folder: &Path) -> Result<String> {
        recording::write(record, outputs, run, folder)
    }

    fn update_source(folder: &Path, source: StudySource) -> Result<()> {
        RunRecord { source: Some(source), ..RunRecord::load(folder)? }.save(folder)
    }
}
