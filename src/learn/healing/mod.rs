//! The networks that `heal` uses to find a flaky test's culprit, and to choose what to try next.

pub mod culprit_gcn;
pub mod q_network;
