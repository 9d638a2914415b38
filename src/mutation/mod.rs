//! Mutation analysis: which mutants matter, and what they say of a suite.

pub mod sets;
