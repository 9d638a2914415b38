//! The command line: one file per command.

mod collect;

use std::process::ExitCode;

use clap::Parser;

/// Measures how early a test order finds faults.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Measure a Java project: durations, traces, dependence graph, kill matrix and faults
    Collect(Box<crate::collect::Options>),
}

pub fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Collect(options) => collect::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("error: {problem:#}");
            ExitCode::from(2)
        }
    }
}
