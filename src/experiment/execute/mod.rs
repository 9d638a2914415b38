//! The engine. It knows a study only as a [`Study`], and gives every kind the cache, dry runs, shards and Slurm.

mod destination;
mod dry_run;
#[cfg(test)]
mod example;
mod job_array;
mod local;
mod merge;
mod planned;
mod run;
mod shard;
mod slurm;
mod study;
mod task;
#[cfg(test)]
mod tests;
mod watched;

pub use destination::{Published, default_out};
pub use dry_run::{DryRun, PendingTasks};
pub use job_array::{SLURM_TOOLS, SlurmOptions};
pub use local::Computed;
pub use merge::{load_shards, merge, shard_files};
pub use planned::PlannedStudy;
pub use run::{RunOptions, Runnable};
pub use shard::{Shard, ShardHeader, ShardNumber};
pub use study::{RunDetails, Study};
pub use task::{Task, TaskList};
pub use watched::WatchedMethod;
