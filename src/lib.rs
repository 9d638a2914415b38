//! Measures how early a test order finds faults.

pub mod cli;
mod collect;
mod files;
mod formats;
mod progress;
mod seed;
mod subject;
