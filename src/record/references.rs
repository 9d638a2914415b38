//! Other people's figures on the same data, which ours should match.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::episode::Setting;

/// Stands for every project of the dataset.
pub const ALL_PROJECTS: &str = "all";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct References {
    pub format_version: Option<u32>,
    pub columns: Vec<ReferenceColumn>,
}

/// One method's mean in each project.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReferenceColumn {
    pub dataset: String,
    #[serde(default)]
    pub setting: Setting,
    pub method: String,
    pub metric: String,
    /// Where the figures come from, such as `published`.
    pub source: String,
    /// The largest difference that still matches. It is a fraction, as the figures are.
    pub tolerance: f64,
    pub figures: BTreeMap<String, f64>,
    /// By project, why our figure does not match.
    #[serde(default)]
    pub explanations: BTreeMap<String, String>,
}
