//! A run's `manifest.json` and `exhibits.json`: all that it measured besides the scores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exhibits::Exhibits;
use super::outline::Outline;
use crate::episode::folds::SplitBy;
use crate::episode::{Cut, Setting};
use crate::files;
use crate::formats::scores::{EpisodeName, FIRST_METRICS, METRICS};
use crate::formats::speeds;

pub const FORMAT_VERSION: u32 = 5;
pub const MANIFEST: &str = "manifest.json";
const EXHIBITS: &str = "exhibits.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format_version: u32,
    pub firstfail: String,
    /// A digest of its sources.
    #[serde(default)]
    pub code: String,
    pub study: String,
    /// What `verify` runs again, by paths from the run's folder.
    #[serde(default)]
    pub source: Option<Source>,
    pub title: String,
    /// Of the study's file and all that it includes.
    pub sha256: String,
    pub quick: bool,
    pub seconds: f64,
    pub threads: usize,
    /// The share of its rankings that came from the cache, and so are not in `seconds`.
    #[serde(default)]
    pub reused: f64,
    pub seeds: Vec<u64>,
    pub datasets: Vec<String>,
    pub split: Split,
    pub budget_percent: usize,
    pub subjects: Vec<SubjectRecord>,
    pub methods: Vec<MethodRecord>,
    pub not_applicable: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The makers of its data.
    #[serde(default)]
    pub credits: Vec<String>,
    pub outline: Outline,
    pub trainings: Vec<TrainingRecord>,
    #[serde(skip)]
    pub exhibits: Exhibits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub study: PathBuf,
    /// In place of the study's own.
    pub subjects: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Split {
    pub by: SplitBy,
    pub folds: usize,
    /// The share of mutated lines that is held out.
    pub held_out: f64,
    /// The most held-out mutants of a project that are scored.
    pub scored_mutants: usize,
    /// Each family trains with as many of its versions as hold this many tests; left out, with all.
    pub training_tests: Option<usize>,
    pub allow_first_killer: bool,
    /// Turn it off to keep as evidence all the mutants of a subject in which the change chose them.
    pub hold_out_chosen: bool,
    /// The fewest runs of tests in a CI cycle that is scored.
    pub fewest_runs: usize,
    /// Turn it off to tune on CI histories: the later half of each is in the lockbox.
    pub score_later_cycles: bool,
    /// Decides folds, held-out lines and diffs, which all of the study's seeds share.
    pub seed: u64,
}

impl Default for Split {
    fn default() -> Self {
        let Cut {
            held_out,
            scored_mutants,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
        } = Cut::default();
        Self {
            by: SplitBy::Family,
            folds: 3,
            held_out,
            scored_mutants,
            training_tests: None,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
        }
    }
}

impl Split {
    pub fn cut(self) -> Cut {
        let Self {
            held_out,
            scored_mutants,
            allow_first_killer,
            hold_out_chosen,
            fewest_runs,
            score_later_cycles,
            seed,
            ..
        } = self;
        Cut { held_out, scored_mutants, allow_first_killer, hold_out_chosen, fewest_runs, score_later_cycles, seed }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubjectRecord {
    pub name: String,
    /// What its scores are listed under, if not its name.
    pub project: Option<String>,
    pub family: String,
    pub origin: String,
    /// Of its tables' checksums.
    pub sha256: String,
    pub lockbox: bool,
    /// Where the project alone does not tell: the later half of a CI history, or one version's among others'.
    #[serde(default)]
    pub lockbox_episodes: Vec<String>,
    pub fold: usize,
    pub tests: usize,
    pub nodes: usize,
    pub evidence_mutants: usize,
    /// Scored CI cycles.
    #[serde(default)]
    pub cycles: usize,
    #[serde(default)]
    pub undetected: usize,
    pub episodes: BTreeMap<String, usize>,
    /// The ids of its episodes, by the kind of change.
    #[serde(default)]
    pub groups: BTreeMap<Group, Vec<String>>,
    pub suite_seconds: Option<f64>,
    pub mutation_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    Small,
    Medium,
    Large,
    GenericWords,
    OtherNames,
}

impl SubjectRecord {
    pub fn label(&self) -> &str {
        self.project.as_ref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodRecord {
    pub name: String,
    pub knows_change: bool,
    #[serde(default)]
    pub knows_history: bool,
    pub uses_mutants: bool,
    pub parameters: BTreeMap<String, toml::Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entrant: Option<EntrantRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EntrantRecord {
    /// `None` for ready-made orders, and for a program that never said.
    pub evidence: Option<Vec<String>>,
    pub version: Option<String>,
    /// Of its files' checksums.
    pub sha256: String,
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

pub fn run_name(study: &str, quick: bool) -> String {
    format!("{study}{}", if quick { "-quick" } else { "" })
}

/// The file itself, or the scores in a run's folder.
pub fn scores_at(path: &Path) -> PathBuf {
    if path.is_dir() { scores_path(path) } else { path.into() }
}

pub fn scores_path(folder: &Path) -> PathBuf {
    let (plain, packed) = (folder.join("scores.csv"), folder.join("scores.csv.gz"));
    if packed.exists() && !plain.exists() { packed } else { plain }
}

/// All that a run may write.
pub fn files_of_a_run(outline: &Outline) -> impl Iterator<Item = String> {
    let verdicts = super::verdicts::TABLES.into_iter().filter(|_| outline.claims.is_some());
    let tables = outline.tables.iter().map(|item| item.name.as_str()).chain(verdicts);
    let tables = tables.flat_map(|name| ["csv", "md", "tex"].map(|extension| format!("tables/{name}.{extension}")));
    let figures = outline
        .figures
        .iter()
        .flat_map(|item| ["svg", "png"].map(|extension| format!("figures/{}.{extension}", item.name)));
    ["scores.csv", "scores.csv.gz", "report.html", "report.md", speeds::FILE, EXHIBITS, MANIFEST]
        .map(String::from)
        .into_iter()
        .chain(tables)
        .chain(figures)
}

impl Record {
    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join(EXHIBITS), serde_json::to_string(&self.exhibits)? + "\n")?;
        files::write_json(&folder.join(MANIFEST), self)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        ensure!(path.is_file(), "{} holds no run: it has no {MANIFEST}; give the --out of a run", folder.display());
        let damaged = |name: &str| {
            format!("{} is not a run's, or is damaged; restore it or run the study again", folder.join(name).display())
        };
        let json: serde_json::Value =
            serde_json::from_str(&files::read_text(&path)?).with_context(|| damaged(MANIFEST))?;
        ensure!(json["family"].is_null(), "{} is a subject, not a run; give the --out of a run", folder.display());
        let version = json["format_version"].as_u64().with_context(|| damaged(MANIFEST))?;
        files::check_version(&path, "results", version, FORMAT_VERSION)?;
        let mut record: Self = serde_json::from_value(json).with_context(|| damaged(MANIFEST))?;
        ensure!(record.outline.has_plain_names(), damaged(MANIFEST));
        record.exhibits =
            serde_json::from_str(&files::read_text(&folder.join(EXHIBITS))?).with_context(|| damaged(EXHIBITS))?;
        Ok(record)
    }

    /// The columns that its scores have.
    pub fn metrics(&self) -> &'static [&'static str] {
        &METRICS[..if self.format_version < 2 { FIRST_METRICS } else { METRICS.len() }]
    }

    pub fn trainings_of(&self, method: &str, setting: Setting) -> impl Iterator<Item = &TrainingRecord> + Clone {
        self.trainings.iter().filter(move |training| {
            training.knows_change == setting.knows_change()
                && setting != Setting::History
                && training.methods.iter().any(|own| own == method)
        })
    }

    pub fn in_lockbox(&self, name: &EpisodeName) -> bool {
        self.subjects.iter().filter(|subject| subject.label() == name.project).any(|subject| {
            (subject.lockbox && subject.project.is_none())
                || (subject.episodes.contains_key(&name.dataset) && subject.lockbox_episodes.contains(&name.episode))
        })
    }
}
