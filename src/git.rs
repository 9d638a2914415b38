//! Asks git about a working tree.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// What the command prints, less its last line break.
pub fn ask(folder: &Path, arguments: &[&str]) -> Result<String> {
    let bytes = ask_bytes(folder, arguments)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

/// All that it prints, as a patch needs.
pub fn ask_bytes(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.current_dir(folder).arg("--no-optional-locks").args(arguments).stdin(Stdio::null());
    let output = command.output().context("cannot start git; install it")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
