//! Reads and writes the entries of a cache.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::encoding;
use super::key::Key;
use crate::support::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Subjects,
    Declarations,
    Models,
    Scores,
    Reports,
    /// The keys of a study's last run, to say what has changed since.
    Plans,
}

impl Stage {
    pub(super) const ALL: [Self; 6] =
        [Self::Subjects, Self::Declarations, Self::Models, Self::Scores, Self::Reports, Self::Plans];

    pub fn name(self) -> &'static str {
        ["subjects", "declarations", "models", "scores", "reports", "plans"][self as usize]
    }
}

pub enum Found<T> {
    Whole(T),
    Damaged,
    Absent,
}

/// No trouble with the cache stops a run: an entry that cannot be read is computed, and one that cannot be written is
/// used without being stored.
pub struct Cache {
    folder: Option<PathBuf>,
    writes: bool,
    unwritable: Once,
}

impl Cache {
    /// With no folder, nothing is kept.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, writes: true, unwritable: Once::new() }
    }

    pub fn read_only(self) -> Self {
        Self { writes: false, ..self }
    }

    pub fn default_folder() -> Option<PathBuf> {
        Some(dirs::cache_dir()?.join("firstfail").join("studies"))
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn look<T: DeserializeOwned>(&self, stage: Stage, key: &Key) -> Found<T> {
        let Some(path) = self.path(stage, key).filter(|path| path.exists()) else { return Found::Absent };
        // The digest is inside too, so that an entry under another's name counts as damaged.
        match fs::read(path).ok().and_then(|bytes| encoding::decode::<(String, T)>(&bytes).ok()) {
            Some((digest, value)) if digest == key.digest() => Found::Whole(value),
            _ => Found::Damaged,
        }
    }

    pub fn get<T: DeserializeOwned>(&self, stage: Stage, key: &Key) -> Option<T> {
        let Found::Whole(value) = self.look(stage, key) else { return None };
        self.mark_used(stage, key);
        Some(value)
    }

    pub fn put(&self, stage: Stage, key: &Key, value: &impl Serialize) {
        let Some(path) = self.path(stage, key).filter(|_| self.writes) else { return };
        if let Err(problem) = encoding::encode(&(key.digest(), value)).and_then(|bytes| files::write(&path, bytes)) {
            self.unwritable.call_once(|| {
                eprintln!(
                    "warning: {problem:#}, or choose another --cache. The run goes on, but a rerun will repeat work."
                )
            });
        }
    }

    /// Computes the value unless it is here, and takes or stores only one that `is_usable`. Of two runs that want it, one waits.
    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        stage: Stage,
        key: &Key,
        compute: impl FnOnce() -> Result<T>,
        is_usable: impl Fn(&T) -> bool,
    ) -> Result<T> {
        if let Some(value) = self.get(stage, key).filter(&is_usable) {
            return Ok(value);
        }
        let path = self.path(stage, key).filter(|_| self.writes);
        let _lock = path.as_ref().and_then(|path| EntryLock::take(path.with_extension("lock")));
        match self.look(stage, key) {
            Found::Whole(value) if is_usable(&value) => return Ok(value),
            Found::Damaged => {
                path.iter().for_each(|path| eprintln!("note: {} is damaged, and is made again", path.display()))
            }
            Found::Whole(_) | Found::Absent => {}
        }
        let value = compute()?;
        if is_usable(&value) {
            self.put(stage, key, &value);
        }
        Ok(value)
    }

    /// `cache clean --unused-days` goes by this time.
    pub fn mark_used(&self, stage: Stage, key: &Key) {
        if let Some(Ok(entry)) = self.path(stage, key).filter(|_| self.writes).map(File::open) {
            let _ = entry.set_modified(SystemTime::now());
        }
    }

    pub(super) fn path(&self, stage: Stage, key: &Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(stage.name()).join(key.digest()))
    }
}

/// Makes other runs wait while one computes an entry. The system frees the lock of a killed run. On a file system
/// without locks, the entry may be computed twice.
struct EntryLock {
    path: PathBuf,
    _locked: File,
}

impl EntryLock {
    fn take(path: PathBuf) -> Option<Self> {
        fs::create_dir_all(path.parent()?).ok()?;
        let file = File::create(&path).ok()?;
        let _ = file.lock();
        Some(Self { path, _locked: file })
    }
}

impl Drop for EntryLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
