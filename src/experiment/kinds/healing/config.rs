//! The file of a healing study. The comments here are the help in its JSON schema.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formats::toml_file::TomlFile;
use crate::record::healing::PaperFigures;
use crate::support::files;

const QUICK_RUNS: usize = 2;

/// Trains an agent on some suites, and compares the methods of healing on others.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HealingStudy")]
pub struct HealingFile {
    /// A later one than this firstfail knows is refused.
    #[expect(dead_code, reason = "checked when the file is parsed")]
    format_version: Option<u32>,
    /// Names the default output folder.
    pub name: String,
    /// The report's heading.
    pub title: String,
    pub healing: HealingConfig,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Healing")]
pub struct HealingConfig {
    /// Of the orders, the seeded flakiness, the faults and the training.
    pub seed: u64,
    /// How many times each unseen suite runs.
    #[schemars(range(min = 1))]
    pub runs: usize,
    /// How many times each training release runs; a folder's suite runs three times as often.
    #[schemars(range(min = 1))]
    pub training_runs: usize,
    /// The most faults that are seeded in one release.
    pub faults: usize,
    /// What classes failure messages: a BERT model on Hugging Face or in a folder, or `rules`.
    pub model: String,
    /// What pip installs beside pytest, for all the suites.
    pub requirements: Vec<String>,
    /// The suites that train the agent.
    pub training: Vec<SuiteConfig>,
    /// The suites on which the methods are compared.
    pub unseen: Vec<SuiteConfig>,
    /// A CSV file of the classes of FlakeRake's failure messages, by their digests.
    pub labels: Option<PathBuf>,
    pub paper: Option<PaperFigures>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "HealingSuite")]
pub struct SuiteConfig {
    /// A release such as `pypi:six==1.15.0`, or a folder with a pytest or Maven suite.
    pub source: String,
    /// The release whose published tests a folder runs. Without it, a folder's suite is reported as generated.
    pub origin: Option<String>,
    /// Fewer runs than the study's, for a slow suite.
    #[schemars(range(min = 1))]
    pub runs: Option<usize>,
    /// False keeps the suite's own order in every run.
    pub shuffle: Option<bool>,
}

impl SuiteConfig {
    /// The name and version of its release on PyPI, unless it is a folder.
    pub fn release(&self) -> Option<(&str, &str)> {
        self.source.strip_prefix("pypi:")?.split_once("==")
    }

    pub fn name(&self) -> String {
        self.release().map_or_else(|| files::plain_name(self.source.as_ref()), |(name, _)| name.into())
    }

    fn exists(&self, study_folder: &Path) -> bool {
        self.release().map_or_else(|| study_folder.join(&self.source).is_dir(), |(name, _)| files::is_plain_name(name))
    }
}

impl HealingConfig {
    pub fn shorten_for_quick_run(&mut self) {
        (self.runs, self.training_runs) = (self.runs.min(QUICK_RUNS), self.training_runs.min(QUICK_RUNS));
    }

    pub fn runs_of(&self, suite: &SuiteConfig) -> usize {
        suite.runs.map_or(self.runs, |runs| runs.min(self.runs))
    }
}

impl HealingFile {
    pub fn check(&self, file: &TomlFile) -> Result<()> {
        ensure!(
            files::is_plain_name(&self.name),
            "{}: give a name of letters, digits and dashes",
            file.place(&[&"name"])
        );
        let config = &self.healing;
        for (key, count) in [
            ("runs", config.runs),
            ("training_runs", config.training_runs),
            ("training", config.training.len()),
            ("unseen", config.unseen.len()),
        ] {
            ensure!(count > 0, "{}: give `{key}` at least one", file.place(&[&"healing", &key]));
        }
        let mut names = Vec::new();
        for (key, suites) in [("training", &config.training), ("unseen", &config.unseen)] {
            for (position, suite) in suites.iter().enumerate() {
                let place = file.place(&[&"healing", &key, &position]);
                ensure!(
                    suite.exists(files::folder_of(&file.path)),
                    "{place}: `{}` is no folder, and no release such as `pypi:six==1.15.0`",
                    suite.source
                );
                ensure!(suite.runs != Some(0), "{place}: give `runs` at least one");
                // PyPI tells neither letter case nor `_` from `-`.
                let name = suite.name().to_lowercase().replace('_', "-");
                ensure!(
                    !names.contains(&name),
                    "{place}: {} is named twice, so it would not be unseen; remove one",
                    suite.name()
                );
                names.push(name);
            }
        }
        Ok(())
    }
}
