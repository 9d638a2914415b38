//! The commit that the change starts from. The change is the difference between it and the working tree.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::ci::NamedBase;
use super::working_tree::{GitAccess, Repository};
use crate::formats::definitions;

const FETCH_ADVICE: &str = "fetch its whole history, as with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

#[derive(Debug, PartialEq)]
pub enum Base {
    Commit {
        id: String,
        /// Tells the user which commit this is.
        name: String,
    },
    /// There is no earlier version with tests.
    None,
    /// The text gives the reason and its remedy.
    Unknown(String),
}

/// The last two commits that a command ran on, in the order of those runs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestedCommits {
    ids: Vec<String>,
}

/// A commit that the change may start from.
struct Candidate {
    id: String,
    name: String,
}

impl Candidate {
    fn new(id: String, name: &str) -> Self {
        Self { id, name: name.into() }
    }
}

impl TestedCommits {
    pub fn record(&mut self, head: Option<String>) {
        if let Some(head) = head.filter(|head| self.ids.last() != Some(head)) {
            self.ids = self.ids.pop().into_iter().chain([head]).collect();
        }
    }
}

impl Repository {
    /// Call it before the tests run, since they may write files.
    pub fn base(&self, named: &NamedBase, tested: &TestedCommits, holds_tests: impl Fn(&str) -> bool) -> Base {
        match &self.access {
            GitAccess::NoGit => Base::None,
            GitAccess::Refused(reason) => Base::Unknown(reason.clone()),
            GitAccess::Readable => self
                .find_base(named, tested, holds_tests)
                .unwrap_or_else(|problem| Base::Unknown(format!("{problem:#}"))),
        }
    }

    fn find_base(&self, named: &NamedBase, tested: &TestedCommits, holds_tests: impl Fn(&str) -> bool) -> Result<Base> {
        // This fails in a damaged repository, which must not be mistaken for one without commits.
        let uncommitted = self.uncommitted()?;
        let Some(head) = self.commit("HEAD") else { return Ok(Base::None) };
        let named = self.named_base(named, &head)?;
        let is_head_tested = tested.ids.last() == Some(&head) || named.as_ref().is_some_and(|start| start.id == head);
        // A job may touch a lock file, and that must not hide the commit which it tests.
        let is_edited = is_head_tested && uncommitted.iter().any(|path| definitions::is_source(path));
        let before_commits = match named.filter(|start| start.id != head) {
            Some(start) => Some(start),
            None if is_edited => None,
            None => self.base_of_untested_commits(tested, &head)?,
        };
        let before_edits = (!uncommitted.is_empty()).then(|| Candidate::new(head, "HEAD"));
        for Candidate { id, name } in before_commits.into_iter().chain(before_edits) {
            if self.paths(&["ls-tree", "-r", "-z", "--name-only", &id])?.iter().any(|path| holds_tests(path)) {
                return Ok(Base::Commit { id, name });
            }
        }
        Ok(Base::None)
    }

    fn named_base(&self, named: &NamedBase, head: &str) -> Result<Option<Candidate>> {
        let (before, default_branch) = match named {
            NamedBase::None => return Ok(None),
            NamedBase::Ref(name) => return Ok(Some(Candidate::new(self.merge_base(name)?, name))),
            NamedBase::Push { before, default_branch } => (before, default_branch),
        };
        let branch_point = || {
            let point = default_branch.as_deref().and_then(|name| self.merge_base(name).ok());
            point.filter(|point| point != head)
        };
        let point = match before.as_deref().map(|commit| self.merge_base(commit)) {
            Some(Ok(point)) => Some(point),
            // A forced push may have taken that commit away.
            Some(Err(problem)) => Some(branch_point().ok_or(problem)?),
            None => branch_point(),
        };
        Ok(point.map(|point| Candidate::new(point, "the commit before the push")))
    }

    /// The commit of the last recorded run, so that the change has every commit since. Otherwise the parent of HEAD.
    fn base_of_untested_commits(&self, tested: &TestedCommits, head: &str) -> Result<Option<Candidate>> {
        match tested.ids.iter().rfind(|commit| *commit != head).map(|commit| self.merge_base(commit)) {
            Some(Ok(point)) if point != head => return Ok(Some(Candidate::new(point, "the commit of the last run"))),
            Some(Err(problem)) if self.is_shallow()? => return Err(problem),
            _ => {}
        }
        let parent = self.commit("HEAD~1");
        ensure!(
            parent.is_some() || !self.is_shallow()?,
            "this clone is shallow, and has no earlier commit; {FETCH_ADVICE}"
        );
        Ok(parent.map(|parent| Candidate::new(parent, "the parent of HEAD")))
    }

    fn is_shallow(&self) -> Result<bool> {
        Ok(self.git(&["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// The merge base of this reference and HEAD.
    fn merge_base(&self, base: &str) -> Result<String> {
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
