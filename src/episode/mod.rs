//! Divides a subject into the evidence that ranking may see and the outcomes that it may not.

mod ablation;
mod available;
mod balancing;
mod builds;
mod class_hashes;
mod commit_evidence;
mod coverage;
mod coverage_level;
mod diff;
mod evidence;
mod failures;
mod fault_mapping;
mod fault_pool;
pub mod folds;
mod history;
mod incidence;
mod kill_matrix;
mod locate;
mod matching;
#[cfg(test)]
mod matching_tests;
mod project;
mod running_means;
mod setting;
#[cfg(test)]
mod tests;
mod training;

pub use crate::subject::datasets::MUTANTS;
pub use ablation::Ablation;
pub use available::{AvailableEvidence, Need};
pub use builds::{BuildEvidence, Builds};
pub use class_hashes::ClassHashes;
pub use commit_evidence::{CommitEvidence, TestEvidence};
pub use coverage::Coverage;
pub use diff::{Diff, Edit};
pub use evidence::Evidence;
pub use failures::{Failures, ScoredCycle};
pub use fault_mapping::FaultMapping;
pub use fault_pool::{Episode, Fault, FaultPool, Outcome};
pub use history::{CiHistory, CycleVerdict, KEPT_VERDICTS, QUICK_DECAY, TestRecord, decayed, is_default};
pub use incidence::Incidence;
pub use kill_matrix::KillMatrix;
pub use locate::locate;
pub use project::{EpisodeOptions, Project};
pub use running_means::{LATEST_RUN_WEIGHT, RunningMeans};
pub use setting::Setting;
pub use training::{TrainingData, TrainingProject};
