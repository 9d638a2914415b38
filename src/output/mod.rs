//! Writes what commands give their users, and replaces or removes nothing that firstfail did not write.
//!
//! `files::write` is for our own scratch and state, where every name is ours.

pub mod file;
pub mod folder;
#[cfg(test)]
mod tests;
