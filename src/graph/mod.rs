//! The dependence graph of a program and its tests, its packed form for training, and the features that models read.
//!
//! | Features | Read by |
//! |---|---|
//! | [`features`] | `firstfail`, `mlp` and `boosted-trees` |
//! | [`vertex_features`], [`edit_features`] | `gcn`, `gat`, `sage`, `lstm` and `rl` |
//! | [`mutant_features`] | the models that predict which tests kill a mutant |

mod dependence;
pub mod edit_features;
mod feature_row;
pub mod features;
mod layout;
pub mod mutant_features;
pub mod packed;
mod past_defects;
pub mod sequences;
#[cfg(test)]
mod tests;
pub mod vertex_features;

pub use dependence::{DEFAULT_MAX_LINKS, Link, LinkKind, dependence_graph};
pub(crate) use feature_row::{log_count, named_features};
pub use layout::Layout;
