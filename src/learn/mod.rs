//! The learned models, in burn: layers, sparse kernels and training loops.

pub mod bert;
pub mod device;
pub mod dqn;
mod encoder;
pub mod exposure;
mod fit;
pub mod healing;
mod kernels;
pub mod kills;
mod layers;
mod network;
mod objective;
pub mod online;
pub mod pace;
mod record_features;
mod sampling;
mod schedule;
mod tensors;
mod weights;
mod word_piece;

pub use encoder::Architecture;
pub use fit::{Recipe, fit};
pub use network::Network;
pub use objective::{Loss, Weighting};
pub use schedule::{Course, Schedule};
pub use weights::Weights;
