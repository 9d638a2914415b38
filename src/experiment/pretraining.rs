//! Trains the `firstfail` model that `order` uses, outside any study.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::config::{methods, sources};
use crate::episode::{Ablation, EpisodeOptions, Project, Setting, TrainingData};
use crate::learn::exposure::{EnsembleConfig, TrainingConfig};
use crate::prioritize::FIRSTFAIL;
use crate::prioritize::build_model::CommitWeights;
use crate::prioritize::model_file::{FORMAT_VERSION, ModelFile, SeenFamily, StoredModel};
use crate::subject::bundled;
use crate::support::names::Located;
use crate::support::workers;

/// The bundled Java subjects that have faults. The others stay unseen, so that the pretrained model can be scored on them.
pub fn bundled_projects() -> Result<Vec<Project>> {
    let all: Vec<_> = bundled::names().into_par_iter().map(bundled::load).collect::<Result<_>>()?;
    let java =
        all.into_par_iter().filter(|subject| subject.manifest.tools.contains_key("jdk") && !subject.edits.is_empty());
    Ok(java.map(|subject| Project::new(subject, EpisodeOptions::default())).collect())
}

/// The subjects that the paths name or hold; with no paths, the bundled Java ones.
pub fn projects(paths: &[PathBuf]) -> Result<Vec<Project>> {
    if paths.is_empty() {
        return bundled_projects();
    }
    let each: Vec<PathBuf> = paths.iter().map(|path| sources::subjects_at(path)).flatten_ok().try_collect()?;
    let each = each.into_iter().unique().collect_vec();
    workers::map(&each, workers::cores(), |path| {
        Ok(Project::new(sources::load_subject(path)?, EpisodeOptions::default()))
    })
}

pub fn train_on_commits(projects: &[Project], seed: u64) -> Result<CommitWeights> {
    let builds = projects.iter().map(|project| project.builds(Setting::COMMIT, Ablation::default()));
    CommitWeights::train(&builds.collect_vec(), seed)
}

/// What became of the network of one setting.
struct SettingOutcome {
    /// `None` if there was nothing to learn from, and no model to start from.
    network: Option<StoredModel>,
    /// A line for the terminal.
    summary: String,
    has_learnt: bool,
}

/// The model, and a line on each of its two settings. From `start` it is fine-tuned.
pub fn train(projects: &[Project], start: Option<&ModelFile>, seed: u64) -> Result<(ModelFile, String)> {
    crate::learn::device::open()?;
    let catalogue = methods::tuned()?.catalogue;
    let network = |&setting: &Setting| {
        let method = catalogue.resolve(&Located { value: FIRSTFAIL.into(), place: String::new() }, setting)?;
        let (knows_change, model_config) =
            (setting.knows_change(), method.ensemble_config().context("`firstfail` is a network")?);
        let suits = |project: &&Project| {
            let has_fault = project.pools.iter().flat_map(|pool| &pool.faults).any(|fault| fault.suits(setting));
            has_fault && project.evidence.available().graph && (knows_change || !project.manifest.change_only)
        };
        let training =
            TrainingData::new(&projects.iter().filter(suits).collect_vec(), Ablation::default(), knows_change, seed);
        let (old, Some(training)) = (start.map(|start| start.stored(knows_change)), training) else {
            return Ok(SettingOutcome {
                network: start.map(|start| start.stored(knows_change).clone()),
                summary: format!("{setting}: too few faults to learn from\n"),
                has_learnt: false,
            });
        };
        let members =
            old.and_then(StoredModel::ensemble).map_or(model_config.training_config.members, |old| old.members());
        let model_config = EnsembleConfig {
            shape: old.map_or(model_config.shape, |old| old.shape),
            training_config: TrainingConfig { members, ..model_config.training_config },
        };
        let mut checkpoints = model_config.fit(&training, old.map(|old| &old.weights));
        let outcome = match (old, checkpoints.best) {
            (Some(_), 0) => "no epoch beat the model that it started from, which is kept".into(),
            _ => format!("epoch {} of {} was the best", checkpoints.best + 1, checkpoints.epochs.len()),
        };
        let stored = StoredModel::new(model_config.shape, checkpoints.epochs.swap_remove(checkpoints.best));
        let summary = format!("{setting}: {outcome}, on faults that were set aside\n");
        Ok(SettingOutcome { network: Some(stored), summary, has_learnt: true })
    };
    let networks = workers::map(&[Setting::Blind, Setting::CHANGE], workers::cores(), network)?;
    let has_learnt = networks.iter().any(|outcome| outcome.has_learnt);
    let summary = networks.iter().map(|outcome| &outcome.summary).join("");
    let remedy = match start {
        Some(_) => {
            "give subjects with coverage or mutants, and with several faults or a full kill matrix; a CI history needs no training"
        }
        None => "give subjects with a full kill matrix or with faults in known places, or leave out --from-scratch",
    };
    let (blind, change) = networks
        .into_iter()
        .filter_map(|outcome| outcome.network)
        .collect_tuple()
        .filter(|_| has_learnt)
        .with_context(|| format!("the subjects have too few faults to learn from; {remedy}"))?;
    let mut seen = start.map(|start| start.seen.clone()).unwrap_or_default();
    for project in projects.iter().map(SeenFamily::of) {
        if !seen.contains(&project) {
            seen.push(project);
        }
    }
    Ok((ModelFile { format_version: FORMAT_VERSION, seen, blind, change }, summary))
}
