//! Runs a tool with its output in a log.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use crate::support::files;

pub fn log_to(command: &mut Command, log: &Path) -> Result<()> {
    files::write(log, "")?;
    let file = File::options().append(true).open(log)?;
    command.stdout(file.try_clone()?).stderr(file);
    Ok(())
}

pub fn run(mut command: Command, log: &Path) -> Result<()> {
    log_to(&mut command, log)?;
    let name = command.get_program().display().to_string();
    let status = command.stdin(Stdio::null()).status().with_context(|| format!("cannot start {name}"))?;
    if status.success() { Ok(()) } else { Err(failure(&name, log)) }
}

/// An error that quotes the log's first errors, or else its end.
pub fn failure(what: &str, log: &Path) -> anyhow::Error {
    const SHOWN: usize = 8;
    let text = files::read_lossy(log).unwrap_or_default();
    let errors = text.lines().filter(|line| line.contains("ERROR") || line.contains("error:")).take(SHOWN).join("\n");
    let excerpt = if errors.is_empty() { text.lines().tail(SHOWN).join("\n") } else { errors };
    anyhow!("{what} failed; its whole output is in {}\n{excerpt}", log.display())
}
