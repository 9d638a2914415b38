//! A history's `run.json`: one run's means, and where and with what it was made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scoring_rules::ScoringRules;
use crate::support::git::is_full_hash;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSnapshot {
    pub format_version: u32,
    pub quick: bool,
    /// RFC 3339.
    pub time: String,
    pub commit: Option<String>,
    pub uncommitted_changes: bool,
    pub machine: Machine,
    /// The versions of firstfail, its compiler, the study, the external methods and the subjects.
    pub versions: BTreeMap<String, String>,
    pub failed_rows: usize,
    #[serde(default)]
    pub scoring: ScoringRules,
    #[serde(rename = "levels")]
    pub mean_apfds: Vec<MeanApfd>,
    #[serde(rename = "paces")]
    pub ranking_times: Vec<RankingTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub name: String,
    pub system: String,
    pub processor: String,
    pub cores: usize,
    pub memory_mb: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeanApfd {
    pub dataset: String,
    pub setting: String,
    pub method: String,
    pub apfd: f64,
    pub episodes: usize,
    pub episodes_digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankingTime {
    pub setting: String,
    pub method: String,
    /// Ranking time divided by the time of the reference work, as a mean over subjects.
    pub ratio: f64,
    pub subjects_digest: String,
}

impl RunSnapshot {
    pub fn short_commit(&self) -> String {
        let mark = if self.uncommitted_changes { "+" } else { "" };
        self.commit
            .iter()
            .map(|commit| format!("{}{mark}", if is_full_hash(commit) { &commit[..10] } else { commit }))
            .collect()
    }
}
