//! Puts a run's files in their folder, in place of an earlier run's.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::output::folder::{Contents, Lock};
use crate::record::folder::{MANIFEST, files_of_a_run, scores_name, scores_name_in};
use crate::record::manifest as record;
use crate::record::outline::Outline;
use crate::support::files;

/// A run in its folder, which no other run replaces until this is dropped.
#[derive(Debug)]
pub struct Published {
    pub folder: PathBuf,
    /// For the terminal.
    pub shown: String,
    pub has_failed_rows: bool,
    _lock: Lock,
}

/// Checks that a run would replace nothing in the folder but an earlier run.
pub fn check(folder: &Path, outline: &Outline) -> Result<()> {
    // A plain scores.csv would be read in place of packed ones too.
    with_contents(outline, |run| run.check(folder, files_of_a_run(outline, scores_name(false))))
}

pub fn prepare(folder: &Path) -> Result<()> {
    files::prepare_folder(folder, "--out")
}

/// `fill` writes the run in a folder of its own, and gives what the terminal is to show.
pub fn publish(
    folder: &Path,
    outline: &Outline,
    has_failed_rows: bool,
    fill: impl FnOnce(&Path) -> Result<String>,
) -> Result<Published> {
    check(folder, outline)?;
    let (shown, _lock) = with_contents(outline, |run| run.publish(folder, fill))?;
    Ok(Published { folder: folder.into(), shown, has_failed_rows, _lock })
}

fn with_contents<T>(outline: &Outline, act: impl FnOnce(&Contents) -> T) -> T {
    let listed_in = |folder: &Path| match record::has_damaged_manifest(folder) {
        // The same study has the same files.
        true => files_of_a_run(outline, scores_name_in(folder)).collect(),
        false => record::files_in(folder),
    };
    act(&Contents { name: "run", manifest: MANIFEST, listed_in: &listed_in })
}
