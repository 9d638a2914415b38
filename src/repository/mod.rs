//! The user's git repository, which is only ever read.

mod base;
mod ci;
mod copy;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::formats::definitions;
use crate::support::{files, git};
pub use base::{Base, TestedCommits};
pub use ci::NamedBase;
pub use copy::CommitCopy;

pub struct Repository {
    pub root: PathBuf,
    /// The folder for what `test` and `heal` learn.
    pub state: PathBuf,
    access: Access,
}

enum Access {
    Readable,
    /// There is no repository, and the root is a plain folder.
    NoGit,
    /// There is one, and git gave this reason for not reading it.
    Refused(String),
}

impl Repository {
    /// The one that the folder lies in, whether or not git can read it; or else the folder itself.
    pub fn around(folder: &Path, state: Option<&Path>) -> Result<Self> {
        let (root, usual_state, access) =
            match git::ask(folder, &["rev-parse", "--show-toplevel", "--absolute-git-dir"]) {
                Ok(found) => {
                    let (root, git) = found.split_once('\n').context("git names no folder; upgrade it")?;
                    (root.into(), Path::new(git).join("firstfail"), Access::Readable)
                }
                Err(problem) => match folder.ancestors().find(|outer| outer.join(".git").exists()) {
                    Some(root) => (root.into(), root.join(".git/firstfail"), Access::Refused(format!("{problem:#}"))),
                    None => (folder.into(), folder.join(".firstfail"), Access::NoGit),
                },
            };
        Ok(Self { root, state: state.map_or(Ok(usual_state), std::path::absolute)?, access })
    }

    pub fn readable(self) -> Result<Self> {
        match &self.access {
            Access::Readable => Ok(self),
            Access::NoGit => bail!("this is no git repository; run it inside one"),
            Access::Refused(reason) => bail!("{reason}"),
        }
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git::ask(&self.root, arguments)
    }

    pub fn tracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--cached"])
    }

    /// Those that git does not ignore.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.paths(&["ls-files", "-z", "--exclude-standard", "--others"])
    }

    /// The files that differ from HEAD. Of untracked ones only sources count, since tests may leave others behind.
    fn uncommitted(&self) -> Result<Vec<String>> {
        let lines = self.paths(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"])?;
        let counted = lines.iter().filter(|line| !line.starts_with("??") || definitions::is_source(line));
        Ok(counted.filter_map(|line| line.get(3..)).map(String::from).collect())
    }

    fn paths(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(self.git(arguments)?.split_terminator('\0').map(String::from).collect())
    }

    /// Empty for a file that has gone.
    pub fn source(&self, path: &str) -> String {
        files::read_lossy(&self.root.join(path)).unwrap_or_default()
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }
}
