//! Runs the tests again whenever a file is saved.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::supervisor::Supervisor;
use crate::formats::definitions;
use crate::repository::Repository;
use crate::support::files;
use crate::support::process::Interruption;

const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The size and modification time of each file. The only untracked files that count are sources, since tests
/// may leave other files behind.
fn stamps(repository: &Repository) -> Option<Vec<(files::Stamp, String)>> {
    let new = repository.untracked().ok()?.into_iter().filter(|path| definitions::is_source(path));
    let mut paths = repository.tracked().ok()?;
    paths.extend(new);
    // Sorted, so that staging a file does not look like saving it.
    paths.sort();
    Some(paths.into_iter().map(|path| (files::stamp(&repository.root.join(&path)), path)).collect())
}

/// Runs until it is interrupted, and then returns whether the last finished run passed.
pub fn watch(
    repository: &Repository,
    interruption: &Interruption,
    run: &dyn Fn(Supervisor) -> Result<bool>,
) -> Result<bool> {
    let mut has_passed = false;
    while !interruption.was_received() {
        let (before, last_check, is_saved) = (stamps(repository), Cell::new(Instant::now()), Cell::new(false));
        let has_changed = || {
            if !is_saved.get() && last_check.get().elapsed() >= POLL_INTERVAL {
                is_saved.set(stamps(repository).is_some_and(|now| Some(now) != before));
                last_check.set(Instant::now());
            }
            is_saved.get()
        };
        match run(Supervisor { is_outdated: &has_changed, ..Supervisor::new(interruption) }) {
            _ if interruption.was_received() => break,
            Err(_) if is_saved.get() => {
                eprintln!("firstfail: a file was saved, so that run is dropped");
                continue;
            }
            Ok(passed) => has_passed = passed,
            Err(problem) => {
                eprintln!("error: {problem:#}");
                has_passed = false;
            }
        }
        eprintln!("firstfail: waiting for a file to be saved; Ctrl-C ends");
        while !interruption.was_received() && !has_changed() {
            std::thread::sleep(POLL_INTERVAL / 5);
        }
    }
    Ok(has_passed)
}
