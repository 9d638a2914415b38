//! The files that an external method depends on, so that a change to one of them is noticed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::cache::Key;
use crate::support::files;

#[derive(Clone, Debug, Default)]
pub struct TrackedFiles {
    /// SHA-256 by name.
    pub checksums: BTreeMap<String, String>,
    stamps: Vec<(PathBuf, files::Stamp)>,
}

impl TrackedFiles {
    /// `paths` are files and whole folders. Names start from `base`, so a copy elsewhere is the same.
    pub fn of(base: &Path, paths: &[PathBuf]) -> Result<Self> {
        let mut tracked_files = Self::default();
        for path in paths.iter().flat_map(|path| files_under(path)).collect::<Result<Vec<_>>>()?.into_iter().unique() {
            let name = path.strip_prefix(base).ok().or(path.file_name().map(Path::new)).unwrap_or(&path);
            let name = crate::support::names::unused(&name.to_string_lossy(), |name| {
                tracked_files.checksums.contains_key(name)
            });
            let stamp = files::stamp(&path);
            tracked_files.checksums.insert(name, files::sha256_of(&path)?);
            tracked_files.stamps.push((path, stamp));
        }
        Ok(tracked_files)
    }

    pub fn key(&self) -> Key {
        self.checksums.iter().fold(Key::default(), |key, (name, checksum)| key.with(&format!("file {name}"), checksum))
    }

    /// A file that is no longer as it was read. What was computed since may be of either version.
    pub fn changed(&self) -> Option<&Path> {
        self.stamps.iter().find(|(path, stamp)| files::stamp(path) != *stamp).map(|(path, _)| path.as_path())
    }
}

fn files_under(path: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_built =
            name == "__pycache__" || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|tag| entry.path().join(tag).exists());
        entry.depth() == 0 || !(name.starts_with('.') || is_built)
    };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown);
    let found = entries.filter_ok(|entry| entry.file_type().is_file()).map_ok(walkdir::DirEntry::into_path);
    found.map(move |file| {
        file.with_context(|| format!("cannot read {}; check the path and its permissions", path.display()))
    })
}
