//! Orders, runs and heals the tests of a working tree, and learns from each run.

mod budget;
mod candidates;
mod coverage;
mod evidence;
pub mod healing;
mod history;
mod options;
mod order_dependence;
mod plan;
pub mod replay;
mod summary;
mod test_run;
#[cfg(test)]
mod tests;
mod watch;

use anyhow::Result;

use crate::support::process::Interruption;
pub use options::{Options, StateOptions};
use test_run::TestRun;

/// Runs `firstfail test`, and returns whether the run passes.
pub fn test(options: &Options) -> Result<bool> {
    let interruption = Interruption::catch()?;
    if options.watch {
        return watch::watch(options, &interruption);
    }
    TestRun { options, interruption: &interruption, is_outdated: &|| false }.run()
}
