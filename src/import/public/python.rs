//! Runs `convert.py`, for the two formats that have no good reader in Rust.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::support::text;

const HELPER: &str = include_str!("convert.py");

/// Gives what the helper prints.
pub fn run(scratch: &Path, task: &str, paths: &[&Path]) -> Result<Vec<u8>> {
    let python = crate::support::interpreter::python();
    let mut command = Command::new(&python);
    // Run from our own folder, so that no file of a dataset can pass for a module.
    command.current_dir(scratch).args(["-c", HELPER, task]).stdin(Stdio::null());
    for path in paths {
        command.arg(std::path::absolute(path)?);
    }
    let output = command.output().with_context(|| {
        format!("cannot start {}; install Python 3, or set FIRSTFAIL_PYTHON to its path", python.display())
    })?;
    ensure!(
        output.status.success(),
        "{}: {}",
        paths[0].display(),
        text::lossy(&output.stderr).trim().lines().last().unwrap_or("Python failed")
    );
    Ok(output.stdout)
}
