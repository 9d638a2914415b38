//! What a study records of its mutants, for its tables to be made from.

use serde::{Deserialize, Serialize};

use super::adequacy::{Adequacy, AdequacyMeasures};
use super::coupling::{self, Coupling};
use super::matrix_reduction::MatrixReduction;
use super::prediction::Accuracy;
use super::redundancy::SubsumptionCounts;
use super::second_order::SecondOrderFindings;
use super::subsumption::SubsumptionGraph;
use crate::learn::kills::KillModel;
use crate::subject::Subject;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MutationFindings {
    pub subjects: Vec<SubjectAnalysis>,
    /// Each is made by a model that was trained on other projects.
    pub predictions: Vec<PredictionResult>,
    pub releases: Vec<ReleasePrediction>,
    #[serde(rename = "prices")]
    pub costs: Vec<MethodCost>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubjectAnalysis {
    pub name: String,
    pub family: String,
    /// The table row that it counts in: its own, or that of the lockbox or of a dataset of many versions.
    pub row: String,
    pub counts: SubsumptionCounts,
    pub pairs: Option<SecondOrderFindings>,
    pub measures: AdequacyMeasures,
    pub coupling: Vec<Coupling>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PredictionResult {
    pub subject: String,
    pub family: String,
    pub lockbox: bool,
    pub model: KillModel,
    pub accuracy: Accuracy,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReleasePrediction {
    pub earlier: String,
    /// Besides the earlier release, the model learnt from other projects.
    pub with_others: bool,
    /// The share of the mutants for which the earlier one has one of the same method, operator and words.
    pub repeated: f64,
    pub prediction: PredictionResult,
}

/// What a method's mutants cost, as the mean over subjects of a share of all the mutants that are evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodCost {
    pub method: String,
    /// `None` if it reads no mutants.
    pub matrix: Option<MatrixReduction>,
    pub mutants: f64,
    pub seconds: f64,
}

impl SubjectAnalysis {
    pub fn of(subject: &Subject, row: &str) -> Self {
        let graph = SubsumptionGraph::of(subject);
        Self {
            name: subject.manifest.name.clone(),
            family: subject.manifest.family.clone(),
            row: row.into(),
            counts: SubsumptionCounts::of(subject, &graph),
            pairs: SecondOrderFindings::of(subject, &graph),
            measures: Adequacy::of(subject).whole(),
            coupling: coupling::of(subject, &graph),
        }
    }
}
