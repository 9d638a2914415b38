//! Records what the study's figures need from the models before they are dropped.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::plan::Plan;
use crate::episode::{MUTANTS, Project, Setting};
use crate::evaluate::metrics::Ranks;
use crate::evaluate::{clustering, projection};
use crate::learn::Weights;
use crate::prioritize::{Method, Model, Order};
use crate::record::exhibits::{Curve, Embeddings, Exhibits, Orders, ShownOrder};
use crate::record::outline::{FigureKind, Item, Outline};
use crate::support::seed;

const FAULTS_SHOWN: usize = 6;
const FEWEST_FAILING: usize = 3;

/// What the figures want of one method on one subject.
#[derive(Default, Serialize)]
pub struct Wanted {
    pub curve: bool,
    /// The datasets from the first of which an episode is shown.
    order: Option<Vec<String>>,
    /// The names of the figures.
    embeddings: Vec<String>,
}

impl Wanted {
    pub fn of(plan: &Plan, method: &Method, member: &Member) -> Self {
        let asking = |kind: FigureKind| {
            plan.outline.figures.iter().filter(move |item| item.kind == kind && item.everyone().contains(&method.name))
        };
        let here = |item: &&Item<FigureKind>| item.project.as_ref() == Some(&member.manifest.name);
        let embeddings =
            asking(FigureKind::Embeddings).filter(here).filter(|item| item.methods.first() == Some(&method.name));
        Self {
            curve: method.training_key().is_some()
                && method.entrant().is_none()
                && asking(FigureKind::Training).next().is_some(),
            order: asking(FigureKind::Orders).find(here).map(|_| plan.datasets.clone()),
            embeddings: embeddings.map(|item| item.name.clone()).collect(),
        }
    }
}

/// One method's blind order, as the `orders` figure draws it.
#[derive(Clone, Serialize, Deserialize)]
struct Lineup {
    method: String,
    project: String,
    dataset: String,
    classes: Vec<u32>,
    /// Each episode, with the ranks of its failing tests.
    episodes: Vec<(String, Vec<usize>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Observations {
    curves: Vec<Curve>,
    embeddings: Vec<Embeddings>,
    lineups: Vec<Lineup>,
}

/// What a turn has at hand when its ranking is done.
pub struct Scene<'a> {
    pub method: &'a Method,
    pub project: &'a Project,
    pub seed: u64,
    pub model: Option<&'a dyn Model>,
    pub checkpoints: &'a [(usize, Weights)],
    pub order: Option<&'a Order>,
}

impl Observations {
    pub fn gather(wanted: &Wanted, scene: &Scene) -> Result<Self> {
        if !wanted.curve && wanted.order.is_none() && wanted.embeddings.is_empty() {
            return Ok(Self::default());
        }
        let Scene { method, project, seed, .. } = *scene;
        let (evidence, mut seen) = (method.evidence(project, seed)?, Self::default());
        if wanted.curve {
            let ties = method.ties(project.evidence.tests, seed, 0);
            let scores = scene.checkpoints.iter().flat_map(|(count, weights)| {
                let order =
                    method.restore(weights).map(|model| method.read(&evidence, Some(&*model), &ties, false)(None));
                vec![order.and_then(|order| Ranks::of(&order).mutation_score(project.held_out_killers())); *count]
            });
            let curve = |mutation_scores| Curve {
                method: method.name.clone(),
                project: project.name().into(),
                mutation_scores,
            };
            seen.curves.extend(scores.collect::<Option<_>>().map(curve));
        }
        if let Some((datasets, order)) = wanted.order.as_ref().zip(scene.order) {
            seen.lineups.extend(lineup(&method.name, project, datasets, order));
        }
        for figure in &wanted.embeddings {
            let vectors = scene.model.and_then(|model| model.embeddings(&evidence));
            seen.embeddings.extend(vectors.map(|vectors| embeddings(figure, &method.name, &vectors, project, seed)));
        }
        Ok(seen)
    }

    pub fn merge(&mut self, other: Self) {
        self.curves.extend(other.curves);
        self.embeddings.extend(other.embeddings);
        self.lineups.extend(other.lineups);
    }

    pub fn into_exhibits(self, outline: &Outline) -> Exhibits {
        let figures = outline.figures.iter().filter(|item| item.kind == FigureKind::Orders);
        let orders = figures.filter_map(|item| self.median_episode(item)).collect();
        Exhibits { mutation: None, curves: self.curves, orders, embeddings: self.embeddings }
    }

    /// The episode on which the first and the last method differ by the median amount, so that neither is flattered.
    fn median_episode(&self, item: &Item<FigureKind>) -> Option<Orders> {
        let of = |method: &String| {
            self.lineups
                .iter()
                .find(|lineup| lineup.method == *method && item.project.as_ref() == Some(&lineup.project))
        };
        let lineups = item.everyone().iter().filter_map(of).collect_vec();
        let (first, last) = (lineups.first()?, lineups.last()?);
        let lead = |&at: &usize| Some(*first.episodes[at].1.first()? as i64 - *last.episodes[at].1.first()? as i64);
        let median = (0..first.episodes.len()).sorted_by_key(lead).nth(first.episodes.len() / 2)?;
        let shown = |lineup: &&Lineup| ShownOrder {
            method: lineup.method.clone(),
            classes: lineup.classes.clone(),
            failing_ranks: lineup.episodes[median].1.clone(),
        };
        Some(Orders {
            figure: item.name.clone(),
            project: first.project.clone(),
            dataset: first.dataset.clone(),
            episode: first.episodes[median].0.clone(),
            methods: lineups.iter().map(shown).collect(),
        })
    }
}

fn lineup(method: &str, project: &Project, datasets: &[String], order: &Order) -> Option<Lineup> {
    let dataset = datasets.iter().find(|dataset| !project.episodes(dataset, Setting::Blind).is_empty())?;
    let class = |test: u32| project.test_ids[test as usize].split('#').next().unwrap_or_default();
    let classes: HashMap<&str, u32> = project.evidence.all_tests().map(class).sorted().dedup().zip(0..).collect();
    let ranks = Ranks::of(order);
    let episodes = project.episodes(dataset, Setting::Blind).into_iter().flatten().map(|episode| {
        (episode.id, episode.faults[0].failing.iter().filter_map(|&test| ranks.first(&[test])).sorted().collect())
    });
    Some(Lineup {
        method: method.into(),
        project: project.name().into(),
        dataset: dataset.clone(),
        classes: order.iter().map(|&test| classes[class(test)]).collect(),
        episodes: episodes.collect(),
    })
}

fn embeddings(figure: &str, method: &str, vectors: &[Vec<f32>], project: &Project, seed: u64) -> Embeddings {
    let cases = project.pools.iter().flat_map(|pool| pool.faults.iter().map(move |case| (&pool.dataset, case)));
    let sized = cases.filter(|(_, case)| (FEWEST_FAILING..=vectors.len() / 10).contains(&case.outcome.failing.len()));
    let mut faults: Vec<(String, Vec<u32>)> = Vec::new();
    for (dataset, case) in
        sized.sorted_by_key(|(dataset, case)| (*dataset == MUTANTS, std::cmp::Reverse(case.outcome.failing.len())))
    {
        let apart = faults.iter().flat_map(|fault| &fault.1).all(|test| !case.outcome.failing.contains(test));
        if apart && faults.len() < FAULTS_SHOWN {
            faults.push((format!("{dataset} {}", case.id), case.outcome.failing.clone()));
        }
    }
    let labelled = faults
        .iter()
        .enumerate()
        .flat_map(|(label, fault)| fault.1.iter().map(move |&test| (vectors[test as usize].as_slice(), label)));
    let (points, labels): (Vec<&[f32]>, Vec<usize>) = labelled.unzip();
    Embeddings {
        figure: figure.into(),
        method: method.into(),
        project: project.name().into(),
        points: projection::principal_plane(vectors)
            .iter()
            .map(|point| point.map(|x| ((x * 1e3).round() / 1e3) as f32))
            .collect(),
        clustering: clustering::against_shuffles(&points, &labels, &mut seed::stream(seed, &["control"])),
        faults,
    }
}
