//! Divides a change into suspects: the places where it may have brought a fault.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::episode::CommitEvidence;
use crate::formats::tokens;
use crate::prioritize::commit_signals::paths::stem_or_class;
use crate::subject::commits::Hunk;

const MOST_SUSPECTS: usize = 200;
/// Every suspect is scored against every test, so a large suite gets fewer, but never fewer than `FEWEST_SUSPECTS`.
const MOST_PAIRS: usize = 1_000_000;
const FEWEST_SUSPECTS: usize = 50;

/// The hunks of one function or class, or of the rest of a file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suspect {
    pub file: String,
    /// The innermost one. It is empty outside all definitions, and for a whole file.
    pub definition: String,
}

/// What is matched against the tests.
pub struct SuspectText<'a> {
    /// The classes and functions that its hunks lie in.
    pub definitions: Vec<&'a str>,
    /// Every use of a name in the removed and the added lines.
    pub names: Vec<String>,
    /// Those that a hunk has an odd number of times. The others mostly stand in both the old line and the new.
    pub altered_names: Vec<String>,
    /// The names of the definitions and of the file.
    pub place: String,
}

/// Past the limit each file is one suspect, and then only the files with the most changed text are kept.
pub fn of(commit: &CommitEvidence, tests: usize) -> Vec<(Suspect, SuspectText<'_>)> {
    let limit = (MOST_PAIRS / tests.max(1)).clamp(FEWEST_SUSPECTS, MOST_SUSPECTS);
    let mut groups = grouped(commit, innermost_definition);
    if groups.len() > limit {
        groups = grouped(commit, |_| "");
        groups.sort_by_cached_key(|_, hunks| Reverse(hunks.iter().flat_map(|hunk| names_of(hunk)).count()));
        groups.truncate(limit);
    }
    let suspect = |((file, definition), hunks): ((&str, &str), Vec<_>)| {
        (Suspect { file: file.into(), definition: definition.into() }, SuspectText::of(file, &hunks))
    };
    groups.into_iter().map(suspect).collect()
}

fn innermost_definition(hunk: &Hunk) -> &str {
    hunk.definitions.iter().max_by_key(|name| name.matches('.').count()).map_or("", String::as_str)
}

/// A changed file without hunks, such as an image, is a suspect too.
fn grouped(commit: &CommitEvidence, definition_of: fn(&Hunk) -> &str) -> IndexMap<(&str, &str), Vec<&Hunk>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    commit.hunks.iter().for_each(|hunk| groups.entry((&*hunk.file, definition_of(hunk))).or_default().push(hunk));
    let with_hunks = commit.hunks.iter().map(|hunk| &hunk.file).counts();
    let others = commit.changed_files().iter().filter(|file| !with_hunks.contains_key(file));
    groups.extend(others.map(|file| ((file.as_str(), ""), Vec::new())));
    groups
}

/// Sorted. A bundled subject holds no more than these, so whole text gives the same features.
fn names_of(hunk: &Hunk) -> Vec<String> {
    tokens::names(&hunk.text).split_whitespace().map(String::from).collect()
}

impl<'a> SuspectText<'a> {
    fn of(file: &str, hunks: &[&'a Hunk]) -> Self {
        let definitions = hunks.iter().flat_map(|hunk| &hunk.definitions).map(String::as_str).unique().collect_vec();
        let by_hunk = hunks.iter().map(|hunk| names_of(hunk)).collect_vec();
        let counted = by_hunk.iter().flat_map(|names| names.iter().dedup_with_count());
        Self {
            altered_names: counted.filter(|(count, _)| count % 2 == 1).map(|(_, name)| name.clone()).collect(),
            names: by_hunk.concat(),
            place: definitions.iter().copied().chain([stem_or_class(file)]).join(" "),
            definitions,
        }
    }

    /// Each definition's own name as one term, so that its single words match nothing.
    pub fn whole_definition_names(&self) -> String {
        let whole = |definition: &&str| {
            let mut last = String::new();
            tokens::each_term(definition.rsplit('.').next().unwrap_or_default(), true, |term| {
                term.clone_into(&mut last)
            });
            last
        };
        self.definitions.iter().map(whole).join(" ")
    }
}
