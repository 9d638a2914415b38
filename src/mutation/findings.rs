//! What a study records of its mutants, for its tables to be made from.

use serde::{Deserialize, Serialize};

use super::adequacy::{Adequacy, Measures};
use super::coupling::{self, Coupling};
use super::prediction::Accuracy;
use super::redundancy::Counts;
use super::second_order;
use super::subsumption::Graph;
use super::thrift::Matrix;
use crate::learn::kills::Kind;
use crate::subject::Subject;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    pub subjects: Vec<Analysis>,
    /// By a model of other projects.
    pub predictions: Vec<Prediction>,
    pub releases: Vec<Release>,
    pub prices: Vec<Price>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Analysis {
    pub name: String,
    pub family: String,
    /// The row that it counts in: its own, or that of the lockbox or of a dataset of many versions.
    pub row: String,
    pub counts: Counts,
    pub pairs: Option<second_order::Findings>,
    pub measures: Measures,
    pub coupling: Vec<Coupling>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prediction {
    pub subject: String,
    pub family: String,
    pub lockbox: bool,
    pub model: Kind,
    pub accuracy: Accuracy,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub earlier: String,
    /// Besides the earlier release, the model learnt from other projects.
    pub with_others: bool,
    /// The share of the mutants for which the earlier one has one of the same method, operator and words.
    pub repeated: f64,
    pub prediction: Prediction,
}

/// What a method's mutants cost, as the mean over subjects of a share of all the mutants that are evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Price {
    pub method: String,
    /// `None` if it reads no mutants.
    pub matrix: Option<Matrix>,
    pub mutants: f64,
    pub seconds: f64,
}

impl Analysis {
    pub fn of(subject: &Subject, row: &str) -> Self {
        let graph = Graph::of(subject);
        Self {
            name: subject.manifest.name.clone(),
            family: subject.manifest.family.clone(),
            row: row.into(),
            counts: Counts::of(subject, &graph),
            pairs: second_order::Findings::of(subject, &graph),
            measures: Adequacy::of(subject).whole(),
            coupling: coupling::of(subject, &graph),
        }
    }
}
