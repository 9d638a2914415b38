//! Follows a study from run to run: its history, the gate, and the check that a rerun matches a record.

pub mod accepted;
mod check;
mod episode_means;
pub mod gate;
pub mod history;
mod junit;
mod provenance;
mod score_change;
pub mod speed;
pub mod verify;
