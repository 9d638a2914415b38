//! The dependence graph of a program and its tests, with features, and its packed form for training.

mod build;
pub mod features;
mod layout;
pub mod packed;
pub mod pairs;
pub mod sequences;
pub mod survey;
#[cfg(test)]
mod tests;

pub use build::{Link, LinkKind, dependence_graph};
pub use layout::Layout;
