//! The unit of scoring: one method on one subject under one seed.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::entries::{Entry, Slot};
use super::examination::{Examination, Notes};
use super::exhibits::{Observations, Scene, Wanted};
use super::member::Member;
use super::outsider::Outsider;
use super::plan::Plan;
use super::scoring::{self, Mark, Scored};
use super::training::{Fitted, Learnt, Task};
use super::{replay, yardstick};
use crate::cache::Key;
use crate::episode::{Episode, Project, Setting};
use crate::evaluate::mean;
use crate::formats::scores::{EpisodeName, Metric, Row};
use crate::formats::speeds::Speed;
use crate::plugin::Inputs;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Entrant, Model};
use crate::record::manifest::TrainingRecord;

pub struct Turn<'a> {
    pub entry: &'a Entry,
    pub member: &'a Member,
    pub seed: u64,
    /// The position of its model's task.
    pub training: Option<usize>,
    pub wanted: Wanted,
    pub key: Key,
    plan: &'a Plan,
}

/// All that a run's record needs of a turn, so that a finished one needs neither its model nor its subject.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Output {
    pub rows: Vec<Row>,
    pub speeds: Vec<Speed>,
    /// With its model's digest.
    pub training: Option<(String, TrainingRecord)>,
    pub not_applicable: Option<String>,
    pub warning: Option<String>,
    pub observations: Observations,
    #[serde(default)]
    pub inputs: Option<Inputs>,
}

impl Output {
    pub fn has_failed(&self) -> bool {
        self.rows.iter().any(|row| row.error.is_some())
    }
}

/// An episode, and its scores so far.
struct Bout<'a> {
    slot: &'a Slot,
    dataset: &'a str,
    episode: Episode,
    marks: Vec<Mark>,
}

impl<'a> Turn<'a> {
    pub fn new(plan: &'a Plan, entry: &'a Entry, member: &'a Member, seed: u64, tasks: &[Task]) -> Self {
        let method = &entry.method;
        let is_shown = seed == plan.seeds[0] && entry.kind() == Setting::Blind && !method.is_optimal();
        let wanted = if is_shown { Wanted::of(plan, method, member) } else { Wanted::default() };
        let training = tasks.iter().position(|task| task.serves(entry, member, seed));
        let meetings =
            entry.meetings(member, &plan.datasets).map(|(slot, dataset)| (slot.setting, dataset, slot.repeats));
        let key = entry
            .code
            .clone()
            .with("parameters", &(&method.name, &method.base, &method.parameters, method.ablation, method.ties_first))
            .with("matrix", &method.matrix)
            .with("subject", &member.digest)
            .with("settings, datasets or repeats", &meetings.collect_vec())
            .with("budget_percent", &plan.budget_percent)
            .with("model", &training.map(|at| &tasks[at].key))
            .with("figures", &wanted)
            .with("seed", &seed);
        Self { entry, member, seed, training, wanted, key, plan }
    }

    pub fn run(&self, project: &Project, fitted: Option<(&Task, &Fitted)>) -> Result<Output> {
        let (method, learnt) = (&self.entry.method, fitted.map(|fitted| &fitted.1.learnt));
        let (model, checkpoints) = match learnt {
            Some(Learnt::Nothing) => {
                let note = self.entry.not_applicable(self.member, "faults to train on in the other folds");
                return Ok(Output { not_applicable: Some(note), inputs: self.entry.inputs(), ..Output::default() });
            }
            Some(Learnt::Weights { best, checkpoints }) => {
                let model = method.restore(best).context("a stored model does not fit; run `firstfail cache clean`")?;
                (Some(model), &checkpoints[..])
            }
            _ => (
                method.is_pretrained().then(|| ModelFile::pretrained().model(self.entry.kind().knows_change())),
                &[][..],
            ),
        };
        let (before, mut notes) = (yardstick::seconds(), Notes::default());
        let rows = self.rows(project, model.as_deref(), learnt, &mut notes)?;
        let speeds = self.speeds(&rows, before.midpoint(yardstick::seconds()));
        let order = notes.first_order.as_ref();
        let scene = Scene { method, project, seed: self.seed, model: model.as_deref(), checkpoints, order };
        let training = fitted.and_then(|(task, fitted)| {
            Some((task.key.digest(), TrainingRecord { methods: vec![method.name.clone()], ..fitted.record.clone()? }))
        });
        let warning = notes.remembers.then(|| {
            format!(
                "A new process of {} ordered a diff otherwise than one that had seen other diffs, so each diff of that subject \
                 got a process of its own. To be quicker, it must draw at random by its seed alone, and remember no diff.",
                method.name
            )
        });
        Ok(Output {
            rows,
            speeds,
            training,
            not_applicable: None,
            warning,
            observations: Observations::gather(&self.wanted, &scene)?,
            inputs: self.entry.inputs(),
        })
    }

    fn rows(
        &self,
        project: &Project,
        model: Option<&dyn Model>,
        learnt: Option<&Learnt>,
        notes: &mut Notes,
    ) -> Result<Vec<Row>> {
        let meetings = self.entry.meetings(self.member, &self.plan.datasets).collect_vec();
        if let [(slot @ Slot { setting: Setting::History, .. }, dataset)] = meetings[..] {
            let cycles =
                replay::scores(&self.entry.method, project, self.seed, slot.repeats, self.plan.budget_percent)?;
            return Ok(cycles.into_iter().map(|(id, marks)| self.row(slot, dataset, id, &marks)).collect());
        }
        let bouts = meetings.iter().flat_map(|&(slot, dataset)| {
            let episodes = project.episodes(dataset, slot.setting).into_iter().flatten();
            episodes.map(move |episode| Bout { slot, dataset, episode, marks: Vec::new() })
        });
        let mut bouts = bouts.collect_vec();
        for repeat in 0..meetings.iter().map(|meeting| meeting.0.repeats).max().unwrap_or(0) {
            let due = bouts.iter_mut().filter(|bout| repeat < bout.slot.repeats);
            if self.entry.method.entrant().is_none() {
                self.score_built_in(project, model, repeat, due, notes)?;
                continue;
            }
            // A process for each setting, since a diff of one edit would give away the fault in that of five.
            for (_, bouts) in due.into_group_map_by(|bout| bout.slot.setting).into_iter().sorted_by_key(|group| group.0)
            {
                self.score_entrant(project, learnt, repeat, bouts, notes)?;
            }
        }
        Ok(bouts.into_iter().map(|bout| self.row(bout.slot, bout.dataset, bout.episode.id, &bout.marks)).collect())
    }

    fn score_built_in<'b>(
        &self,
        project: &Project,
        model: Option<&dyn Model>,
        repeat: u64,
        bouts: impl Iterator<Item = &'b mut Bout<'a>>,
        notes: &mut Notes,
    ) -> Result<()>
    where
        'a: 'b,
    {
        let (method, knows_change) = (&self.entry.method, self.entry.kind().knows_change());
        let evidence = method.evidence(project, self.seed)?;
        if method.is_optimal() {
            bouts.for_each(|bout| {
                let order = scoring::optimal(evidence.tests, project.evidence.seconds.as_deref(), &bout.episode.faults);
                self.mark(bout, &Scored::of(project, &order, 0.0));
            });
            return Ok(());
        }
        let (ties, started) = (method.ties(evidence.tests, self.seed, repeat), Instant::now());
        let reader = method.read(&evidence, model, &ties, knows_change);
        // A user ranks once, so every episode is charged the work that they share here.
        let shared = started.elapsed();
        let mut last: Option<Scored> = None;
        for bout in bouts {
            let own = last.take().filter(|_| !knows_change).unwrap_or_else(|| {
                let started = Instant::now();
                let order = reader(bout.episode.diff.as_ref());
                let own = Scored::of(project, &order, (shared + started.elapsed()).as_secs_f64());
                notes.first_order.get_or_insert(order);
                own
            });
            self.mark(bout, last.insert(own));
        }
        Ok(())
    }

    /// The bouts are all of one setting.
    fn score_entrant(
        &self,
        project: &Project,
        learnt: Option<&Learnt>,
        repeat: u64,
        bouts: Vec<&mut Bout>,
        notes: &mut Notes,
    ) -> Result<()> {
        let (method, setting) = (&self.entry.method, bouts[0].slot.setting);
        let episodes = bouts.iter().map(|bout| (bout.dataset, &bout.episode)).collect_vec();
        let examination = Examination { method, project, episodes, budget_percent: self.plan.budget_percent };
        let marks = match learnt {
            Some(Learnt::Failed(failure)) => vec![examination.failed(failure); bouts.len()],
            _ => {
                let model = if let Some(Learnt::Files(saved)) = learnt { Some(saved) } else { None };
                let outsider = Outsider::new(method, project, model, setting, self.seed, repeat)?;
                examination.hold(outsider.context("the method is an entrant")?, notes)?
            }
        };
        bouts.into_iter().zip(marks).for_each(|(bout, mark)| bout.marks.push(mark));
        Ok(())
    }

    fn mark(&self, bout: &mut Bout, scored: &Scored) {
        bout.marks.push(Mark::of(scored.values(&bout.episode.faults, self.plan.budget_percent)));
    }

    fn row(&self, slot: &Slot, dataset: &str, episode: String, marks: &[Mark]) -> Row {
        let mut values = scoring::averaged(marks);
        if matches!(self.entry.method.entrant(), Some(Entrant::Orders(..))) {
            values[Metric::RankSeconds.position()] = None;
        }
        Row {
            setting: slot.setting.to_string(),
            method: self.entry.method.name.clone(),
            name: EpisodeName { dataset: dataset.into(), project: self.member.label().into(), episode },
            seed: self.seed.to_string(),
            values,
            error: marks.iter().find_map(|mark| mark.error.clone()),
        }
    }

    fn speeds(&self, rows: &[Row], reference_seconds: f64) -> Vec<Speed> {
        let speed = |setting: &String| {
            let own = rows.iter().filter(|row| row.setting == *setting && row.error.is_none());
            Some(Speed {
                setting: setting.clone(),
                subject: self.member.manifest.name.clone(),
                method: self.entry.method.name.clone(),
                seed: self.seed.to_string(),
                rank_seconds: mean(own.filter_map(|row| row.get(Metric::RankSeconds)))?,
                reference_seconds,
            })
        };
        rows.iter().map(|row| &row.setting).unique().filter_map(speed).collect()
    }
}
