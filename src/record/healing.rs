//! The files of a healing study.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::heal::reading::Class;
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

pub const NONE: &str = "no-healing";
pub const RETRIES: &str = "three-retries";
pub const FRESH: &str = "fresh-process";
pub const CHECKLIST: &str = "checklist";
pub const TABLE: &str = "model-and-rl";
pub const FULL: &str = "full";
pub const METHODS: [&str; 6] = [NONE, RETRIES, FRESH, CHECKLIST, TABLE, FULL];

pub const REAL: &str = "real";
/// Published tests that a folder of the study runs.
pub const WRAPPED: &str = "real-wrapped";
pub const SEEDED: &str = "seeded";
pub const FLAKY: &str = "flakerake";
pub const FAULTY: &str = "defects4j";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub kind: String,
    pub title: String,
    pub is_quick: bool,
    pub firstfail: String,
    pub seed: u64,
    pub model: String,
    pub requirements: Vec<String>,
    pub training: Vec<Suite>,
    pub unseen: Vec<Suite>,
    pub paper: Option<Paper>,
    /// SHA-256 of each CSV file. Some stored studies have none.
    #[serde(default)]
    pub checksums: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Suite {
    pub name: String,
    pub origin: String,
    pub tests: usize,
    pub left_out: usize,
}

/// The printed figures. Those in threes are for no healing, a language model with RL, and the full system.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paper {
    pub example: String,
    pub pass_rates: [f64; 2],
    pub failures: [f64; 3],
    pub reruns: [f64; 3],
    pub debugging: [f64; 3],
    pub dollars: [f64; 3],
    pub developers: f64,
    pub pipeline: f64,
    pub graph: f64,
}

/// One method in one run of one project.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Score {
    pub dataset: String,
    pub setting: String,
    pub project: String,
    pub episode: usize,
    pub method: String,
    pub seed: u64,
    pub failures: usize,
    /// With those `suspected`.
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
pub struct Blame {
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
    /// Of all that trying every pair finds, those that no earlier row of the project has.
    pub new_culprits: usize,
    pub by_model: Class,
    pub by_rules: Class,
}

/// One fault, with what became of the tests that it made fail.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seeded {
    pub project: String,
    pub episode: usize,
    pub place: String,
    pub kind: String,
    pub failures: usize,
    pub healed: usize,
    pub suspected: usize,
    pub passes_when_fresh: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub source: String,
    pub digest: String,
    pub label: Class,
    pub by_model: Class,
    pub by_rules: Class,
}

pub struct Record {
    pub manifest: Manifest,
    pub scores: Vec<Score>,
    pub culprits: Vec<Blame>,
    pub faults: Vec<Seeded>,
    pub messages: Vec<Message>,
}

pub fn is_in(folder: &Path) -> bool {
    let manifest = std::fs::read(folder.join(MANIFEST))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    manifest.is_some_and(|own| own["kind"] == KIND)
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

impl Record {
    pub fn load(folder: &Path) -> Result<Self> {
        let record = Self {
            manifest: files::read_versioned(&folder.join(MANIFEST), "healing study", FORMAT_VERSION, REMEDY)?,
            scores: rows(&folder.join(SCORES))?,
            culprits: rows(&folder.join(CULPRITS))?,
            faults: rows(&folder.join(FAULTS))?,
            messages: rows(&folder.join(MESSAGES))?,
        };
        // The rows are written out again, so that another line ending makes no difference.
        for (name, bytes) in record.tables()? {
            ensure!(
                record.manifest.checksums.get(name).is_none_or(|written| *written == files::sha256(&bytes)),
                "{} has other rows than the study wrote; {REMEDY}",
                folder.join(name).display()
            );
        }
        Ok(record)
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
