//! Finds one source's tests among those of the sources before it.

use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::formats::test_name;
use crate::subject::TestIndex;
use crate::support::names;

#[derive(Default)]
pub struct KnownTests {
    pub ids: IndexSet<String>,
}

/// Gives the keys of a name. A known test and a new name match if they share one.
type MatchKeys = fn(&str) -> Vec<String>;

fn all_words(name: &str) -> Vec<String> {
    vec![test_name::words(name).join(" ")]
}

/// The name less any of its first words, as when a tool leaves out the package or the class.
fn word_suffixes(name: &str) -> Vec<String> {
    let words = test_name::words(name);
    (0..words.len())
        .filter(|&from| words[from].contains(char::is_alphabetic))
        .map(|from| words[from..].join(" "))
        .collect()
}

impl KnownTests {
    /// A source's names as ids. Two that differ stay apart, even where the common spelling drops the difference.
    pub fn ids_of<'a>(raw: impl Iterator<Item = &'a String>, verbatim: bool) -> IndexSet<String> {
        let mut ids = IndexSet::new();
        for name in raw {
            let id = if verbatim { name.replace(char::is_control, " ") } else { test_name::canonical(name) };
            ids.insert(names::unused(&id, |id| id.is_empty() || ids.contains(id)));
        }
        ids
    }

    /// Each way of matching is looser than the one before, and holds only where it is one to one.
    /// Files of one tool are not matched `loosely`, since there a small difference is meant.
    pub fn find(&self, names: &IndexSet<String>, loosely: bool) -> Vec<Option<TestIndex>> {
        let mut found = names.iter().map(|name| self.ids.get_index_of(name).map(|at| at as TestIndex)).collect_vec();
        let canonical: MatchKeys = |name| vec![test_name::canonical(name)];
        let ways: [(MatchKeys, MatchKeys); 4] =
            [(canonical, canonical), (all_words, all_words), (word_suffixes, all_words), (all_words, word_suffixes)];
        for (of_known, of_new) in ways.into_iter().take(if loosely { ways.len() } else { 1 }) {
            if !found.contains(&None) {
                break;
            }
            let mut taken = vec![false; self.ids.len()];
            found.iter().flatten().for_each(|&test| taken[test as usize] = true);
            let known: HashMap<String, Vec<TestIndex>> = (0..)
                .zip(&self.ids)
                .flat_map(|(test, id)| of_known(id).into_iter().map(move |key| (key, test)))
                .into_group_map();
            let only = |at: usize| {
                of_new(&names[at])
                    .iter()
                    .filter(|key| !key.is_empty())
                    .filter_map(|key| known.get(key))
                    .flatten()
                    .copied()
                    .exactly_one()
                    .ok()
            };
            let claims =
                found.iter().positions(Option::is_none).filter_map(|at| Some((only(at)?, at))).into_group_map();
            for (test, claimants) in
                claims.into_iter().filter(|(test, claimants)| claimants.len() == 1 && !taken[*test as usize])
            {
                found[claimants[0]] = Some(test);
            }
        }
        found
    }
}
