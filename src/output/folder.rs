//! A folder of files that belong together, such as a run or a subject. Whatever else the folder holds stays.
//!
//! All work is done inside the folder, so it may be `.`, a mount point, or the child of a read-only one.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::file::resolved;
use crate::support::files;

const STAGING: &str = ".firstfail-staging";

/// What a command puts in a folder.
pub struct Contents<'a> {
    /// For messages, as in "an earlier run".
    pub name: &'a str,
    /// The file that lists the others. It is removed first and written last, so a half-replaced folder has none.
    pub manifest: &'a str,
    /// The files that a manifest of this kind lists in a folder, by their paths from there.
    pub listed_in: &'a dyn Fn(&Path) -> Vec<String>,
}

/// Until it is dropped, no other command replaces the folder's files.
#[derive(Debug)]
pub struct Lock {
    _open: Option<fs::File>,
}

impl Contents<'_> {
    /// Refuses, before any work, a folder in which one of these names is somebody else's.
    pub fn check(&self, folder: &Path, planned: impl IntoIterator<Item = String>) -> Result<()> {
        ensure!(!folder.exists() || folder.is_dir(), "{} is not a folder; choose another", folder.display());
        let _lock = files::lock(folder);
        self.check_names(folder, &planned.into_iter().collect(), &self.replaceable(folder))
    }

    /// `fill` writes in an empty folder of its own. The earlier files stay whole until it has succeeded.
    pub fn publish<T>(&self, folder: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<(T, Lock)> {
        let was_there = folder.exists();
        files::prepare_folder(folder, "folder")?;
        let (lock, staging) = (Lock { _open: files::lock(folder) }, folder.join(STAGING));
        files::remove_folder(&staging)?;
        files::make_folder(&staging)?;
        let published = fill(&staging).and_then(|filled| self.swap(folder, &staging).map(|()| filled));
        let cleared = files::remove_folder(&staging);
        if published.is_err() && !was_there {
            // This fails, as it should, if anything is in it by now.
            let _ = fs::remove_dir(folder);
        }
        published.and_then(|filled| cleared.map(|()| (filled, lock)))
    }

    /// Whether a command was stopped while it replaced the files.
    pub fn is_half_replaced(&self, folder: &Path) -> bool {
        folder.join(self.journal()).exists()
    }

    /// The name of the file that lists the old and the new files while the folder has no manifest.
    fn journal(&self) -> String {
        format!(".firstfail-replacing-{}", self.name.replace(' ', "-"))
    }

    fn replaceable(&self, folder: &Path) -> BTreeSet<String> {
        let journal = files::read_text(&folder.join(self.journal())).unwrap_or_default();
        let is_inside = |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        journal.lines().map(String::from).chain((self.listed_in)(folder)).filter(is_inside).collect()
    }

    fn check_names(&self, folder: &Path, new: &BTreeSet<String>, ours: &BTreeSet<String>) -> Result<()> {
        for name in new {
            let path = folder.join(name);
            let is_taken = path.symlink_metadata().is_ok_and(|found| found.is_dir() || !ours.contains(name));
            let mut parents = path.ancestors().skip(1).take(name.matches('/').count());
            let in_the_way = parents.find(|parent| parent.symlink_metadata().is_ok() && !parent.is_dir());
            if let Some(taken) = in_the_way.or(is_taken.then_some(&path)) {
                bail!(
                    "{} is not from an earlier {} that this firstfail can read, and would be overwritten; move it, or \
                     choose another folder",
                    taken.display(),
                    self.name
                );
            }
        }
        Ok(())
    }

    fn swap(&self, folder: &Path, staging: &Path) -> Result<()> {
        let (old, new) = (self.replaceable(folder), files::names_within(staging)?.into_iter().collect());
        self.check_names(folder, &new, &old)?;
        files::write(&folder.join(self.journal()), old.union(&new).join("\n"))?;
        let is_manifest = |name: &&String| Path::new(name).ends_with(self.manifest);
        let gone = old.difference(&new).filter(|name| !is_manifest(name));
        remove(folder, old.iter().filter(is_manifest).chain(gone))?;
        for name in new.iter().sorted_by_key(is_manifest) {
            let (from, to) = (staging.join(name), folder.join(name));
            files::make_folder(files::folder_of(&to))?;
            // A subfolder may be a link to another file system.
            fs::rename(&from, &to).or_else(|_| files::write(&to, files::read(&from)?))?;
        }
        remove(folder, [self.journal()])
    }
}

/// Removes those of the files that are there, and the subfolders that this leaves empty.
pub fn remove(folder: &Path, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    for name in names {
        let path = folder.join(&name);
        match fs::remove_file(&path) {
            Ok(()) => {}
            Err(problem) if problem.kind() == ErrorKind::NotFound || path.is_dir() => continue,
            Err(problem) => bail!("cannot remove {}: {problem}; check its folder's permissions", path.display()),
        }
        for parent in name.as_ref().ancestors().skip(1).filter(|parent| *parent != Path::new("")) {
            let _ = fs::remove_dir(folder.join(parent));
        }
    }
    Ok(())
}

/// Makes a new folder, which appears whole or not at all.
pub fn create<T>(folder: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = resolved(folder);
    let (parent, cannot) = (files::folder_of(&folder), || format!("cannot make the folder {}", folder.display()));
    let scratch = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).with_context(cannot)?;
    // The scratch folder itself is closed to other users.
    let new = scratch.path().join("new");
    fs::create_dir(&new).with_context(cannot)?;
    let filled = fill(&new)?;
    fs::rename(new, &folder).with_context(cannot)?;
    Ok(filled)
}
