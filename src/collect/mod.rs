//! Runs a real project and measures it.

mod control_dependence;
pub mod java;
mod options;
mod workspace;

pub use options::{Options, Stage};
