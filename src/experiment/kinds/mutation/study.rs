//! The mutation study, as the engine sees it. Its tasks are those of a prioritization study, and then its analyses.

use std::any::Any;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::analysis::AnalysisTask;
use super::extra_subjects::ExtraSubjects;
use crate::cache::Cache;
use crate::experiment::config::Request;
use crate::experiment::config::study_file::StudyFile;
use crate::experiment::execute::{RunDetails, Study, TaskList};
use crate::experiment::kinds::prioritization::{Prioritization, ScoringOutput, TrainingOutput};
use crate::experiment::plan::Plan;
use crate::formats::toml_file::TomlFile;
use crate::learn::kills::KillModel;
use crate::mutation::findings::MutationFindings;
use crate::record::manifest::{RunRecord, StudySource};

pub struct Mutation {
    rankings: Prioritization,
    analyses: Vec<AnalysisTask>,
    /// The kinds of model that predict kills.
    models: Vec<KillModel>,
}

/// Untagged, so that a ranking is stored just as a prioritization study stores it, and the two share the cache.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum MutationOutput {
    Ranking(Box<ScoringOutput>),
    Analysis(MutationFindings),
}

impl Study for Mutation {
    const KIND: &'static str = "mutation";
    const OUTPUT_NOUN: &'static str = "rankings and analyses";
    const PROGRESS_LABEL: &'static str = "Ranking and analysing";
    const HAS_HISTORY: bool = true;

    type Config = StudyFile;
    type Manifest = RunRecord;
    type Model = TrainingOutput;
    type Output = MutationOutput;

    fn new(config: StudyFile, file: &TomlFile, request: &Request, cache: &Cache) -> Result<Self> {
        let plan = Plan::new(&config, file, request, cache)?;
        let config = config.mutation.context("a mutation study has [mutation]")?;
        let models = config.models.iter().copied().unique().collect_vec();
        let analyses = AnalysisTask::all(&plan, ExtraSubjects::find(&config, file, &plan)?, &models);
        Ok(Self { rankings: Prioritization::from_plan(plan)?, analyses, models })
    }

    fn manifest(&self) -> RunRecord {
        self.rankings.manifest()
    }

    fn tasks(&self) -> TaskList {
        let (plan, mut list) = (&self.rankings.plan, self.rankings.tasks());
        list.key = list.key.with("[mutation]", &plan.outline.mutation_claims);
        list.tasks.extend(self.analyses.iter().map(|analysis| analysis.describe(plan, &self.models)));
        list
    }

    fn train(&self, training: usize, threads: usize) -> Result<TrainingOutput> {
        self.rankings.train(training, threads)
    }

    fn load_batch(&self, batch: usize) -> Result<Box<dyn Any>> {
        self.rankings.load_batch(batch)
    }

    fn compute(&self, task: usize, model: Option<&TrainingOutput>) -> Result<MutationOutput> {
        Ok(match task.checked_sub(self.rankings.task_count()) {
            None => MutationOutput::Ranking(Box::new(self.rankings.compute(task, model)?)),
            Some(analysis) => MutationOutput::Analysis(self.analyses[analysis].run(&self.rankings.plan, &self.models)?),
        })
    }

    fn failure(output: &MutationOutput) -> Option<String> {
        match output {
            MutationOutput::Ranking(ranking) => Prioritization::failure(ranking),
            MutationOutput::Analysis(_) => None,
        }
    }

    fn is_failed_model(model: &TrainingOutput) -> bool {
        Prioritization::is_failed_model(model)
    }

    fn files(record: &RunRecord) -> Vec<String> {
        Prioritization::files(record)
    }

    fn replaceable_files(record: &RunRecord, folder: &Path) -> Vec<String> {
        Prioritization::replaceable_files(record, folder)
    }

    fn record(mut record: RunRecord, outputs: Vec<MutationOutput>, run: &RunDetails, folder: &Path) -> Result<String> {
        let (mut rankings, mut all) = (Vec::new(), MutationFindings::default());
        for output in outputs {
            match output {
                MutationOutput::Ranking(ranking) => rankings.push(*ranking),
                MutationOutput::Analysis(MutationFindings { subjects, predictions, releases, costs }) => {
                    all.subjects.extend(subjects);
                    all.predictions.extend(predictions);
                    all.releases.extend(releases);
                    all.costs.extend(costs);
                }
            }
        }
        record.figure_data.mutation = Some(all);
        Prioritization::record(record, rankings, run, folder)
    }

    fn update_source(folder: &Path, source: StudySource) -> Result<()> {
        Prioritization::update_source(folder, source)
    }
}
