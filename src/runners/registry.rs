//! The supported test runners.

use super::runner::Runner;
use super::{gradle, maven, nextest, pytest};

pub const RUNNERS: &[&dyn Runner] = &[&pytest::Pytest, &maven::Maven, &gradle::Gradle, &nextest::Nextest];
