//! Which repository and state folder a command works with.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::repository::{NamedBase, Repository};

#[derive(Args, Clone, Serialize, Deserialize)]
pub struct StateOptions {
    /// The folder for the history of test runs [default: firstfail in the repository's .git]
    #[arg(long, value_name = "DIR", env = "FIRSTFAIL_TEST_STATE")]
    state: Option<PathBuf>,
    /// Set in a firstfail that a script has started.
    #[arg(skip)]
    outer: Option<OuterRun>,
}

/// What the firstfail that runs a script has found in its own folder and environment.
#[derive(Clone, Serialize, Deserialize)]
struct OuterRun {
    folder: PathBuf,
    base: NamedBase,
}

impl StateOptions {
    /// The repository that holds the current folder.
    pub fn repository(&self) -> Result<Repository> {
        self.repository_around(self.outer.as_ref().map_or(".".as_ref(), |outer| &outer.folder))
    }

    pub fn repository_around(&self, folder: &Path) -> Result<Repository> {
        let folder =
            folder.canonicalize().with_context(|| format!("cannot open {}; give a git clone", folder.display()))?;
        Repository::around(&folder, self.state.as_deref())
    }

    /// `given` is the value of `--base`.
    pub(super) fn named_base(&self, given: &Option<String>) -> NamedBase {
        self.outer.as_ref().map_or_else(|| NamedBase::new(given.as_deref()), |outer| outer.base.clone())
    }

    /// The same options, for a process with another folder and environment.
    pub(super) fn resolved(&self, base: &Option<String>) -> Result<Self> {
        let outer = OuterRun { folder: current_folder()?, base: self.named_base(base) };
        Ok(Self { state: Some(self.repository()?.state_folder), outer: Some(outer) })
    }
}

pub(super) fn current_folder() -> Result<PathBuf> {
    Ok(std::env::current_dir()?.canonicalize()?)
}
