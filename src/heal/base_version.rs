//! The version of the code before the current change, with which failures are compared.

use std::path::Path;

use itertools::Itertools;

use super::history::HealingHistory;
use crate::formats::definitions;
use crate::repository::{Base, NamedBase, Repository};
use crate::runners::Runner;
use crate::support::files;

const GENERATED_FOLDERS: [&str; 5] = ["target", "build", "node_modules", "site-packages", "__pycache__"];

pub enum BaseVersion {
    Commit(String),
    /// There is no earlier version with tests. The digest still shows whether the sources change between runs.
    None {
        source_digest: String,
    },
    /// The reason includes its remedy.
    Unknown {
        reason: String,
    },
}

impl BaseVersion {
    /// Also records that HEAD has been tested. Call it before the tests run, since they may write files.
    pub fn find(repository: &Repository, runner: &dyn Runner, named: &NamedBase, history: &mut HealingHistory) -> Self {
        let base = repository.base(named, &history.commits, |path| runner.may_hold_tests(path));
        history.commits.record(repository.commit("HEAD"));
        match base {
            Base::Commit { id, .. } => Self::Commit(id),
            Base::None => Self::None { source_digest: source_digest(&repository.root) },
            Base::Unknown(reason) => Self::Unknown { reason },
        }
    }

    pub fn commit(&self) -> Option<String> {
        if let Self::Commit(commit) = self { Some(commit.clone()) } else { None }
    }
}

fn source_digest(root: &Path) -> String {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_environment = || entry.path().join("pyvenv.cfg").exists();
        entry.depth() == 0 || !(name.starts_with('.') || GENERATED_FOLDERS.contains(&&*name) || is_environment())
    };
    let all = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted).flatten();
    let sources =
        all.filter(|entry| entry.file_type().is_file() && definitions::is_source(&entry.file_name().to_string_lossy()));
    files::sha256(sources.filter_map(|entry| files::sha256_of(entry.path()).ok()).join("").as_bytes())[..16].into()
}
