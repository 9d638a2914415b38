//! Runs a study: its TOML becomes a plan, the plan jobs, and the jobs a recorded run.

mod catalogue;
mod exhibits;
mod job;
mod outline;
mod plan;
mod run;
mod scoring;
mod single;
mod sources;
mod study;
mod subjects;
mod sweep;
#[cfg(test)]
mod tests;
mod workers;

pub use plan::Plan;
pub use run::{Options, run};
pub use single::order_one;
pub use sources::{PAPER_STUDY, load_subject};
