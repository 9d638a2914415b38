//! Runs a real project and measures it.

mod amend;
pub mod batch;
mod bug;
mod control_dependence;
pub mod java;
mod line_references;
pub mod logged;
mod manifest_command;
mod options;
mod outcome_counts;
mod pair_sampling;
mod past_changes;
mod project_releases;
pub mod python;
mod raw_trace;
pub mod release_texts;
pub mod replay;
mod saving;
pub mod tree;
mod version_runner;
mod withholding;
mod workspace;

pub use java::find_jdk;
pub use options::{Options, Stage};
pub use past_changes::GitHistory;
