//! What a study's `[[runs]]` come to: each method with the settings and datasets that it runs on.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};

use super::study_subject::StudySubject;
use crate::cache::Key;
use crate::episode::{Need, Setting};
use crate::experiment::config::study_file::StudyFile;
use crate::experiment::config::sweep;
use crate::formats::toml_file::TomlFile;
use crate::learn::device;
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::mutation::prediction;
use crate::prioritize::build_model::CommitWeights;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::{Catalogue, ExternalMethod, Method};
use crate::support::names::Located;

const MOST_REPEATS: u64 = 100_000;

/// One setting of one `[[runs]]`, for one method.
pub struct MethodRun {
    pub setting: Setting,
    /// `None` for all of the study's.
    pub datasets: Option<Vec<Located<String>>>,
    /// A row is the mean over this many ways of breaking ties.
    pub repeats: u64,
}

/// A method with its runs, which are all blind, all with a diff, all with history, or all with commits.
pub struct PlannedMethod {
    pub method: Method,
    pub runs: Vec<MethodRun>,
    /// Of the code that runs it: ours, and an external method's files.
    pub code: Key,
}

impl PlannedMethod {
    /// `blind`, `change`, `history` or `commit`, whatever the size of the diff and the kind of failure.
    pub fn setting_kind(&self) -> Setting {
        self.runs[0].setting.kind()
    }

    pub fn settings(&self) -> impl Iterator<Item = Setting> {
        self.runs.iter().map(|run| run.setting).unique()
    }

    /// The settings and datasets in which the subject has episodes for it. Of two runs that overlap, the first counts.
    pub fn scored_datasets<'a>(
        &'a self,
        subject: &StudySubject,
        datasets: &'a [String],
    ) -> impl Iterator<Item = (&'a MethodRun, &'a str)> {
        let wanted = iproduct!(&self.runs, datasets).filter(|(run, dataset)| {
            subject.has_episodes(run.setting, dataset)
                && run.datasets.as_ref().is_none_or(|names| names.iter().any(|name| name.value == **dataset))
        });
        wanted.unique_by(|(run, dataset)| (run.setting, *dataset)).map(|(run, dataset)| (run, dataset.as_str()))
    }

    pub fn has_episodes_on(&self, subject: &StudySubject, datasets: &[String]) -> bool {
        self.scored_datasets(subject, datasets).next().is_some()
    }

    pub fn applies_to(&self, subject: &StudySubject, datasets: &[String]) -> bool {
        self.has_episodes_on(subject, datasets) && self.lacks(subject).is_none()
    }

    /// What the method needs and the subject lacks.
    pub fn lacks(&self, subject: &StudySubject) -> Option<&'static str> {
        let family = &subject.manifest.family;
        let is_seen = (self.method.uses_pretrained() && ModelFile::pretrained().has_seen(family, &subject.classes))
            || (self.method.uses_commit_weights() && CommitWeights::pretrained().families.contains(family));
        self.method.lacks(subject.available).map(Need::name).or(is_seen.then_some("a family that its model never saw"))
    }
}

/// Each setting that any of the methods runs in, once.
pub fn settings(methods: &[PlannedMethod]) -> Vec<Setting> {
    methods.iter().flat_map(PlannedMethod::settings).unique().collect()
}

pub fn of(study: &StudyFile, file: &TomlFile, catalogue: &Catalogue) -> Result<Vec<PlannedMethod>> {
    let (mut methods, mut positions) = (Vec::<PlannedMethod>::new(), BTreeMap::new());
    for (number, run) in study.runs.iter().enumerate() {
        let place = |key: &str| file.place(&[&"runs", &number, &key]);
        let (settings, repeats) = (run.settings.clone().unwrap_or(vec![Setting::Blind]), run.repeats.unwrap_or(1));
        ensure!(!settings.is_empty(), "{}: `settings` is empty; name one, or remove it for `blind`", place("settings"));
        ensure!(
            (1..=MOST_REPEATS).contains(&repeats),
            "{}: give `repeats` a number from 1 to {MOST_REPEATS}",
            place("repeats")
        );
        ensure!(
            run.datasets.as_ref().is_none_or(|names| !names.is_empty()),
            "{}: `datasets` is empty; name one, or remove it for all",
            place("datasets")
        );
        let datasets = run.datasets.as_ref().map(|names| file.each(names, &[&"runs", &number, &"datasets"]));
        for (name, &setting) in
            sweep::method_names(run, number, settings[0], file, catalogue)?.iter().cartesian_product(&settings)
        {
            let method = catalogue.resolve(name, setting)?;
            let remedy = "run it with settings = [\"change\"], or with [\"commit\"] on a history with commits";
            method.check_setting(setting, remedy).context(name.place.clone())?;
            let at = *positions.entry((name.value.clone(), setting.kind())).or_insert_with(|| {
                let mut code =
                    Key::of_scoring_code().and(&method.external().map(ExternalMethod::key).unwrap_or_default());
                if method.uses_pretrained() {
                    code = code.with("the pretrained model", ModelFile::pretrained());
                }
                if method.uses_commit_weights() {
                    code = code.with("the pretrained model", CommitWeights::pretrained());
                }
                if let Some(device) = device::wanted().filter(|_| method.can_use_gpu()) {
                    code = code.with("the device", &device);
                }
                if method.matrix == MatrixReduction::Predicted {
                    code = code.with("the predictor's teachers", &prediction::training_subjects_stamp());
                }
                methods.push(PlannedMethod { method, runs: Vec::new(), code });
                methods.len() - 1
            });
            methods[at].runs.push(MethodRun { setting, datasets: datasets.clone(), repeats });
        }
    }
    Ok(methods)
}
