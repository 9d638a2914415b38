//! The files of one version of a project. They stay in the user's folder, and changes are kept in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::support::files;

#[derive(Clone, Default)]
pub struct Tree(BTreeMap<PathBuf, Content>);

#[derive(Clone, PartialEq)]
enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl Tree {
    /// Leaves out version control, Maven's and Python's output, and the folders in `ours`.
    pub fn scan(folder: &Path, ours: &[&Path]) -> Result<Self> {
        let root = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        let ours: Vec<PathBuf> = ours.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let wanted = |path: &Path| {
            let built = path.ends_with("target") && path.with_file_name("pom.xml").exists()
                || ["__pycache__", ".tox", ".nox"].iter().any(|name| path.ends_with(name))
                || path.join("pyvenv.cfg").exists();
            path == root || !built && !path.ends_with(".git") && !ours.iter().any(|folder| folder == path)
        };
        let mut found = BTreeMap::new();
        // Links are followed, so that nothing in a copy leads back into the user's tree.
        for entry in WalkDir::new(&root).follow_links(true).into_iter().filter_entry(|entry| wanted(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    found.insert(entry.path().strip_prefix(&root)?.to_owned(), Content::File(entry.into_path()));
                }
                Ok(_) => {}
                Err(problem) => eprintln!("warning: not copied: {problem}"),
            }
        }
        Ok(Self(found))
    }

    pub fn names(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn has(&self, name: &Path) -> bool {
        self.0.contains_key(name)
    }

    /// Empty for a file that this version lacks.
    pub fn read(&self, name: &Path) -> Result<Vec<u8>> {
        match self.0.get(name) {
            Some(Content::File(path)) => files::read(path),
            Some(Content::Bytes(bytes)) => Ok(bytes.clone()),
            None => Ok(Vec::new()),
        }
    }

    pub fn write(&mut self, name: &Path, bytes: Vec<u8>) {
        self.0.insert(name.into(), Content::Bytes(bytes));
    }

    pub fn remove(&mut self, unwanted: impl Fn(&Path) -> bool) {
        self.0.retain(|name, _| !unwanted(name));
    }

    /// Makes `other` the whole content of a folder.
    pub fn mount(&mut self, folder: &Path, other: Self) {
        self.remove(|name| name.starts_with(folder));
        self.0.extend(other.0.into_iter().map(|(name, content)| (folder.join(name), content)));
    }

    /// This version, with the chosen files as `other` has or lacks them.
    pub fn with_files_of(&self, other: &Self, chosen: impl Fn(&Path) -> bool) -> Self {
        let (kept, taken) =
            (self.0.iter().filter(|(name, _)| !chosen(name)), other.0.iter().filter(|(name, _)| chosen(name)));
        Self(kept.chain(taken).map(|(name, content)| (name.clone(), content.clone())).collect())
    }

    pub fn differences(&self, other: &Self) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for name in self.names().merge(other.names()).dedup() {
            if self.0.get(name) != other.0.get(name) && self.read(name)? != other.read(name)? {
                found.push(name.into());
            }
        }
        Ok(found)
    }

    pub fn fingerprint(&self) -> Result<String> {
        let each = |name: &Path| Ok(format!("{name:?} {}", files::sha256(&self.read(name)?)));
        Ok(files::sha256(self.names().map(each).collect::<Result<String>>()?.as_bytes()))
    }

    /// Replaces `folder` by this version.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        files::remove_folder(folder)?;
        self.add_to(folder)
    }

    pub fn add_to(&self, folder: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(name, content)| match content {
            Content::File(path) => copy_file(path, &folder.join(name)),
            Content::Bytes(bytes) => files::write(&folder.join(name), bytes),
        })
    }
}

pub fn copy_file(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    Ok(())
}
