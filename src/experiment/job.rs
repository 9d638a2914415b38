//! One unit of work: for a fold and a seed, train one model if need be and score its methods.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::exhibits::Observations;
use super::plan::{Entry, Plan};
use super::scoring::Scored;
use crate::episode::{Episode, Example, Project, Setting, Training};
use crate::formats::scores::{EpisodeName, Row};
use crate::prioritize::{Model, Ties, Trained};
use crate::report::record::TrainingRecord;

/// By project, setting and dataset.
pub type Episodes<'a> = BTreeMap<(&'a str, Setting, &'a str), Vec<Episode>>;

pub struct Job<'a> {
    /// One method, or several that differ only in their ranker.
    pub entries: Vec<&'a Entry>,
    pub fold: usize,
    pub seed: u64,
}

#[derive(Default)]
pub struct Output {
    pub rows: Vec<Row>,
    pub training: Option<TrainingRecord>,
    pub not_applicable: Vec<String>,
    pub observations: Observations,
}

impl Job<'_> {
    pub fn run(&self, plan: &Plan, episodes: &Episodes) -> Result<Output> {
        let (lead, mut output) = (&self.entries[0].method, Output::default());
        let note = |project: &Project, reason: &str| {
            self.entries
                .iter()
                .map(|entry| format!("{} on {}: not applicable: needs {reason}", entry.method.name, project.name()))
                .collect_vec()
        };
        let (mut scored, mut others) = (Vec::new(), Vec::new());
        for member in &plan.members {
            match (member.fold == self.fold, lead.lacks(&member.project.evidence)) {
                (true, None) => scored.push(&member.project),
                (true, Some(need)) => output.not_applicable.extend(note(&member.project, need.name())),
                (false, None) => others.push(&member.project),
                (false, Some(_)) => {}
            }
        }
        let mut trained = None;
        if lead.training_key().is_some() && !scored.is_empty() {
            let Some(training) = Training::new(&others, lead.ablation, self.entries[0].knows_change(), self.seed)
            else {
                output
                    .not_applicable
                    .extend(scored.iter().flat_map(|project| note(project, "faults to train on in the other folds")));
                return Ok(output);
            };
            training.check_unseen(&scored, plan.split.by)?;
            (trained, output.training) = self.train(&training).unzip();
        }
        for (project, entry) in scored.into_iter().cartesian_product(&self.entries) {
            let model = trained.as_ref().map(Trained::model);
            output.rows.extend(self.score(entry, model, project, plan, episodes));
            if self.seed == plan.seeds[0] && !entry.knows_change() {
                output.observations.gather(plan, &entry.method, trained.as_ref(), project, self.seed);
            }
        }
        Ok(output)
    }

    fn train(&self, training: &Training) -> Option<(Trained, TrainingRecord)> {
        let started = Instant::now();
        let trained = self.entries[0].method.train(training)?;
        let families = |examples: &[Example]| examples.iter().map(|example| example.family.clone()).unique().collect();
        let record = TrainingRecord {
            methods: self.entries.iter().map(|entry| entry.method.name.clone()).collect(),
            knows_change: training.knows_change,
            fold: self.fold,
            seed: self.seed,
            trained_on: families(&training.examples),
            validated_on: families(&training.validation),
            epochs: trained.epochs.len(),
            best_epoch: trained.best + 1,
            converged: trained.converged,
            seconds: started.elapsed().as_millis() as f64 / 1000.0,
        };
        Some((trained, record))
    }

    fn score(
        &self,
        entry: &Entry,
        model: Option<&dyn Model>,
        project: &Project,
        plan: &Plan,
        episodes: &Episodes,
    ) -> Vec<Row> {
        let (evidence, ties) =
            (project.evidence.ablated(entry.method.ablation), Ties::random(project.evidence.tests, self.seed));
        let started = Instant::now();
        let reader = entry.method.read(&evidence, model, &ties, entry.knows_change());
        // A user ranks once, so every episode is charged the work that they share here.
        let shared = started.elapsed();
        let rank = |diff| {
            let started = Instant::now();
            let order = reader(diff);
            Scored::new(&order, project, (shared + started.elapsed()).as_secs_f64())
        };
        let blind = (!entry.knows_change()).then(|| rank(None));
        let mut rows = Vec::new();
        for (&setting, dataset) in entry.settings.iter().cartesian_product(&plan.datasets) {
            for episode in &episodes[&(project.name(), setting, dataset.as_str())] {
                let values = |scored: &Scored| scored.values(&episode.outcome, plan.budget_percent);
                rows.push(Row {
                    setting: setting.to_string(),
                    method: entry.method.name.clone(),
                    name: EpisodeName {
                        dataset: dataset.clone(),
                        project: project.name().into(),
                        episode: episode.id.clone(),
                    },
                    seed: self.seed.to_string(),
                    values: blind.as_ref().map_or_else(|| values(&rank(episode.diff.as_ref())), values),
                });
            }
        }
        rows
    }
}
