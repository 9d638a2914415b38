//! The classes of failure.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureClass {
    /// The test ran out of time.
    Timeout,
    /// Any wrong result that is in no other class.
    Assertion,
    /// The network, the machine or a service failed.
    Environment,
    /// The test met state that another test left behind.
    Contamination,
    /// The test lacked something that another test sets up.
    Dependency,
}

impl FailureClass {
    pub const ALL: [Self; 5] =
        [Self::Timeout, Self::Assertion, Self::Environment, Self::Contamination, Self::Dependency];

    pub fn name(self) -> &'static str {
        ["timeout", "assertion", "environment", "contamination", "dependency"][self as usize]
    }
}
