//! Runs the tests again whenever a file is saved.

use std::cell::Cell;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::Options;
use super::test_run::TestRun;
use crate::formats::definitions;
use crate::repository::Repository;
use crate::support::files;
use crate::support::process::Interruption;

const PAUSE: Duration = Duration::from_millis(250);

type Stamps = Vec<(Option<(u64, SystemTime)>, String)>;

/// Of untracked files only sources count, since tests may leave others behind.
fn stamps(repository: &Repository) -> Option<Stamps> {
    let new = repository.untracked().ok()?.into_iter().filter(|path| definitions::is_source(path));
    let mut paths = repository.tracked().ok()?;
    paths.extend(new);
    // Staging a file saves nothing.
    paths.sort();
    Some(paths.into_iter().map(|path| (files::stamp(&repository.root.join(&path)), path)).collect())
}

/// Until it is interrupted; then whether the last finished run passed.
pub fn watch(options: &Options, interruption: &Interruption) -> Result<bool> {
    let (repository, mut has_passed) = (options.place.repository()?.readable()?, false);
    while !interruption.has_come() {
        let (before, looked, is_saved) = (stamps(&repository), Cell::new(Instant::now()), Cell::new(false));
        let has_changed = || {
            if !is_saved.get() && looked.get().elapsed() >= PAUSE {
                is_saved.set(stamps(&repository).is_some_and(|now| Some(now) != before));
                looked.set(Instant::now());
            }
            is_saved.get()
        };
        match (TestRun { options, interruption, is_stale: &has_changed }).run() {
            _ if interruption.has_come() => break,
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
        while !interruption.has_come() && !has_changed() {
            std::thread::sleep(PAUSE / 5);
        }
    }
    Ok(has_passed)
}
