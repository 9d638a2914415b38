//! Runs a study: its TOML becomes a plan, the plan tasks, and their outputs a recorded run.

mod catalogue;
mod cautions;
mod destination;
mod dry_run;
mod entrants;
mod entries;
mod examination;
mod exhibits;
mod groups;
pub mod healing;
mod member;
mod mutation;
mod outline;
mod outsider;
mod plan;
pub mod pretraining;
mod ready_made;
mod recording;
mod replay;
pub mod rerun;
mod run;
mod scoring;
mod shard;
mod single;
pub mod slurm;
mod sources;
mod stand_ins;
mod study;
mod subjects;
mod sweep;
#[cfg(test)]
mod tests;
mod training;
mod turn;
mod work;
mod yardstick;

pub use destination::Published;
pub use dry_run::Due;
pub use plan::{Plan, Request};
pub use run::{Options, dry_run, run, run_shard};
pub use shard::{Part, merge};
pub use single::Ordering;
pub use sources::{PAPER_STUDY, is_named_subject, load_subject};
pub use study::schema;

/// Where a run goes when no folder is given.
pub fn usual_out(study: &str, quick: bool) -> std::path::PathBuf {
    std::path::Path::new("out").join(crate::record::folder::run_name(study, quick))
}
