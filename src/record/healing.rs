//! The files of a healing study.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::heal::classifier::FailureClass;
use crate::record::folder::MANIFEST;
use crate::record::manifest::REMEDY;
use crate::support::files;

pub const FORMAT_VERSION: u32 = 1;
pub const KIND: &str = "healing";

pub const AGENT: &str = "agent.json";
const SCORES: &str = "scores.csv";
const CULPRITS: &str = "culprits.csv";
const FAULTS: &str = "faults.csv";
const MESSAGES: &str = "messages.csv";
pub const FILES: [&str; 6] = [MANIFEST, AGENT, SCORES, CULPRITS, FAULTS, MESSAGES];

pub const NO_HEALING: &str = "no-healing";
pub const THREE_RETRIES: &str = "three-retries";
pub const FRESH_PROCESS: &str = "fresh-process";
pub const CHECKLIST: &str = "checklist";
pub const MODEL_AND_RL: &str = "model-and-rl";
pub const FULL_SYSTEM: &str = "full";
pub const METHODS: [&str; 6] = [NO_HEALING, THREE_RETRIES, FRESH_PROCESS, CHECKLIST, MODEL_AND_RL, FULL_SYSTEM];

pub const REAL: &str = "real";
/// Published tests that a folder of the study runs.
pub const WRAPPED: &str = "real-wrapped";
pub const SEEDED: &str = "seeded";
/// The sources of failure messages.
pub const FLAKERAKE: &str = "flakerake";
pub const DEFECTS4J: &str = "defects4j";

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub kind: String,
    pub title: String,
    pub is_quick: bool,
    pub firstfail: String,
    pub seed: u64,
    pub model: String,
    pub requirements: Vec<String>,
    pub training: Vec<SuiteRecord>,
    pub unseen: Vec<SuiteRecord>,
    pub paper: Option<PaperFigures>,
    /// What a reader must know before trusting the figures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// SHA-256 of each CSV file. Some stored studies have none.
    #[serde(default)]
    pub checksums: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SuiteRecord {
    pub name: String,
    pub origin: String,
    pub tests: usize,
    pub left_out: usize,
}

/// The paper's figures. Those in threes are for no healing, a language model with RL, and the full system.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaperFigures {
    /// The unseen suite that stands for the paper's example.
    pub example: String,
    /// The example's pass rate (%) without the graph, and with it.
    pub pass_rates: [f64; 2],
    /// Flaky failures.
    pub failures: [f64; 3],
    /// The share (%) of the pipeline's cost that goes to reruns.
    pub reruns: [f64; 3],
    /// The share (%) of the developers' time that goes to debugging.
    pub debugging: [f64; 3],
    /// The monthly cost of flaky tests.
    pub dollars: [f64; 3],
    /// Dollars a month for the developers.
    pub developers: f64,
    /// Dollars a month for the pipeline.
    pub pipeline: f64,
    /// Dollars a month for the graph.
    pub graph: f64,
}

/// One method in one run of one project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HealingScore {
    pub dataset: String,
    pub setting: String,
    pub project: String,
    pub episode: usize,
    pub method: String,
    pub seed: u64,
    pub failures: usize,
    /// The failures that were not healed, including those `suspected` of being regressions.
    pub left: usize,
    pub suspected: usize,
    pub attempts: usize,
    pub processes: usize,
    /// Tests that were run.
    pub reruns: usize,
    pub seconds: f64,
    pub diagnosis_reruns: usize,
    pub diagnosis_seconds: f64,
}

/// One order-dependent failure. Bisection is tried only while no culprit of the test is known.
#[derive(Clone, Serialize, Deserialize)]
pub struct CulpritRow {
    pub project: String,
    pub episode: usize,
    pub test: String,
    pub is_brittle: bool,
    pub culprit: Option<String>,
    pub is_right: bool,
    pub runs: usize,
    pub has_cleaner: bool,
    pub has_command: bool,
    pub bisection_runs: Option<usize>,
    pub bisection_culprit: Option<String>,
    pub bisection_is_right: bool,
    /// How many of the culprits that trying every pair finds are in no earlier row of the project.
    pub new_culprits: usize,
    pub by_model: FailureClass,
    pub by_rules: FailureClass,
}

/// One fault, with what became of the tests that it made fail.
#[derive(Clone, Serialize, Deserialize)]
pub struct FaultRow {
    pub project: String,
    pub episode: usize,
    pub place: String,
    pub kind: String,
    pub failures: usize,
    pub healed: usize,
    pub suspected: usize,
    pub passes_when_fresh: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MessageRow {
    pub source: String,
    pub digest: String,
    pub label: FailureClass,
    pub by_model: FailureClass,
    pub by_rules: FailureClass,
}

pub struct Record {
    pub manifest: Manifest,
    pub scores: Vec<HealingScore>,
    pub culprits: Vec<CulpritRow>,
    pub faults: Vec<FaultRow>,
    pub messages: Vec<MessageRow>,
}

pub fn is_in(folder: &Path) -> bool {
    let manifest = std::fs::read(folder.join(MANIFEST))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    manifest.is_some_and(|manifest| manifest["kind"] == KIND)
}

pub fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let all: csv::Result<_> = csv::Reader::from_reader(files::read_text(path)?.as_bytes()).deserialize().collect();
    all.with_context(|| format!("{} is damaged; mend that line, or make the file again", path.display()))
}

fn as_csv(rows: &[impl Serialize]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner()?)
}

/// Refuses scores that are not those which the study in the folder wrote.
pub fn check_scores(folder: &Path) -> Result<()> {
    Manifest::load(folder)?.checked_rows::<HealingScore>(folder, SCORES).map(drop)
}

impl Manifest {
    fn load(folder: &Path) -> Result<Self> {
        files::read_versioned(&folder.join(MANIFEST), "healing study", FORMAT_VERSION, REMEDY)
    }

    fn checked_rows<T: Serialize + DeserializeOwned>(&self, folder: &Path, name: &str) -> Result<Vec<T>> {
        let path = folder.join(name);
        let rows = rows(&path)?;
        // The rows are written out again, so that another line ending makes no difference.
        let found = files::sha256(&as_csv(&rows)?);
        ensure!(
            self.checksums.get(name).is_none_or(|written| *written == found),
            "{} has other rows than the study wrote; {REMEDY}",
            path.display()
        );
        Ok(rows)
    }
}

impl Record {
    pub fn load(folder: &Path) -> Result<Self> {
        let manifest = Manifest::load(folder)?;
        Ok(Self {
            scores: manifest.checked_rows(folder, SCORES)?,
            culprits: manifest.checked_rows(folder, CULPRITS)?,
            faults: manifest.checked_rows(folder, FAULTS)?,
            messages: manifest.checked_rows(folder, MESSAGES)?,
            manifest,
        })
    }

    pub fn save(&mut self, folder: &Path) -> Result<()> {
        for (name, bytes) in self.tables()? {
            self.manifest.checksums.insert(name.into(), files::sha256(&bytes));
            files::write(&folder.join(name), bytes)?;
        }
        files::write_json(&folder.join(MANIFEST), &self.manifest)
    }

    fn tables(&self) -> Result<[(&'static str, Vec<u8>); 4]> {
        Ok([
            (SCORES, as_csv(&self.scores)?),
            (CULPRITS, as_csv(&self.culprits)?),
            (FAULTS, as_csv(&self.faults)?),
            (MESSAGES, as_csv(&self.messages)?),
        ])
    }
}
