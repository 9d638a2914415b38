//! Operations with their own forward and backward passes. burn's gather and scatter would hold a
//! message for every edge, and its layers pass over their output several times; these do neither.
//!
//! No sum depends on the width of the processor's vectors. On a GPU, [`portable`] stands in.

mod attention;
mod corner;
mod dense;
mod heads;
pub(super) mod limits;
mod lstm_cell;
mod matrix;
mod operation;
mod portable;
mod product;
#[cfg(test)]
mod tests;
pub(super) mod vectors;

pub use attention::attend;
pub use corner::{corner, first_rows};
pub use dense::{Dense, affine};
pub use heads::HEADS;
pub use lstm_cell::lstm_cell;
pub use product::{multiply, pick, times};
pub use vectors::Activation;
