//! The layers. A graph layer computes only the first `rows` vertices, since later layers need no more.

mod gat;
mod gcn;
mod lstm;
#[cfg(test)]
mod reference_tests;
mod sage;

pub use gat::Gat;
pub use gcn::Gcn;
pub use lstm::Lstm;
pub use sage::Sage;
