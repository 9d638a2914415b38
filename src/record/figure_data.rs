//! What tables and figures need besides the scores. Anything taken from a ranking comes from the study's first seed.

use serde::{Deserialize, Serialize};

use crate::evaluate::clustering::Clustering;
use crate::mutation::findings::MutationFindings;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FigureData {
    pub curves: Vec<TrainingCurve>,
    pub orders: Vec<EpisodeOrders>,
    pub embeddings: Vec<TestEmbeddings>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<MutationFindings>,
}

/// The number of points on a training curve.
pub const CHECKPOINTS: usize = 20;

/// A method's mutation score on one unseen project, at evenly spaced epochs of its training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingCurve {
    pub method: String,
    pub project: String,
    pub mutation_scores: Vec<f64>,
}

/// How several methods order the tests of one episode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EpisodeOrders {
    pub figure: String,
    pub project: String,
    pub dataset: String,
    pub episode: String,
    pub methods: Vec<MethodOrder>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodOrder {
    pub method: String,
    /// The number of the test's class, at each rank.
    pub classes: Vec<u32>,
    pub failing_ranks: Vec<usize>,
}

/// One project's tests as a model embeds them, projected onto two dimensions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestEmbeddings {
    pub figure: String,
    pub method: String,
    pub project: String,
    pub points: Vec<[f32; 2]>,
    /// Each fault's name, with the positions in `points` of the tests that it makes fail.
    pub faults: Vec<(String, Vec<u32>)>,
    pub clustering: Option<Clustering>,
}
