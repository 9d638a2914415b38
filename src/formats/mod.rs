//! One reader, and at most one writer, per outside format.

pub mod bug_numbers;
pub mod ci_datasets;
pub mod defects4j;
pub mod definitions;
#[cfg(test)]
mod fuzz_tests;
pub mod history;
pub mod junit_editing;
pub mod junit_writer;
pub mod maven_log;
pub mod measurements;
pub mod order;

pub mod pom;
pub mod reading;
pub mod scores;
pub mod speeds;
pub mod sstubs;
pub mod test_id;
pub mod test_name;
pub mod tokens;
pub mod toml_file;
pub mod tools;
pub mod unified_diff;
