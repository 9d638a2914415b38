//! The learned models, in burn: layers, sparse kernels and training loops.
//!
//! | Module | Models |
//! |---|---|
//! | [`exposure`] | `firstfail`, `mlp` and `boosted-trees` |
//! | `neural` | `gcn`, `gat`, `sage` and `lstm` |
//! | [`dqn`] | `rl` |
//! | [`online`] | the networks that learn from a CI history |
//! | [`kills`] | the models that predict which tests kill a mutant |
//! | [`healing`], [`bert`] | the models that `heal` uses |

pub mod bert;
pub mod device;
pub mod dqn;
pub mod exposure;
pub mod healing;
mod kernels;
pub mod kills;
mod layers;
mod neural;
pub mod online;
mod schedule;
mod tensors;
mod trees;
mod weights;

pub use neural::{Architecture, Loss, Network, NetworkConfig, Weighting, benchmark, fit};
pub use schedule::{Checkpoints, Schedule};
pub use weights::Weights;
