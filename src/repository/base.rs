//! The commit that the change starts from. The change is all that differs between it and the working tree.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Access, NamedBase, Repository};
use crate::formats::definitions;

const FETCH_ADVICE: &str = "fetch its whole history, as with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

#[derive(Debug, PartialEq)]
pub enum Base {
    Commit {
        id: String,
        /// For people: which commit this is.
        scope: String,
    },
    /// There is no earlier version with tests.
    None,
    /// With the reason, and its remedy.
    Unknown(String),
}

/// The last two commits that a command ran on, the later last.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TestedCommits(Vec<String>);

impl TestedCommits {
    pub fn record(&mut self, head: Option<String>) {
        if let Some(head) = head.filter(|head| self.0.last() != Some(head)) {
            self.0 = self.0.pop().into_iter().chain([head]).collect();
        }
    }
}

impl Repository {
    /// Call it before the tests run, since they may write files.
    pub fn base(&self, named: &NamedBase, tested: &TestedCommits, holds_tests: impl Fn(&str) -> bool) -> Base {
        match &self.access {
            Access::NoGit => Base::None,
            Access::Refused(reason) => Base::Unknown(reason.clone()),
            Access::Readable => self
                .find_base(named, tested, holds_tests)
                .unwrap_or_else(|problem| Base::Unknown(format!("{problem:#}"))),
        }
    }

    fn find_base(&self, named: &NamedBase, tested: &TestedCommits, holds_tests: impl Fn(&str) -> bool) -> Result<Base> {
        // This fails in a damaged repository, which must not pass for one without commits.
        let uncommitted = self.uncommitted()?;
        let Some(head) = self.commit("HEAD") else { return Ok(Base::None) };
        let named = self.named_start(named, &head)?;
        let is_head_tested = tested.0.last() == Some(&head) || named.as_ref().is_some_and(|start| start.0 == head);
        // A job may touch a lock file, and that must not hide the commit which it tests.
        let is_edited = is_head_tested && uncommitted.iter().any(|path| definitions::is_source(path));
        let of_commits = match named.filter(|start| start.0 != head) {
            Some(start) => Some(start),
            None if is_edited => None,
            None => self.start_of_commits(tested, &head)?,
        };
        let of_edits = (!uncommitted.is_empty()).then(|| (head, "HEAD".into()));
        for (id, scope) in of_commits.into_iter().chain(of_edits) {
            if self.paths(&["ls-tree", "-r", "-z", "--name-only", &id])?.iter().any(|path| holds_tests(path)) {
                return Ok(Base::Commit { id, scope });
            }
        }
        Ok(Base::None)
    }

    fn named_start(&self, named: &NamedBase, head: &str) -> Result<Option<(String, String)>> {
        let (before, default_branch) = match named {
            NamedBase::None => return Ok(None),
            NamedBase::Ref(name) => return Ok(Some((self.fork_point(name)?, name.clone()))),
            NamedBase::Push { before, default_branch } => (before, default_branch),
        };
        let of_branch = || {
            let point = default_branch.as_deref().and_then(|name| self.fork_point(name).ok());
            point.filter(|point| point != head)
        };
        let point = match before.as_deref().map(|commit| self.fork_point(commit)) {
            Some(Ok(point)) => Some(point),
            // A forced push may have taken that commit away.
            Some(Err(problem)) => Some(of_branch().ok_or(problem)?),
            None => of_branch(),
        };
        Ok(point.map(|point| (point, "the commit before the push".into())))
    }

    /// Where the commits start that no recorded run has seen, or else the last commit.
    fn start_of_commits(&self, tested: &TestedCommits, head: &str) -> Result<Option<(String, String)>> {
        match tested.0.iter().rfind(|commit| *commit != head).map(|commit| self.fork_point(commit)) {
            Some(Ok(point)) if point != head => return Ok(Some((point, "the commit of the last run".into()))),
            Some(Err(problem)) if self.is_shallow()? => return Err(problem),
            _ => {}
        }
        let parent = self.commit("HEAD~1");
        ensure!(
            parent.is_some() || !self.is_shallow()?,
            "this clone is shallow, and has no earlier commit; {FETCH_ADVICE}"
        );
        Ok(parent.map(|parent| (parent, "the parent of HEAD".into())))
    }

    fn is_shallow(&self) -> Result<bool> {
        Ok(self.git(&["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// Where the base and HEAD part.
    fn fork_point(&self, base: &str) -> Result<String> {
        let commit = self.commit(base).or_else(|| self.commit(&format!("origin/{base}")));
        if let Some(point) = commit.as_ref().and_then(|commit| self.git(&["merge-base", commit, "HEAD"]).ok()) {
            return Ok(point);
        }
        ensure!(!self.is_shallow()?, "this clone is shallow, and does not reach back to `{base}`; {FETCH_ADVICE}");
        match commit {
            Some(_) => bail!("`{base}` shares no history with HEAD; give another --base"),
            None => bail!("there is no commit `{base}`; fetch it, or give another --base"),
        }
    }
}
