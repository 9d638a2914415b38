//! Runs `convert.py`, for the two formats that have no good reader in Rust.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};

use crate::support::process::{self, CommandFailed};

const HELPER: &str = include_str!("convert.py");

/// Gives what the helper prints.
pub fn run(scratch: &Path, task: &str, paths: &[&Path]) -> Result<Vec<u8>> {
    let python = crate::support::interpreter::python();
    let mut command = Command::new(&python);
    // Run from our own folder, so that no file of a dataset can pass for a module.
    command.current_dir(scratch).args(["-c", HELPER, task]);
    for path in paths {
        command.arg(std::path::absolute(path)?);
    }
    process::run_checked(&mut command, "install Python 3, or set FIRSTFAIL_PYTHON to its path").map_err(|problem| {
        // The last line is the helper's own message, or the exception of a traceback.
        let reason = problem.downcast_ref::<CommandFailed>().and_then(|failed| failed.stderr.lines().last());
        reason.map(|reason| anyhow!("{}: {reason}", paths[0].display())).unwrap_or(problem)
    })
}
