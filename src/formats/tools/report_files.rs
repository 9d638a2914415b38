//! Finds a tool's files in the folder that the user gave.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::support::{files, names};

/// The path itself or, for a folder, all files below it with one of the endings.
pub fn files_in(path: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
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
    found.sort_by_cached_key(|file| (names::natural_key(&file.to_string_lossy()), file.clone()));
    Ok(found)
}

/// Like [`files_in`], but it is an error if there is none.
pub fn some_files_in(path: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let found = files_in(path, endings)?;
    ensure!(
        !found.is_empty(),
        "{} holds no {} file; give the tool's report or its folder",
        path.display(),
        endings.join(" or ")
    );
    Ok(found)
}
