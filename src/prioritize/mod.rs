//! The prioritizers. `methods/` has a file for each, `registry.rs` names them, and `catalogue.rs` resolves a study's
//! names and parameters to a [`Method`]. The other files hold what several methods share.

pub mod additional_greedy;
mod algorithm;
pub mod build_model;
mod catalogue;
mod churn;
#[cfg(test)]
mod commit_fixtures;
pub mod commit_signals;
mod expected_gain;
mod external;
#[cfg(test)]
mod fixtures;
pub mod inverted_index;
mod method;
mod methods;
pub mod model_file;
mod parameters;
mod program_ranking;
mod rankers;
pub mod reasons;
mod registry;
pub mod signals;
mod tail;
#[cfg(test)]
mod tests;
mod ties;

pub use algorithm::{BuildScorer, Model, TrainedWeights};
pub use catalogue::{Catalogue, method_stem};
pub use external::ExternalMethod;
pub use method::{Method, UNFIT_MODEL};
pub use methods::firstfail::NAME as FIRSTFAIL;
pub use methods::signal_blend::NAME as FIRSTFAIL_TEST;
pub use program_ranking::ProgramRanking;
pub use registry::{ORIGINAL, SignalMethod, built_in, signal_methods};
pub use ties::Ties;

/// Tests in the order that they are to run.
pub type Order = Vec<crate::subject::TestIndex>;
