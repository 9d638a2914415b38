//! A deep Q-network that picks the next test, and is rewarded for the faults that the test newly finds.

mod agent;
mod board;
mod game;
mod training;

pub use agent::Policy;
pub use board::Terrain;
pub use training::{Recipe, fit};
