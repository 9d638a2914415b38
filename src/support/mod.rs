//! Files, text, child processes, git, progress and seeds: one way to do each.

pub mod files;
pub mod git;
pub mod interpreter;
pub mod names;
pub mod process;
pub mod progress;
#[cfg(test)]
pub mod scratch;
pub mod seed;
pub mod shell;
pub mod text;
pub mod workers;
