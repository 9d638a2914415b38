//! Puts a run's files in their folder, in place of an earlier run's.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::study::Study;
use crate::experiment::config::sources;
use crate::output::folder::{Contents, Lock};
use crate::record::folder::MANIFEST;
use crate::record::manifest::StudySource;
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

/// Where a run goes when no folder is given.
pub fn default_out(run_name: &str) -> PathBuf {
    Path::new("out").join(run_name)
}

/// Where the study and its subjects are, as seen from a folder.
pub fn source_from(folder: &Path, study: &Path, subjects: &[PathBuf]) -> StudySource {
    StudySource {
        study: sources::seen_from(folder, study),
        subjects: subjects.iter().map(|path| sources::seen_from(folder, path)).collect(),
    }
}

/// Checks that a run would replace nothing in the folder but an earlier run.
pub fn check<S: Study>(folder: &Path, manifest: &S::Manifest) -> Result<()> {
    contents(&|folder| S::replaceable_files(manifest, folder)).check(folder, S::files(manifest))
}

pub fn prepare(folder: &Path) -> Result<()> {
    files::prepare_folder(folder, "--out")
}

/// `fill` writes the run in a folder of its own, and gives what the terminal is to show.
pub fn publish<S: Study>(
    folder: &Path,
    manifest: &S::Manifest,
    has_failed_rows: bool,
    fill: impl FnOnce(&Path) -> Result<String>,
) -> Result<Published> {
    check::<S>(folder, manifest)?;
    let (shown, _lock) = contents(&|folder| S::replaceable_files(manifest, folder)).publish(folder, fill)?;
    Ok(Published { folder: folder.into(), shown, has_failed_rows, _lock })
}

fn contents<'a>(listed_in: &'a dyn Fn(&Path) -> Vec<String>) -> Contents<'a> {
    Contents { name: "run", manifest: MANIFEST, listed_in }
}
