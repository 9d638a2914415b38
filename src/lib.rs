//! Measures how early a test order finds faults.
//!
//! The command line is the interface; see the README. To add a method to it in Rust, implement [`Prioritizer`] and
//! call [`cli::main_with`], as `examples/own_method.rs` does.

#![warn(missing_docs)]

/// In place of the standard one, which panics once a reader such as `head` has gone.
macro_rules! eprintln {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($text)*);
    }};
}

mod cache;
pub mod cli;
mod collect;
mod episode;
mod evaluate;
mod experiment;
mod files;
mod formats;
mod git;
mod graph;
mod heal;
mod import;
mod interpreter;
mod learn;
mod local;
mod mutation;
mod names;
mod output;
mod plugin;
mod prioritize;
mod process;
mod progress;
mod report;
mod repository;
mod runners;
#[cfg(test)]
mod scratch;
mod seed;
mod shell;
mod subject;
mod text;
mod track;
mod workers;

pub use plugin::messages::{Evidence, Run};
pub use plugin::serve::{Error, Prioritizer, Suite, Table};
