//! Gets flaky tests to pass by running them again, names their culprits, and lets no new fault through that way.
//!
//! A run takes these steps:
//! 1. `session` runs the suite once.
//! 2. `failed_test` describes each failure, with the help of `classifier` and `graph`.
//! 3. `attempts` reruns the failed tests in the ways that `agent` chooses.
//! 4. `finding` has `diagnosis` search for the culprits.
//! 5. `regressions` checks at the base commit that the change did not cause the failures.
//! 6. `report` presents the results, and `history` keeps them for later runs.

pub mod action;
pub mod agent;
pub mod attempts;
mod base_comparison;
pub mod base_rerunner;
pub mod base_version;
pub mod classifier;
pub mod culprit;
pub mod diagnosis;
pub mod failed_test;
pub mod finding;
pub mod graph;
pub mod history;
pub mod junit;
pub mod regressions;
pub mod report;
mod reproduction;
pub mod rerun;
pub mod session;
#[cfg(test)]
mod tests;
pub mod training;
