//! Mutation analysis: which mutants matter, and what they say of a suite.

pub mod adequacy;
pub mod coupling;
pub mod findings;
pub mod matrix_reduction;
pub mod prediction;
pub mod redundancy;
pub mod second_order;
pub mod subsumption;
#[cfg(test)]
mod tests;
