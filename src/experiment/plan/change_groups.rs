//! Sorts faults by the kind of change that they are in, going by nothing but the change and the tests' text.

use std::collections::BTreeMap;

use crate::episode::{Diff, Project};
use crate::formats::tokens;
use crate::prioritize::inverted_index::{self, InvertedIndex};
use crate::record::manifest::ChangeGroup;

/// Shares of the test functions: the most that use a distinctive name, and the fewest that use a generic word.
const DISTINCTIVE: f64 = 0.02;
const GENERIC: f64 = 0.05;

/// The ids of each group's episodes. Only faults seeded in a series of changes have any.
pub fn of(project: &Project) -> BTreeMap<ChangeGroup, Vec<String>> {
    let (mut groups, mut index) = (BTreeMap::<_, Vec<_>>::new(), None);
    for fault in project.pools.iter().flat_map(|pool| &pool.faults).filter(|fault| fault.change.is_some()) {
        let index = index.get_or_insert_with(|| InvertedIndex::of_tests(&project.evidence, true).0);
        let size = match fault.edit.nodes.len() {
            0..=3 => ChangeGroup::Small,
            4..=12 => ChangeGroup::Medium,
            _ => ChangeGroup::Large,
        };
        let query = inverted_index::query(&project.evidence, &Diff::new(vec![fault.edit.clone()]));
        let has_one = query.split_whitespace().any(|name| is_made_of_generic_words(name, index));
        for group in [size, if has_one { ChangeGroup::GenericWords } else { ChangeGroup::OtherNames }] {
            groups.entry(group).or_default().push(fault.id.clone());
        }
    }
    groups
}

fn is_made_of_generic_words(name: &str, index: &InvertedIndex) -> bool {
    let mut spreads = Vec::new();
    tokens::each_term(name, true, |term| spreads.push(index.document_frequency(term)));
    matches!(&spreads[..], [words @ .., whole] if words.len() > 1 && *whole > 0.0 && *whole <= DISTINCTIVE && words.iter().all(|&spread| spread >= GENERIC))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_distinctive_if_few_tests_use_it_and_many_use_its_words() {
        let texts = [&["NoApp RareThing", "app_error"][..], &["no app error app_error"; 98]].concat();
        let is_so = |name| is_made_of_generic_words(name, &InvertedIndex::new(&texts, true));
        assert_eq!(
            ["NoApp", "app_error", "RareThing", "no_error", "app"].map(is_so),
            [true, false, false, false, false]
        );
    }
}
