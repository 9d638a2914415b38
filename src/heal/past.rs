//! The version before the current change.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::memory::Memory;
use crate::formats::definitions;
use crate::runners::Runner;
use crate::{files, git};

const NOT_SOURCES: [&str; 5] = ["target", "build", "node_modules", "site-packages", "__pycache__"];

pub enum Past {
    Commit(String),
    /// There is no earlier version with tests. This is a digest of the sources, which shows a change between runs.
    Nothing(String),
    /// With the reason, and its remedy.
    Unknown(String),
}

impl Past {
    /// Call it before the tests run, since they may write files. `base` is where a pull request parts from its base.
    pub fn find(root: &Path, runner: Runner, base: Option<String>, memory: &mut Memory) -> Self {
        let ask = |arguments: &[&str]| git::ask(root, arguments).ok();
        let commit = |name: &str| ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
        let Some(head) = commit("HEAD") else { return Self::Nothing(digest(root)) };
        let status = ask(&["status", "--porcelain", "-z", "--untracked-files=all"]).unwrap_or_default();
        let is_changed =
            status.split_terminator('\0').any(|line| !line.starts_with("??") || definitions::is_source(line));
        let is_new = memory.commits.last() != Some(&head);
        if is_new {
            memory.commits = memory.commits.pop().into_iter().chain([head.clone()]).collect();
        }
        let (base, parent) = (base.filter(|base| *base != head), commit("HEAD~1"));
        if base.is_none()
            && parent.is_none()
            && ask(&["rev-parse", "--is-shallow-repository"]).as_deref() == Some("true")
        {
            return Self::Unknown(
                "this clone is shallow; fetch its history, as with `fetch-depth: 0` on GitHub".into(),
            );
        }
        // A build may leave the tree changed, so that does not clear a commit which has never been tested.
        let usual = base.or(parent.filter(|_| is_new || !is_changed));
        // A push of several commits is one change.
        let is_older = |tested: &&String| {
            ask(&["merge-base", "--is-ancestor", "--end-of-options", tested, usual.as_ref().unwrap_or(&head)]).is_some()
        };
        let tested = memory.commits.iter().rev().nth(1).filter(is_older).cloned();
        let has_tests = |commit: &String| {
            let listed = ask(&["ls-tree", "-r", "-z", "--name-only", commit]);
            listed.is_none_or(|paths| paths.split('\0').any(|path| runner.may_hold_tests(path)))
        };
        let before = [tested, usual, Some(head).filter(|_| is_changed)].into_iter().flatten().find(has_tests);
        before.map_or_else(|| Self::Nothing(digest(root)), Self::Commit)
    }

    pub fn commit(&self) -> Option<String> {
        if let Self::Commit(commit) = self { Some(commit.clone()) } else { None }
    }
}

fn digest(root: &Path) -> String {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || NOT_SOURCES.contains(&&*name) || entry.path().join("pyvenv.cfg").exists())
    };
    let all = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted).flatten();
    let sources =
        all.filter(|entry| entry.file_type().is_file() && definitions::is_source(&entry.file_name().to_string_lossy()));
    files::sha256(sources.filter_map(|entry| files::sha256_of(entry.path()).ok()).join("").as_bytes())[..16].into()
}

/// A copy of the commit's files. The repository is only read.
pub fn export(root: &Path, commit: &str) -> Result<tempfile::TempDir> {
    let folder = files::temporary_folder()?;
    let tree = folder.path().join("tree");
    let path = tree.to_str().context("the temporary folder's path is not UTF-8; set TMPDIR to another")?;
    git::ask(root, &["clone", "--quiet", "--shared", "--no-checkout", ".", path])?;
    git::ask(&tree, &["-c", "core.hooksPath=", "switch", "--quiet", "--detach", "--", commit])?;
    // Build tools write these, and packages import them.
    let ignored = git::ask(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    for name in ignored.split('\0').filter(|name| name.ends_with("version.py")) {
        files::write(&tree.join(name), files::read(&root.join(name))?)?;
    }
    Ok(folder)
}
