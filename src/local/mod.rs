//! Orders, runs and heals the tests of a working tree, learns from each run, and tells what ordering saves.

pub mod backtest;
mod budget;
mod build_scoring;
mod candidates;
mod commands;
mod confidence;
mod coverage;
mod evidence;
pub mod healing;
mod history;
mod method;
mod not_run;
mod options;
mod order_dependence;
mod plan;
mod recording;
mod run_record;
mod script;
mod shards;
mod state_options;
mod summary;
mod supervisor;
mod test_run;
#[cfg(test)]
mod tests;
mod watch;

pub use commands::{heal, test};
pub use method::METHODS;
pub use options::Options;
pub use script::relayed::run as run_relayed;
pub use shards::merging::merge as merge_states;
pub use state_options::StateOptions;
