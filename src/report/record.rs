//! A run's `manifest.json` and `exhibits.json`: all that it measured besides the scores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::exhibits::Exhibits;
use super::outline::Outline;
use crate::episode::folds::SplitBy;
use crate::files;

pub const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
const EXHIBITS: &str = "exhibits.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format_version: u32,
    pub firstfail: String,
    pub study: String,
    pub title: String,
    /// Of the study's file and all that it includes.
    pub sha256: String,
    pub quick: bool,
    pub seconds: f64,
    pub threads: usize,
    pub seeds: Vec<u64>,
    pub datasets: Vec<String>,
    pub split: Split,
    pub budget_percent: usize,
    pub subjects: Vec<SubjectRecord>,
    pub methods: Vec<MethodRecord>,
    pub not_applicable: Vec<String>,
    pub outline: Outline,
    pub trainings: Vec<TrainingRecord>,
    #[serde(skip)]
    pub exhibits: Exhibits,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Split {
    pub by: SplitBy,
    pub folds: usize,
    /// The share of mutated lines that is held out.
    pub held_out: f64,
    /// The most held-out mutants of a project that are scored.
    pub scored_mutants: usize,
    /// Decides folds, held-out lines and diffs, which all of the study's seeds share.
    pub seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        let cut = crate::episode::Cut::default();
        Self {
            by: SplitBy::Family,
            folds: 3,
            held_out: cut.held_out,
            scored_mutants: cut.scored_mutants,
            seed: cut.seed,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubjectRecord {
    pub name: String,
    pub family: String,
    pub origin: String,
    /// Of its tables' checksums.
    pub sha256: String,
    pub lockbox: bool,
    pub fold: usize,
    pub tests: usize,
    pub nodes: usize,
    pub evidence_mutants: usize,
    pub episodes: BTreeMap<String, usize>,
    pub suite_seconds: Option<f64>,
    pub mutation_seconds: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodRecord {
    pub name: String,
    pub knows_change: bool,
    pub uses_mutants: bool,
    pub parameters: BTreeMap<String, toml::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingRecord {
    /// The methods that rank with this model.
    pub methods: Vec<String>,
    pub knows_change: bool,
    pub fold: usize,
    pub seed: u64,
    pub trained_on: Vec<String>,
    pub validated_on: Vec<String>,
    pub epochs: usize,
    pub best_epoch: usize,
    pub converged: bool,
    pub seconds: f64,
}

pub fn scores_path(folder: &Path) -> PathBuf {
    let (plain, packed) = (folder.join("scores.csv"), folder.join("scores.csv.gz"));
    if packed.exists() && !plain.exists() { packed } else { plain }
}

impl Record {
    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join(EXHIBITS), serde_json::to_string(&self.exhibits)? + "\n")?;
        files::write(&folder.join(MANIFEST), serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        ensure!(path.is_file(), "{} holds no run: it has no {MANIFEST}; give the --out of a run", folder.display());
        let damaged = |name: &str| {
            format!("{} is not a run's, or is damaged; restore it or run the study again", folder.join(name).display())
        };
        let json: serde_json::Value =
            serde_json::from_str(&files::read_text(&path)?).with_context(|| damaged(MANIFEST))?;
        let version = json["format_version"].as_u64().with_context(|| damaged(MANIFEST))?;
        ensure!(
            version <= FORMAT_VERSION.into(),
            "{} has results format {version}, and this firstfail reads up to {FORMAT_VERSION}; upgrade firstfail",
            path.display()
        );
        let mut record: Self = serde_json::from_value(json).with_context(|| damaged(MANIFEST))?;
        ensure!(record.item_names().all(|name| files::is_plain_name(name)), damaged(MANIFEST));
        record.exhibits =
            serde_json::from_str(&files::read_text(&folder.join(EXHIBITS))?).with_context(|| damaged(EXHIBITS))?;
        Ok(record)
    }

    /// Checks that a run may write to the folder: it holds no manifest of something else.
    pub fn check_destination(folder: &Path) -> Result<()> {
        if folder.join(MANIFEST).exists() {
            Self::load(folder).context("--out holds something that a run would overwrite; choose another folder")?;
        }
        let writable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        writable.map(drop).with_context(|| format!("cannot write in {}; choose another --out", folder.display()))
    }

    /// Removes the scores, tables and figures of an earlier run, which would pass for the new one's.
    pub fn clear(folder: &Path) {
        let Ok(earlier) = Self::load(folder) else { return };
        let made = earlier.item_names().map(String::as_str).chain(super::verdicts::TABLES).flat_map(|name| {
            let tables = ["csv", "md", "tex"].map(|extension| format!("tables/{name}.{extension}"));
            tables.into_iter().chain(["svg", "png"].map(|extension| format!("figures/{name}.{extension}")))
        });
        for file in made.chain(["scores.csv".into(), "scores.csv.gz".into()]) {
            // Most of these names were never written.
            let _ = std::fs::remove_file(folder.join(file));
        }
    }

    fn item_names(&self) -> impl Iterator<Item = &String> {
        self.outline.tables.iter().map(|item| &item.name).chain(self.outline.figures.iter().map(|item| &item.name))
    }

    pub fn in_lockbox(&self, project: &str) -> bool {
        self.subjects.iter().any(|subject| subject.lockbox && subject.name == project)
    }
}
