//! How well the words of each test match those of the diff.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::paths::stem_or_class;
use crate::episode::{BuildEvidence, CommitEvidence};
use crate::formats::test_id;
use crate::prioritize::inverted_index::{InvertedIndex, TermCounts};
use crate::subject::TestIndex;

/// An index of a project's tests that follows them from build to build, and reads each source once.
#[derive(Clone)]
pub struct TestWords {
    index: InvertedIndex,
    /// By a test's id without its case, and its source. So the cases of one function are one text.
    texts: IndexMap<(String, Arc<str>), TermCounts>,
    /// For each test, the source that it had last, and that text's position.
    by_test: Vec<Option<(Arc<str>, usize)>>,
    /// A test's text is then its whole id, without its source.
    reads_ids_alone: bool,
}

/// An index that holds one build's tests.
pub struct IndexedTests<'a> {
    pub index: &'a InvertedIndex,
    /// For each of those tests, the position of its text.
    pub text_of: Vec<usize>,
}

/// The changed lines, and the names of their functions, classes and files.
pub fn query(commit: &CommitEvidence) -> String {
    let lines = commit.hunks.iter().map(|hunk| &*hunk.text);
    let definitions = commit.hunks.iter().flat_map(|hunk| &hunk.definitions).map(String::as_str).unique();
    lines.chain(definitions).chain(commit.changed_files().iter().map(|file| stem_or_class(file))).join(" ")
}

impl TestWords {
    pub fn new(whole_names: bool) -> Self {
        Self {
            index: InvertedIndex::new(&[], whole_names),
            texts: IndexMap::new(),
            by_test: Vec::new(),
            reads_ids_alone: false,
        }
    }

    pub fn of_ids() -> Self {
        Self { reads_ids_alone: true, ..Self::new(true) }
    }

    pub fn index(&mut self, build: BuildEvidence) -> IndexedTests<'_> {
        let mut present = IndexSet::new();
        let text_of = build.tests.iter().map(|&test| present.insert_full(self.text_of(test, build.commit)).0).collect();
        self.index.replace_texts(&mut present.iter().map(|&text: &usize| &self.texts[text]));
        IndexedTests { index: &self.index, text_of }
    }

    /// `score` gives a score for each text of an index that holds the build's tests.
    pub fn scores(&mut self, build: BuildEvidence, score: &dyn Fn(&InvertedIndex) -> Vec<f64>) -> Vec<f64> {
        let IndexedTests { index, text_of } = self.index(build);
        let scores = score(index);
        // The last bits of a sum depend on the order in which earlier builds brought the terms, and must break no tie.
        text_of.into_iter().map(|position| f64::from(scores[position] as f32)).collect()
    }

    fn text_of(&mut self, test: TestIndex, commit: &CommitEvidence) -> usize {
        let (known, test) = (commit.test(test), test as usize);
        self.by_test.resize(self.by_test.len().max(test + 1), None);
        if let Some((source, text)) = &self.by_test[test]
            && Arc::ptr_eq(source, &known.text)
        {
            return *text;
        }
        let (name, source) = match self.reads_ids_alone {
            true => (known.id.as_str(), Arc::default()),
            false => (test_id::without_parameters(&known.id), known.text.clone()),
        };
        let entry = self.texts.entry((name.into(), source.clone()));
        let text = entry.index();
        entry.or_insert_with(|| self.index.count(&[name, &*source]));
        self.by_test[test] = Some((known.text.clone(), text));
        text
    }
}
