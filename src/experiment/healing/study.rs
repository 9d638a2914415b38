//! A study's file with a `[healing]` table.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use crate::experiment::sources;
use crate::record::healing::Paper;
use crate::support::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    #[serde(default, rename = "format_version")]
    _version: u32,
    pub name: String,
    pub title: String,
    pub healing: Plan,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub is_quick: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub seed: u64,
    pub runs: usize,
    pub training_runs: usize,
    /// The most for one release.
    pub faults: usize,
    pub model: String,
    pub requirements: Vec<String>,
    pub training: Vec<Project>,
    pub unseen: Vec<Project>,
    pub labels: Option<PathBuf>,
    pub paper: Option<Paper>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    source: String,
    /// The release whose published tests a folder runs. Without it, a folder's suite is reported as generated.
    pub origin: Option<String>,
    pub runs: Option<usize>,
    pub shuffle: Option<bool>,
}

impl Project {
    /// Its name and version.
    pub fn release(&self) -> Option<(&str, &str)> {
        self.source.strip_prefix("pypi:")?.split_once("==")
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn name(&self) -> String {
        self.release().map_or_else(|| files::plain_name(self.source.as_ref()), |own| own.0.into())
    }
}

impl Study {
    /// `None` for a study of another kind.
    pub fn read(path: &Path, is_quick: bool) -> Result<Option<Self>> {
        let Ok(file) = sources::read(path) else { return Ok(None) };
        if !file.text.parse::<toml::Table>().is_ok_and(|table| table.contains_key("healing")) {
            return Ok(None);
        }
        let mut study = Self { folder: files::folder_of(path).into(), is_quick, ..file.parse()? };
        ensure!(
            files::is_plain_name(&study.name),
            "{}: give a name of letters, digits and dashes",
            file.place(&[&"name"])
        );
        let plan = &mut study.healing;
        for (key, count) in [
            ("runs", plan.runs),
            ("training_runs", plan.training_runs),
            ("training", plan.training.len()),
            ("unseen", plan.unseen.len()),
        ] {
            ensure!(count > 0, "{}: give `{key}` at least one", file.place(&[&"healing", &key]));
        }
        let all = || {
            [("training", &plan.training), ("unseen", &plan.unseen)]
                .into_iter()
                .flat_map(|(key, own)| own.iter().enumerate().map(move |(at, own)| (key, at, own)))
        };
        let names = all().map(|own| own.2.name().to_lowercase().replace('_', "-")).collect_vec();
        for (number, (key, at, project)) in all().enumerate() {
            let place = file.place(&[&"healing", &key, &at]);
            let is_there = project
                .release()
                .map_or_else(|| study.folder.join(&project.source).is_dir(), |own| files::is_plain_name(own.0));
            ensure!(is_there, "{place}: `{}` is no folder, and no release such as `pypi:six==1.15.0`", project.source);
            ensure!(project.runs != Some(0), "{place}: give `runs` at least one");
            ensure!(
                !names[..number].contains(&names[number]),
                "{place}: {} is named twice, so it would not be unseen; remove one",
                project.name()
            );
        }
        if is_quick {
            (plan.runs, plan.training_runs) = (plan.runs.min(2), plan.training_runs.min(2));
        }
        Ok(Some(study))
    }
}
