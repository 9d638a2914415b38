//! What tables and figures need beyond the scores. What comes from rankings is of the study's first seed.

use serde::{Deserialize, Serialize};

use crate::evaluate::clustering::Clustering;
use crate::mutation::findings::Findings;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exhibits {
    pub curves: Vec<Curve>,
    pub orders: Vec<Orders>,
    pub embeddings: Vec<Embeddings>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<Findings>,
}

pub const CHECKPOINTS: usize = 20;

/// A method's mutation score on one unseen project, at evenly spaced epochs of its training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curve {
    pub method: String,
    pub project: String,
    pub mutation_scores: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Orders {
    pub figure: String,
    pub project: String,
    pub dataset: String,
    pub episode: String,
    pub methods: Vec<ShownOrder>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShownOrder {
    pub method: String,
    /// The number of the test's class, at each rank.
    pub classes: Vec<u32>,
    pub failing_ranks: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Embeddings {
    pub figure: String,
    pub method: String,
    pub project: String,
    pub points: Vec<[f32; 2]>,
    /// Each fault with its points.
    pub faults: Vec<(String, Vec<u32>)>,
    pub clustering: Option<Clustering>,
}
