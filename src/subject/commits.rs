//! The commits that a history's cycles were built from: their changes, their sources, and the coverage measured on them.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::TestIndex;

/// Churn is counted over this many of a commit's ancestors.
pub const CHURN_COMMITS: usize = 1000;

/// A position in [`Commits::functions`].
pub type FunctionIndex = u32;

/// Every path starts at the repository's root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commits {
    /// The commits that were built and their ancestors, as far as they are known.
    pub log: Vec<Arc<Commit>>,
    /// One for each cycle of the history.
    pub builds: Vec<Build>,
    /// The functions that any build's coverage names, in the order in which they were first covered.
    pub functions: Vec<Function>,
}

impl Commits {
    /// Every text of every snapshot.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.builds.iter().flat_map(|build| build.snapshot.texts()).map(|(_, text)| text)
    }

    /// In the order of [`Self::texts`].
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut Arc<str>> {
        self.builds.iter_mut().flat_map(|Build { snapshot, .. }| {
            let of_tests = snapshot.test_sources.iter_mut().map(|source| &mut source.text);
            snapshot.hunks.iter_mut().map(|hunk| &mut hunk.text).chain(of_tests)
        })
    }

    /// Every commit that was built must be in the log, if only by its id.
    pub fn add_unknown_to_log(&mut self) {
        let logged: HashSet<&String> = self.log.iter().map(|commit| &commit.id).collect();
        let unknown = self.builds.iter().map(|build| &build.commit).filter(|id| !logged.contains(id)).unique();
        let unknown = unknown.map(|id| Arc::new(Commit { id: id.clone(), ..Commit::default() })).collect_vec();
        self.log.extend(unknown);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commit {
    pub id: String,
    /// Its first parent.
    pub parent: Option<String>,
    /// In seconds since 1970.
    pub time: Option<i64>,
    /// The files that differ from the parent's.
    pub changed_files: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// The id of a commit in the log.
    pub commit: String,
    /// Known before the build runs.
    pub snapshot: Snapshot,
    /// Measured by the build, so only later builds may see it. It lists the tests whose coverage differs from their last.
    pub coverage: Vec<TestCoverage>,
}

/// A commit's diff and sources. It is empty where no clone was at hand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The diff from the first parent.
    pub hunks: Vec<Hunk>,
    /// The tests whose own source that diff touches, ascending.
    pub edited_tests: Vec<TestIndex>,
    /// The sources that differ from those of the build before.
    pub test_sources: Vec<TestSource>,
    /// The files whose references differ from those of the build before.
    pub references: Vec<FileReferences>,
}

impl Snapshot {
    /// Those of its hunks, and then those of its tests, each after its file.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let of_tests = self.test_sources.iter().map(|source| (source.file.as_str(), &*source.text));
        self.hunks.iter().map(|hunk| (hunk.file.as_str(), &*hunk.text)).chain(of_tests)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hunk {
    pub file: String,
    /// The classes and functions that it lies in, each named as a [`Function`] is.
    pub definitions: Vec<String>,
    /// The removed and the added lines. A bundled subject has only the names in them.
    pub text: Arc<str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestSource {
    pub test: TestIndex,
    /// Empty if the test was not found in the sources.
    pub file: String,
    /// The test's function or class. A bundled subject has only the names in it.
    pub text: Arc<str>,
}

/// One file's edges in the static graph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileReferences {
    pub file: String,
    /// Ascending, and empty once the file is deleted.
    pub refers_to: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub file: String,
    /// With the classes around it, as in `Parser.parse`. A nested function counts as the one around it. A data
    /// file that a test reads has no name.
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestCoverage {
    pub test: TestIndex,
    /// Ascending.
    pub functions: Vec<FunctionIndex>,
}
