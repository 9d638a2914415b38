//! Models of where a fault lies and which tests expose it.
//!
//! A detected fault is taken to lie in one unit, and to be of one of three kinds: about one of the unit's tests fails,
//! or some do, or most. A model gives the prior of each unit and kind of fault, and the probability that each test
//! fails given those. It learns corrections to a baseline that depends on the units' sizes and numbers of tests.

mod boosting;
mod folds;
mod forecast;
mod likelihood;
mod model;
mod network;
mod training;
mod training_set;

pub use boosting::{BoostedTrees, BoostingConfig};
pub use folds::TrainingConfig;
pub use forecast::{Forecast, Forecaster, Risk};
pub use model::{ByFaultKind, ExposureModel, FAULT_KINDS};
pub use network::{Ensemble, NetworkShape};
pub use training::EnsembleConfig;
