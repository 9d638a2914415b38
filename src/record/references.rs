//! Other people's figures on the same data, which ours should match.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::episode::Setting;

/// Stands for every project of the dataset.
pub const ALL: &str = "all";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct References {
    pub format_version: Option<u32>,
    pub columns: Vec<Column>,
}

/// One method's mean in each project.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub dataset: String,
    #[serde(default)]
    pub setting: Setting,
    pub method: String,
    pub metric: String,
    /// Whose figures they are, such as `published`.
    pub source: String,
    /// Like the figures, a fraction.
    pub tolerance: f64,
    pub figures: BTreeMap<String, f64>,
    /// Why ours misses, by project.
    #[serde(default)]
    pub explanations: BTreeMap<String, String>,
}
