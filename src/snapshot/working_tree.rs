//! A working tree, read as if it were a commit whose parent is the base of the change.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use itertools::Itertools;

use super::git_objects::BlobReader;
use super::hunks::{self, DIFF_OPTIONS};
use super::reader::SnapshotReader;
use super::test_sources;
use crate::formats::definitions;
use crate::formats::unified_diff::{self, ChangedFile};
use crate::repository::Repository;
use crate::runners::{DiscoveredTest, Runner};
use crate::subject::TestIndex;
use crate::subject::commits::{Commit, Snapshot};
use crate::support::git;

/// Its files are the tracked ones, and the source files that git neither tracks nor ignores.
pub struct WorkingTree<'a> {
    repository: &'a Repository,
    reader: SnapshotReader<'a>,
    diff: Vec<ChangedFile>,
    /// It has no id, and its time is now.
    pub commit: Arc<Commit>,
}

impl<'a> WorkingTree<'a> {
    /// `base` is a commit's full id. Without one, only the untracked files count as changed.
    pub fn read(repository: &'a Repository, base: Option<String>) -> Result<Self> {
        let diff_since = |base: &String| {
            repository
                .git(&[&["-c", "core.quotePath=false", "diff"], &DIFF_OPTIONS[..], &[base.as_str(), "--"]].concat())
        };
        let (patch, (tracked, untracked)) = rayon::join(
            || base.as_ref().map_or(Ok(String::new()), diff_since),
            || (repository.tracked(), repository.untracked()),
        );
        let (patch, mut untracked) = (patch?, untracked?);
        untracked.retain(|path| definitions::is_source(path));
        let mut diff = hunks::parse_diff(&patch)?;
        diff.extend(untracked.iter().filter_map(|path| added_file(path, &repository.source(path))));
        diff.sort_by(|a, b| a.path.cmp(&b.path));
        let changed_files = unified_diff::paths_of_git_diff(&patch)?.into_iter().chain(untracked.iter().cloned());
        let changed_files = changed_files.sorted().dedup().collect_vec();

        let is_deleted =
            |path: &String| changed_files.binary_search(path).is_ok() && !repository.root.join(path).exists();
        let paths = tracked?.into_iter().chain(untracked).filter(|path| !is_deleted(path));
        let mut reader = SnapshotReader::new(Box::new(|path| repository.source(path)));
        reader.update(paths.map(|path| (path.clone(), Some(path))).collect());
        let time = Some(jiff::Timestamp::now().as_second());
        let commit = Arc::new(Commit { id: String::new(), parent: base, time, changed_files });
        Ok(Self { repository, reader, diff, commit })
    }

    /// In the order of their paths and lines.
    pub fn discover_tests(&self, runner: &dyn Runner) -> Vec<DiscoveredTest<'_>> {
        test_sources::discover(&self.reader.tree, runner)
    }

    /// The files that have changed lines, and still exist.
    pub fn edited_files(&self) -> impl Iterator<Item = &str> {
        self.diff.iter().map(|file| file.path.as_str()).filter(|path| self.reader.tree.contains(path))
    }

    /// The shortest path that ends with these whole components.
    pub fn path_ending_with(&self, suffix: &str) -> Option<&str> {
        self.reader.tree.path_ending_with(suffix)
    }

    /// `tests` are ascending, and have their ids.
    pub fn snapshot(&mut self, tests: &[(TestIndex, &str)]) -> Result<Snapshot> {
        let blobs = Mutex::new(BlobReader::start(git::command(&self.repository.root, &[], &[]))?);
        let base = self.commit.parent.as_deref();
        Ok(self.reader.snapshot(&self.diff, &|path| BlobReader::read_file(&blobs, base, path), tests))
    }
}

/// As in git's diff, an empty file has no hunk.
fn added_file(path: &str, source: &str) -> Option<ChangedFile> {
    let lines = 1..source.lines().count() as u32 + 1;
    let text = source.replace("\r\n", "\n");
    (!lines.is_empty()).then(|| ChangedFile { path: path.into(), lines: vec![lines], texts: vec![text] })
}
