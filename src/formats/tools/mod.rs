//! Readers of what testing tools write. Each takes a file or the tool's output folder.

mod detect;
pub mod gzoltar;
pub mod jacoco;
pub mod junit;
pub mod lcov;
mod line_coverage;
pub mod major;
pub mod matrix;
pub mod mujava;
mod outcome_columns;
pub mod pit;
pub mod stryker;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::measurements::Measurements;
use crate::support::files;

pub use detect::{Format, detect};

/// The path itself or, for a folder, all files below it with one of the endings.
fn files_in(path: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let walk = walkdir::WalkDir::new(path).follow_links(true).into_iter().map_ok(walkdir::DirEntry::into_path);
    let mut found: Vec<PathBuf> =
        walk.try_collect().with_context(|| format!("cannot read the folder {}", path.display()))?;
    found.retain(|file| {
        let name = files::plain_name(file).to_lowercase();
        file.is_file() && !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending))
    });
    found.sort_by_cached_key(|file| (crate::support::names::natural_key(&file.to_string_lossy()), file.clone()));
    Ok(found)
}

fn some_files_in(path: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let found = files_in(path, endings)?;
    ensure!(
        !found.is_empty(),
        "{} holds no {} file; give the tool's report or its folder",
        path.display(),
        endings.join(" or ")
    );
    Ok(found)
}

/// `counting` keeps the facts alone, in little memory.
pub fn read(format: Format, path: &Path, counting: bool) -> Result<Measurements> {
    let read = match format {
        Format::Pit => pit::read,
        Format::Major => major::read,
        Format::Mujava => mujava::read,
        Format::Stryker => stryker::read,
        Format::Junit => junit::read,
        Format::Jacoco => jacoco::read,
        Format::Lcov => lcov::read,
        Format::Gzoltar => gzoltar::read,
        Format::Matrix => matrix::read,
        Format::History | Format::Sstubs | Format::Subject => {
            anyhow::bail!(
                "{} is in the format `{format}`, which cannot be joined with others; leave it out",
                path.display()
            )
        }
    };
    ensure!(path.exists(), "there is no {}; check the path", path.display());
    let mut measurements = Measurements { counting, ..Measurements::default() };
    read(path, &mut measurements)?;
    Ok(measurements)
}
