//! A deep Q-network that picks the next test, and is rewarded for the faults that the test newly finds.

mod environment;
mod network;
mod rollout;
mod training;

pub use environment::Environment;
pub use network::Policy;
pub use training::{DqnConfig, fit};
