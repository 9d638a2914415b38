//! The version before the current change.

use std::path::Path;

use itertools::Itertools;

use super::memory::Memory;
use crate::formats::definitions;
use crate::repository::{Base, NamedBase, Repository};
use crate::runners::Runner;
use crate::support::files;

const NOT_SOURCES: [&str; 5] = ["target", "build", "node_modules", "site-packages", "__pycache__"];

pub enum Past {
    Commit(String),
    /// There is no earlier version with tests. This is a digest of the sources, which shows a change between runs.
    Nothing(String),
    /// With the reason, and its remedy.
    Unknown(String),
}

impl Past {
    /// Call it before the tests run, since they may write files.
    pub fn find(repository: &Repository, runner: &dyn Runner, named: &NamedBase, memory: &mut Memory) -> Self {
        let base = repository.base(named, &memory.commits, |path| runner.may_hold_tests(path));
        memory.commits.record(repository.commit("HEAD"));
        match base {
            Base::Commit { id, .. } => Self::Commit(id),
            Base::None => Self::Nothing(digest(&repository.root)),
            Base::Unknown(reason) => Self::Unknown(reason),
        }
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
