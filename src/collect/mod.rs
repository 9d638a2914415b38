//! Runs a real project and measures it.

mod amending;
pub mod batch;
mod bug;
mod control_dependence;
pub mod java;
pub mod logged;
mod options;
mod pairing;
pub mod python;
mod remake;
mod tallies;
mod transfers;
pub mod tree;
mod workspace;

pub use java::find_jdk;
pub use options::{Options, Stage};
