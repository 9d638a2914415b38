//! Finds the repository around a folder, and reads its files and commits.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::formats::definitions;
use crate::support::{files, git};

pub struct Repository {
    pub root: PathBuf,
    /// The folder for what `test` and `heal` learn.
    pub state_folder: PathBuf,
    pub(super) access: GitAccess,
}

pub(super) enum GitAccess {
    Readable,
    /// There is no repository, and the root is a plain folder.
    NoGit,
    /// There is one, and git gave this reason for not reading it.
    Refused(String),
}

impl Repository {
    /// The repository that holds the folder, even if git cannot read it. Without one, the folder itself is the root.
    pub fn around(folder: &Path, state_folder: Option<&Path>) -> Result<Self> {
        let (root, default_state, access) =
            match git::output(folder, &["rev-parse", "--show-toplevel", "--absolute-git-dir"]) {
                Ok(found) => {
                    let (root, git) = found.split_once('\n').context("git names no folder; upgrade it")?;
                    (root.into(), Path::new(git).join("firstfail"), GitAccess::Readable)
                }
                Err(problem) => match folder.ancestors().find(|outer| outer.join(".git").exists()) {
                    Some(root) => {
                        (root.into(), root.join(".git/firstfail"), GitAccess::Refused(format!("{problem:#}")))
                    }
                    None => (folder.into(), folder.join(".firstfail"), GitAccess::NoGit),
                },
            };
        Ok(Self { root, state_folder: state_folder.map_or(Ok(default_state), std::path::absolute)?, access })
    }

    /// Fails unless git can read the repository.
    pub fn readable(self) -> Result<Self> {
        match &self.access {
            GitAccess::Readable => Ok(self),
            GitAccess::NoGit => bail!("this is no git repository; run it inside one"),
            GitAccess::Refused(reason) => bail!("{reason}"),
        }
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git::output(&self.root, arguments)
    }

    pub fn tracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--cached"])
    }

    /// The untracked files that git does not ignore.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--exclude-standard", "--others"])
    }

    /// All files that git tracks, or would offer to.
    pub fn files(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--cached", "--exclude-standard", "--others"])
    }

    /// The files that differ from HEAD. Of untracked ones only sources count, since tests may leave others behind.
    pub(super) fn uncommitted(&self) -> Result<Vec<String>> {
        let lines = self.paths(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"])?;
        let counted = lines.iter().filter(|line| !line.starts_with("??") || definitions::is_source(line));
        Ok(counted.filter_map(|line| line.get(3..)).map(String::from).collect())
    }

    pub(super) fn paths(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.git(arguments)?.split_terminator('\0').map(String::from).collect())
    }

    /// The text of a file in the working tree, which is empty if the file has been deleted.
    pub fn source(&self, path: &str) -> String {
        files::read_lossy(&self.root.join(path)).unwrap_or_default()
    }

    /// The id of the commit that the name refers to.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }
}
