//! Moves from one tree to the next, and makes each one's snapshot as a difference from the last.

use std::collections::HashMap;
use std::sync::Arc;

use super::hunks::{self, ChangedLines, ReadOld};
use super::references::StaticGraph;
use super::test_sources::{Location, TestFinder};
use super::tree::{self, FileUpdate, ReadText, SourceTree};
use crate::formats::test_id;
use crate::formats::unified_diff::ChangedFile;
use crate::subject::TestIndex;
use crate::subject::commits::{Snapshot, TestSource};

pub struct SnapshotReader<'a> {
    pub tree: SourceTree<'a>,
    graph: StaticGraph,
    /// The paths that were updated since the last snapshot.
    updated: Vec<String>,
    /// By the id of a test function. It holds only those that are still right.
    locations: foldhash::HashMap<String, Arc<Location>>,
    /// What the snapshots so far have said of each test.
    reported: foldhash::HashMap<TestIndex, Arc<Location>>,
}

impl<'a> SnapshotReader<'a> {
    pub fn new(read: ReadText<'a>) -> Self {
        Self {
            tree: SourceTree::new(read),
            graph: StaticGraph::default(),
            updated: Vec::new(),
            locations: HashMap::default(),
            reported: HashMap::default(),
        }
    }

    pub fn update(&mut self, updates: Vec<FileUpdate>) {
        self.tree.update(&updates);
        // A new file can take the place of one with the same name, so the folders do not count.
        let stems: foldhash::HashSet<&str> = updates.iter().map(|(path, _)| tree::stem(path)).collect();
        self.locations.retain(|_, found| found.depends_on_file_alone && !stems.contains(tree::stem(&found.file)));
        self.updated.extend(updates.into_iter().map(|(path, _)| path));
    }

    /// `diff` leads from the parent to the tree, and `tests` are the build's, ascending and with their ids.
    pub fn snapshot(&mut self, diff: &[ChangedFile], read_old: ReadOld, tests: &[(TestIndex, &str)]) -> Snapshot {
        let updated = std::mem::take(&mut self.updated);
        let mut snapshot = Snapshot {
            hunks: hunks::hunks(&self.tree, diff, read_old),
            references: self.graph.update(&self.tree, &updated),
            ..Snapshot::default()
        };
        let (mut finder, changed_lines) = (TestFinder::new(&self.tree), ChangedLines::new(diff));
        for &(test, id) in tests {
            let function = test_id::without_parameters(id);
            let found = self.locations.get(function).cloned().unwrap_or_else(|| {
                self.locations.entry(function.into()).or_insert(Arc::new(finder.find(function))).clone()
            });
            if changed_lines.touches(&found.file, &found.lines) {
                snapshot.edited_tests.push(test);
            }
            let before = self.reported.insert(test, found.clone()).unwrap_or_default();
            if !Arc::ptr_eq(&before, &found) && (&before.file, &before.text) != (&found.file, &found.text) {
                snapshot.test_sources.push(TestSource { test, file: found.file.clone(), text: found.text.clone() });
            }
        }
        snapshot
    }
}
