//! A run as it is stored: its manifest, its scores and the data of its figures.

pub mod backtest;
pub mod claims;
pub mod figure_data;
pub mod folder;
pub mod healing;
pub mod manifest;
pub mod mutation_claims;
pub mod outline;
pub mod references;
pub mod scoring_rules;
pub mod snapshot;
pub mod split;
pub mod warning_scope;
