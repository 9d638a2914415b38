//! What a backtest knows of each build of a project. `firstfail test` stores the same of its own runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::evaluate::median;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScoredBuild {
    /// In seconds since 1970.
    pub time: Option<i64>,
    /// Of all its tests, one after another. A test that did not run counts with its usual time.
    pub seconds: f64,
    /// Some of its tests did not run, so their verdicts are unknown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    /// A test failed that had failed in its last run too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fails_again: bool,
    /// By method. It is empty for a build that passed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub first_failures: BTreeMap<String, FirstFailure>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstFailure {
    /// Both count the failing test itself.
    pub rank: f64,
    pub seconds: f64,
    /// The seconds before it starts.
    pub start: f64,
    /// The share of the suite that `--confidence` must keep to meet a new failure. `None` unless the build is a fair
    /// sample of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed_share: Option<f64>,
}

/// What `--confidence` would have done to each build, had it been used all along.
pub struct ConfidenceTrial {
    pub percent: f64,
    pub builds: Vec<SelectedBuild>,
}

#[derive(Clone, Copy)]
pub struct SelectedBuild {
    pub is_cut: bool,
    pub seconds_saved: f64,
    /// A test fails, and none of the tests that ran does.
    pub is_missed: bool,
}

pub struct Backtest {
    /// Says where the builds are from.
    pub source: String,
    pub cautions: Vec<String>,
    /// In the order of time.
    pub builds: Vec<ScoredBuild>,
    /// The first is the project's present order, and the last is the default of `firstfail test`.
    pub methods: Vec<&'static str>,
    pub builds_per_month: Option<f64>,
    pub confidence: Vec<ConfidenceTrial>,
}

impl Backtest {
    pub fn present_method(&self) -> &'static str {
        self.methods[0]
    }

    pub fn default_method(&self) -> &'static str {
        self.methods[self.methods.len() - 1]
    }

    pub fn median_seconds(&self) -> f64 {
        median(self.builds.iter().map(|build| build.seconds)).unwrap_or_default()
    }
}

impl ScoredBuild {
    pub fn has_failed(&self) -> bool {
        !self.first_failures.is_empty()
    }

    pub fn fails_anew(&self) -> bool {
        self.has_failed() && !self.fails_again
    }
}
