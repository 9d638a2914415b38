//! Tables, figures and pages of mutation analysis, for a study and for one subject.

mod cells;
pub mod claims;
pub(super) mod cost;
pub mod diagram;
pub mod page;
pub(super) mod prediction;
pub(super) mod study;
pub mod subsumption;
mod survivors;
