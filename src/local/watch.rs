//! Runs the tests again whenever a file is saved.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::{Options, Repository, attempt};
use crate::files;
use crate::formats::definitions;
use crate::process::Interruption;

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
    let (repository, mut has_passed) = (Repository::here(&options.place)?, true);
    while !interruption.has_come() {
        let (before, mut looked) = (stamps(&repository), Instant::now());
        let mut has_changed = || {
            let is_due = looked.elapsed() >= PAUSE;
            let now = is_due.then(|| stamps(&repository)).flatten();
            if is_due {
                looked = Instant::now();
            }
            now.is_some() && now != before
        };
        match attempt::run(options, interruption, &mut has_changed) {
            _ if interruption.has_come() => break,
            Ok(None) => {
                eprintln!("firstfail: a file was saved, so that run is dropped");
                continue;
            }
            Ok(Some(passed)) => has_passed = passed,
            Err(problem) => eprintln!("error: {problem:#}"),
        }
        eprintln!("firstfail: waiting for a file to be saved; Ctrl-C ends");
        while !interruption.has_come() && !has_changed() {
            std::thread::sleep(PAUSE / 5);
        }
    }
    Ok(has_passed)
}
