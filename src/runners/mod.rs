//! Makes a test runner follow an order, and report what it ran.
//!
//! To add a runner, implement [`Runner`] in a file or folder of its own, and list it in `registry.rs`.

mod gradle;
mod maven;
mod nextest;
mod pytest;

mod command_line;
mod coverage_events;
mod discovery;
mod events;
mod interception;
mod jvm;
mod launch;
mod precedence;
mod registry;
mod rerunner;
mod runner;
mod setup;
pub mod status;

pub use command_line::{CommandLine, command_of};
pub use coverage_events::Place;
pub use discovery::{DiscoveredTest, discover_tests};
pub use events::{Events, FailureMessage, Outcome, TestDetail, TestResult};
pub use interception::{Interception, ProjectTraits};
pub use launch::{CoverageRequest, Instructions, Launch, Shard, UNKNOWN_TESTS};
pub use precedence::Precedence;
pub use registry::RUNNERS;
pub use rerunner::{RerunRequest, Rerunner};
pub use runner::{Runner, SourceFile};
pub use setup::RunSetup;
