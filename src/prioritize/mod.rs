//! The prioritizers: one file for each, and a registry.

pub mod additional_greedy;
mod approach;
#[cfg(test)]
mod baseline_tests;
mod catalogue;
#[cfg(test)]
mod catalogue_tests;
mod change_coverage;
mod change_coverage_additional;
mod change_coverage_per_cost;
mod change_mutation;
mod change_recent_failure;
mod cost;
mod coverage_additional;
mod coverage_per_cost;
mod coverage_total;
mod entrant;
mod expected_gain;
mod fast_additional;
mod fast_pw;
mod firstfail;
#[cfg(test)]
mod firstfail_tests;
#[cfg(test)]
mod fixtures;
mod genetic;
#[cfg(test)]
mod greedy_tests;
mod history;
mod lexical;
pub mod lexicon;
mod method;
#[cfg(test)]
mod method_tests;
pub mod model_file;
mod mutation_additional;
mod mutation_total;
mod neural;
mod parameters;
mod random;
mod rankers;
pub mod reasons;
mod registry;
mod rl;
pub mod signals;
#[cfg(test)]
mod tests;
mod ties;
mod working_tree;

pub use approach::{Model, Trained};
pub use catalogue::Catalogue;
pub use entrant::Entrant;
pub use firstfail::NAME as FIRSTFAIL;
pub use method::Method;
pub use registry::{SignalMethod, built_in, signal_methods};
pub use ties::Ties;

pub type Order = Vec<crate::subject::TestIndex>;
