//! The unit of scoring: one method on one subject under one seed.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::build_scoring::BuildScoring;
use super::external_scorer::{ExternalScorer, ScoringNotes};
use super::external_session::ExternalSession;
use super::figure_data::{FigureNeeds, FigureObservations, FinishedRanking};
use super::metric_values::{self, MetricValues, ScoredOrder};
use super::timing_calibration;
use super::training_task::{TrainedModel, TrainingOutput, TrainingTask};
use crate::cache::Key;
use crate::episode::{Episode, Project, Setting};
use crate::evaluate::mean;
use crate::experiment::plan::{MethodRun, Plan, PlannedMethod, StudySubject, cautions};
use crate::formats::scores::{EpisodeName, Metric, ScoreRow};
use crate::formats::speeds::Speed;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{ExternalMethod, Model, UNFIT_MODEL};
use crate::record::manifest::TrainingRecord;

/// Its method and its subject are given by their positions in the plan.
pub struct ScoringTask {
    pub method: usize,
    pub subject: usize,
    pub seed: u64,
    /// The position of the training that gives its model.
    pub training: Option<usize>,
    pub figure_needs: FigureNeeds,
    pub key: Key,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ScoringOutput {
    pub rows: Vec<ScoreRow>,
    pub speeds: Vec<Speed>,
    /// With its model's digest.
    pub training: Option<(String, TrainingRecord)>,
    pub not_applicable: Option<String>,
    pub warning: Option<String>,
    pub observations: FigureObservations,
}

impl ScoringTask {
    pub fn new(plan: &Plan, method: usize, subject: usize, seed: u64, trainings: &[TrainingTask]) -> Self {
        let (planned, scored) = (&plan.methods[method], &plan.subjects[subject]);
        let ranker = &planned.method;
        let is_shown = seed == plan.seeds[0] && planned.setting_kind() == Setting::Blind && !ranker.is_optimal();
        let figure_needs = if is_shown { FigureNeeds::of(plan, ranker, scored) } else { FigureNeeds::default() };
        let training = trainings.iter().position(|training| training.serves(method, subject, seed));
        let datasets =
            planned.scored_datasets(scored, &plan.datasets).map(|(run, dataset)| (run.setting, dataset, run.repeats));
        let key = planned
            .code
            .clone()
            .with("parameters", &(&ranker.name, &ranker.base, &ranker.parameters, ranker.ablation, ranker.ties_first))
            .with("matrix", &ranker.matrix)
            .with("subject", &scored.digest_for(ranker))
            .with("settings, datasets or repeats", &datasets.collect_vec())
            .with("budget_percent", &plan.budget_percent)
            .with("faults", &plan.faults)
            .with("model", &training.map(|position| &trainings[position].model_key))
            .with("figures", &figure_needs)
            .with("seed", &seed);
        Self { method, subject, seed, training, figure_needs, key }
    }

    pub fn run(&self, plan: &Plan, trained: Option<(&TrainingTask, &TrainingOutput)>) -> Result<ScoringOutput> {
        let (planned, subject) = (&plan.methods[self.method], &plan.subjects[self.subject]);
        let scorer = Scorer { plan, planned, subject, seed: self.seed };
        scorer.output(&*subject.project()?, trained, &self.figure_needs)
    }
}

/// A scoring task at work.
struct Scorer<'a> {
    plan: &'a Plan,
    planned: &'a PlannedMethod,
    subject: &'a StudySubject,
    seed: u64,
}

/// An episode, with the metrics of each repeat so far.
struct EpisodeScores<'a> {
    run: &'a MethodRun,
    dataset: &'a str,
    episode: Episode,
    repeats: Vec<MetricValues>,
}

impl Scorer<'_> {
    fn output(
        &self,
        project: &Project,
        training: Option<(&TrainingTask, &TrainingOutput)>,
        figure_needs: &FigureNeeds,
    ) -> Result<ScoringOutput> {
        let (method, trained) = (&self.planned.method, training.map(|(_, output)| &output.model));
        let (model, checkpoints) = match trained {
            _ if self.planned.setting_kind().orders_builds() => (None, &[][..]),
            Some(TrainedModel::Nothing) => {
                let note = cautions::not_applicable_note(
                    &method.name,
                    &self.subject.label_with_dataset(),
                    "faults to train on in the other folds",
                );
                return Ok(ScoringOutput { not_applicable: Some(note), ..ScoringOutput::default() });
            }
            Some(TrainedModel::Weights { best, checkpoints }) => {
                let model = method.restore(best).context(UNFIT_MODEL)?;
                (Some(model), &checkpoints[..])
            }
            _ => (
                method
                    .is_pretrained()
                    .then(|| ModelFile::pretrained().model(self.planned.setting_kind().knows_change())),
                &[][..],
            ),
        };
        let (before, mut notes) = (timing_calibration::reference_seconds(), ScoringNotes::default());
        let rows = self.rows(project, model.as_deref(), trained, &mut notes)?;
        let speeds = self.speeds(&rows, before.midpoint(timing_calibration::reference_seconds()));
        let order = notes.first_order.as_ref();
        let ranking = FinishedRanking { method, project, seed: self.seed, model: model.as_deref(), checkpoints, order };
        let training = training.and_then(|(task, output)| {
            Some((
                task.model_key.digest(),
                TrainingRecord { methods: vec![method.name.clone()], ..output.record.clone()? },
            ))
        });
        let warning = notes.remembers.then(|| {
            format!(
                "Two processes of {} that had seen different diffs did not give the same orders, so each diff of that subject \
                 got a process of its own. To be quicker, it must draw at random by its seed alone, and remember no diff.",
                method.name
            )
        });
        Ok(ScoringOutput {
            rows,
            speeds,
            training,
            not_applicable: None,
            warning,
            observations: FigureObservations::gather(figure_needs, &ranking)?,
        })
    }

    fn rows(
        &self,
        project: &Project,
        model: Option<&dyn Model>,
        trained: Option<&TrainedModel>,
        notes: &mut ScoringNotes,
    ) -> Result<Vec<ScoreRow>> {
        let scored_datasets = self.planned.scored_datasets(self.subject, &self.plan.datasets).collect_vec();
        if self.planned.setting_kind().orders_builds() {
            let (method, budget_percent) = (&self.planned.method, self.plan.budget_percent);
            let scoring =
                BuildScoring { method, project, trained, seed: self.seed, budget_percent, faults: self.plan.faults };
            let builds = scoring.scores(&scored_datasets.iter().map(|&(run, _)| run).collect_vec())?;
            let dataset = project.manifest.history_dataset();
            return Ok(builds
                .into_iter()
                .map(|build| self.row(build.run, dataset, build.id, &build.repeats))
                .collect());
        }
        let episodes = scored_datasets.iter().flat_map(|&(run, dataset)| {
            let all = project.episodes(dataset, run.setting).into_iter().flatten();
            let all = all.map(|episode| Episode { faults: self.plan.faults.apply(episode.faults), ..episode });
            all.map(move |episode| EpisodeScores { run, dataset, episode, repeats: Vec::new() })
        });
        let mut episodes = episodes.collect_vec();
        for repeat in 0..scored_datasets.iter().map(|(run, _)| run.repeats).max().unwrap_or(0) {
            let due = episodes.iter_mut().filter(|scores| repeat < scores.run.repeats);
            if self.planned.method.external().is_none() {
                self.score_built_in(project, model, repeat, due.collect(), notes)?;
                continue;
            }
            // A process for each setting, since a diff of one edit would give away the fault in that of five.
            for (_, episodes) in
                due.into_group_map_by(|scores| scores.run.setting).into_iter().sorted_by_key(|(setting, _)| *setting)
            {
                self.score_external(project, trained, repeat, episodes, notes)?;
            }
        }
        Ok(episodes
            .into_iter()
            .map(|scores| self.row(scores.run, scores.dataset, scores.episode.id, &scores.repeats))
            .collect())
    }

    fn score_built_in(
        &self,
        project: &Project,
        model: Option<&dyn Model>,
        repeat: u64,
        episodes: Vec<&mut EpisodeScores>,
        notes: &mut ScoringNotes,
    ) -> Result<()> {
        let (method, knows_change) = (&self.planned.method, self.planned.setting_kind().knows_change());
        let evidence = method.evidence(project, self.seed)?;
        if method.is_optimal() {
            for scores in episodes {
                let order =
                    metric_values::optimal(evidence.tests, project.evidence.seconds.as_deref(), &scores.episode.faults);
                self.add_repeat(scores, &ScoredOrder::of(project, &order, 0.0));
            }
            return Ok(());
        }
        let (ties, started) = (method.ties(evidence.tests, self.seed, repeat), Instant::now());
        let reader = method.prepare(&evidence, model, &ties, knows_change);
        // A user ranks once, so every episode is charged the work that they share here.
        let shared = started.elapsed();
        let mut last: Option<ScoredOrder> = None;
        for scores in episodes {
            let scored = last.take().filter(|_| !knows_change).unwrap_or_else(|| {
                let started = Instant::now();
                let order = reader(scores.episode.diff.as_ref());
                let scored = ScoredOrder::of(project, &order, (shared + started.elapsed()).as_secs_f64());
                notes.first_order.get_or_insert(order);
                scored
            });
            self.add_repeat(scores, last.insert(scored));
        }
        Ok(())
    }

    /// The episodes are all of one setting.
    fn score_external(
        &self,
        project: &Project,
        trained: Option<&TrainedModel>,
        repeat: u64,
        episodes: Vec<&mut EpisodeScores>,
        notes: &mut ScoringNotes,
    ) -> Result<()> {
        let (method, setting) = (&self.planned.method, episodes[0].run.setting);
        let asked = episodes.iter().map(|scores| (scores.dataset, &scores.episode)).collect_vec();
        let (seed, budget_percent) = (self.seed, self.plan.budget_percent);
        let scorer = ExternalScorer { method, project, episodes: asked, seed, budget_percent };
        let by_episode = match trained {
            Some(TrainedModel::Failed(failure)) => {
                episodes.iter().map(|scores| scorer.failed(failure, &scores.episode)).collect()
            }
            _ => {
                let model = if let Some(TrainedModel::Files(saved)) = trained { Some(saved) } else { None };
                let session = ExternalSession::new(method, project, model, setting, self.seed, repeat)?;
                scorer.score(session.context("the method is external")?, notes)?
            }
        };
        episodes.into_iter().zip(by_episode).for_each(|(scores, values)| scores.repeats.push(values));
        Ok(())
    }

    fn add_repeat(&self, scores: &mut EpisodeScores, scored: &ScoredOrder) {
        scores.repeats.push(MetricValues::of(scored.values(&scores.episode.faults, self.plan.budget_percent)));
    }

    fn row(&self, run: &MethodRun, dataset: &str, episode: String, repeats: &[MetricValues]) -> ScoreRow {
        let mut values = metric_values::averaged(repeats);
        if matches!(self.planned.method.external(), Some(ExternalMethod::Orders(..))) {
            values[Metric::RankSeconds.position()] = None;
        }
        ScoreRow {
            setting: run.setting.to_string(),
            method: self.planned.method.name.clone(),
            name: EpisodeName { dataset: dataset.into(), project: self.subject.label().into(), episode },
            seed: self.seed.to_string(),
            values,
            error: repeats.iter().find_map(|values| values.error.clone()),
        }
    }

    fn speeds(&self, rows: &[ScoreRow], reference_seconds: f64) -> Vec<Speed> {
        let speed = |setting: &String| {
            let timed = rows.iter().filter(|row| row.setting == *setting && row.error.is_none());
            Some(Speed {
                setting: setting.clone(),
                subject: self.subject.manifest.name.clone(),
                method: self.planned.method.name.clone(),
                seed: self.seed.to_string(),
                rank_seconds: mean(timed.filter_map(|row| row.get(Metric::RankSeconds)))?,
                reference_seconds,
            })
        };
        rows.iter().map(|row| &row.setting).unique().filter_map(speed).collect()
    }
}
