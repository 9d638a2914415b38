//! The git repository that the command runs in.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Place;
use crate::{files, git};

/// What CI services call a pull request's base: GitHub, GitLab, Bitbucket, Azure, Jenkins and Buildkite.
const BASE_VARIABLES: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_DIFF_BASE_SHA",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
];

pub struct Repository {
    pub root: PathBuf,
    pub state: PathBuf,
}

impl Repository {
    pub fn here(place: &Place) -> Result<Self> {
        let found = git::ask(Path::new("."), &["rev-parse", "--show-toplevel", "--absolute-git-dir"]);
        let found = found.context("this is no git repository; run it inside one")?;
        let (root, git) = found.split_once('\n').context("git names no folder; upgrade it")?;
        let state = place.state.as_ref().map_or(Ok(Path::new(git).join("firstfail")), std::path::absolute)?;
        Ok(Self { root: root.into(), state })
    }

    /// Its state is a hidden folder in it.
    pub fn without_git(folder: &Path, place: &Place) -> Result<Self> {
        let state = place.state.as_ref().map_or(Ok(folder.join(".firstfail")), std::path::absolute)?;
        Ok(Self { root: folder.into(), state })
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git::ask(&self.root, arguments)
    }

    pub fn tracked(&self) -> Result<Vec<String>> {
        self.files("--cached")
    }

    /// Those that git does not ignore.
    pub fn untracked(&self) -> Result<Vec<String>> {
        self.files("--others")
    }

    fn files(&self, kind: &str) -> Result<Vec<String>> {
        let listed = self.git(&["ls-files", "-z", "--exclude-standard", kind])?;
        Ok(listed.split_terminator('\0').map(String::from).collect())
    }

    /// Empty for a file that has gone.
    pub fn source(&self, path: &str) -> String {
        files::read_lossy(&self.root.join(path)).unwrap_or_default()
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// The base that was given, or else that of the pull request under test.
    pub fn named_base(given: Option<&str>) -> Option<String> {
        let from_ci =
            || BASE_VARIABLES.iter().filter_map(|name| std::env::var(name).ok()).find(|base| !base.is_empty());
        given.map(String::from).or_else(|| Some(from_ci()?.trim_start_matches("refs/heads/").into()))
    }

    /// Where the base and HEAD part.
    pub fn fork_point(&self, base: &str) -> Result<String> {
        let commit = self.commit(base).or_else(|| self.commit(&format!("origin/{base}")));
        if let Some(point) = commit.as_ref().and_then(|commit| self.git(&["merge-base", commit, "HEAD"]).ok()) {
            return Ok(point);
        }
        if self.git(&["rev-parse", "--is-shallow-repository"])? == "true" {
            bail!(
                "this clone is shallow, and does not reach back to `{base}`; fetch its whole history, as with `fetch-depth: 0` \
                 on GitHub or `GIT_DEPTH: 0` on GitLab"
            );
        }
        match commit {
            Some(_) => bail!("`{base}` shares no history with HEAD; give another --base"),
            None => bail!("there is no commit `{base}`; fetch it, or give another --base"),
        }
    }
}
