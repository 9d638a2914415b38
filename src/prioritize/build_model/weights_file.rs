//! Trained weights as a file, and the ones that are built in.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::features::{WeightVector, weight_names};
use super::pretraining;
use crate::episode::Builds;
use crate::output;

static PRETRAINED: LazyLock<CommitWeights> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../configs/commit-weights.json")).expect("the built-in weights are valid")
});

#[derive(Debug, Serialize, Deserialize)]
pub struct CommitWeights {
    /// Those that they were trained on.
    pub families: Vec<String>,
    weights: BTreeMap<String, f64>,
}

impl CommitWeights {
    pub fn pretrained() -> &'static Self {
        &PRETRAINED
    }

    /// Three decimals lose nothing that matters.
    pub fn train(projects: &[Builds], seed: u64) -> Result<Self> {
        let weights = pretraining::fit(projects, seed)?.map(|weight| (weight * 1e3).round() / 1e3);
        Ok(Self {
            families: projects.iter().map(|project| project.family.to_owned()).sorted().dedup().collect(),
            weights: weight_names().into_iter().zip(weights).collect(),
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        output::file::write(path, serde_json::to_string_pretty(self)? + "\n")
    }

    pub(super) fn vector(&self) -> WeightVector {
        let names = weight_names();
        std::array::from_fn(|at| self.weights[&names[at]])
    }
}
