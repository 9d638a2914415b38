//! What every exposure model gives, and how that becomes probabilities.

use crate::graph::features::{FeatureTable, ProjectFeatures};

/// About one of a unit's tests fails, or some do, or most.
pub const FAULT_KINDS: usize = 3;

pub type ByFaultKind = [f32; FAULT_KINDS];

/// What a model adds to the baseline's logits, or a derivative with respect to that.
#[derive(Clone, Default)]
pub struct Corrections {
    pub(super) units: Vec<ByFaultKind>,
    pub(super) pairs: Vec<ByFaultKind>,
}

pub type Corrector<'a> = Box<dyn Fn(&FeatureTable) -> Corrections + 'a>;

pub trait ExposureModel: Send + Sync {
    /// Does the work that all of a project's episodes share.
    fn prepare(&self, project: &ProjectFeatures) -> Corrector<'_>;
}

impl Corrections {
    pub(super) fn zeros(table: &FeatureTable) -> Self {
        Self { units: vec![[0.0; FAULT_KINDS]; table.unit_count()], pairs: vec![[0.0; FAULT_KINDS]; table.pairs.len()] }
    }

    pub(super) fn prior_logit(&self, table: &FeatureTable, unit: usize, fault_kind: usize) -> f64 {
        f64::from(self.units[unit][fault_kind] + table.log_sizes[unit]).clamp(-60.0, 60.0)
    }

    pub(super) fn exposure_logit(&self, table: &FeatureTable, pair: usize, fault_kind: usize) -> f32 {
        exposure_logit(table, table.pairs[pair].unit as usize, fault_kind, self.pairs[pair][fault_kind])
    }
}

/// The log-odds that a test of the unit fails, given a fault of this kind there.
pub fn exposure_logit(table: &FeatureTable, unit: usize, fault_kind: usize, correction: f32) -> f32 {
    let baseline = [-table.log_tests[unit], -2.5, 2.0];
    (baseline[fault_kind] + correction).clamp(-25.0, 12.0)
}

#[derive(Clone, Copy)]
pub struct FailureChance {
    pub probability: f32,
    /// The negative logarithm of the probability of passing. The hazards of independent tests add up.
    pub hazard: f32,
}

impl FailureChance {
    pub fn from_logit(logit: f32) -> Self {
        let odds = logit.exp();
        Self { probability: odds / (1.0 + odds), hazard: odds.ln_1p() }
    }
}
