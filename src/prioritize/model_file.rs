//! A trained `firstfail` model as a file, and the one that is built in.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Model;
use super::firstfail::Exposure;
use crate::episode::{Classes, Project};
use crate::files;
use crate::learn::Weights;
use crate::learn::exposure::{Committee, Shape};

pub const FORMAT_VERSION: u32 = 1;

static PRETRAINED: LazyLock<ModelFile> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/pretrained.json")).expect("the built-in model is valid")
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    pub format_version: u32,
    /// What it was trained or validated on, that of the model which it started from included.
    pub seen: Vec<Seen>,
    pub blind: Stored,
    pub change: Stored,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub family: String,
    classes: Classes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub shape: Shape,
    pub weights: Weights,
}

impl Seen {
    pub fn of(project: &Project) -> Self {
        Self { family: project.manifest.family.clone(), classes: Classes::of(project) }
    }
}

impl Stored {
    /// Three decimals lose nothing that matters, and halve the file.
    pub fn new(shape: Shape, mut weights: Weights) -> Self {
        weights.iter_mut().flatten().for_each(|weight| *weight = (*weight * 1e3).round() / 1e3);
        Self { shape, weights }
    }

    pub fn committee(&self) -> Option<Committee> {
        // A width is checked before any network of it is made.
        let is_sound = (1..=self.weights.concat().len().isqrt()).contains(&self.shape.hidden)
            && self.weights.iter().flatten().all(|weight| weight.abs() < 1e3);
        is_sound.then(|| Committee::restore(self.shape, &self.weights)).flatten()
    }
}

impl ModelFile {
    pub fn pretrained() -> &'static Self {
        &PRETRAINED
    }

    pub fn load(path: &Path) -> Result<Self> {
        let remedy = "give a file that `firstfail train` wrote";
        let file: Self = files::read_versioned(path, "model", FORMAT_VERSION, remedy)?;
        for (key, stored) in [("blind", &file.blind), ("change", &file.change)] {
            ensure!(stored.committee().is_some(), "{}: the weights of `{key}` are damaged; {remedy}", path.display());
        }
        Ok(file)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write(path, serde_json::to_string(self)? + "\n")
    }

    pub fn stored(&self, knows_change: bool) -> &Stored {
        if knows_change { &self.change } else { &self.blind }
    }

    pub fn model(&self, knows_change: bool) -> Box<dyn Model> {
        Box::new(Exposure(self.stored(knows_change).committee().expect("it was checked when it was loaded")))
    }

    pub fn has_seen(&self, family: &str, classes: &Classes) -> bool {
        self.seen.iter().any(|seen| seen.family == family || seen.classes.mostly_shared_with(classes))
    }
}
