//! The kinds of study. Each is a folder with an implementation of `execute::Study`, and a line in the registry.

mod healing;
mod mutation;
pub(super) mod prioritization;
mod registry;

pub use registry::{StudyKind, gate_metrics, kind_of_file, kind_of_shards, load, merge, schema};
