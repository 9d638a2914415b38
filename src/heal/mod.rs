//! Gets flaky tests to pass by running them again, names their culprits, and lets no new fault through that way.

pub mod action;
pub mod agent;
pub mod attempts;
pub mod case;
mod comparison;
pub mod culprit;
pub mod diagnosis;
pub mod earlier;
pub mod finding;
pub mod graph;
pub mod guard;
mod junit;
pub mod memory;
pub mod past;
pub mod reading;
mod reproduction;
pub mod rerun;
pub mod results;
pub mod session;
#[cfg(test)]
mod tests;
pub mod training;
