//! The constants of graph attention, for its kernel and for its portable form.

pub const HEADS: usize = 4;
/// Of the leaky rectifier on an edge's score.
pub const NEGATIVE_SLOPE: f32 = 0.2;
