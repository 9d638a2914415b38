//! Sorts faults by the kind of change that they are in, going by nothing but the change and the tests' text.

use std::collections::BTreeMap;

use crate::episode::{Diff, Project};
use crate::formats::tokens;
use crate::prioritize::lexicon::{self, Lexicon};
use crate::record::manifest::Group;

/// Shares of the test functions: the most that use a distinctive name, and the fewest that use a generic word.
const DISTINCTIVE: f64 = 0.02;
const GENERIC: f64 = 0.05;

/// The ids of each group's episodes. Only faults seeded in a series of changes have any.
pub fn of(project: &Project) -> BTreeMap<Group, Vec<String>> {
    let (mut groups, mut lexicon) = (BTreeMap::<_, Vec<_>>::new(), None);
    for fault in project.pools.iter().flat_map(|pool| &pool.faults).filter(|fault| fault.change.is_some()) {
        let lexicon = lexicon.get_or_insert_with(|| Lexicon::of_tests(&project.evidence, true).0);
        let size = match fault.edit.nodes.len() {
            0..=3 => Group::Small,
            4..=12 => Group::Medium,
            _ => Group::Large,
        };
        let query = lexicon::query(&project.evidence, &Diff::new(vec![fault.edit.clone()]));
        let has_one = query.split_whitespace().any(|name| is_made_of_generic_words(name, lexicon));
        for group in [size, if has_one { Group::GenericWords } else { Group::OtherNames }] {
            groups.entry(group).or_default().push(fault.id.clone());
        }
    }
    groups
}

fn is_made_of_generic_words(name: &str, lexicon: &Lexicon) -> bool {
    let mut spreads = Vec::new();
    tokens::each_term(name, true, |term| spreads.push(lexicon.spread(term)));
    matches!(&spreads[..], [words @ .., whole] if words.len() > 1 && *whole > 0.0 && *whole <= DISTINCTIVE && words.iter().all(|&spread| spread >= GENERIC))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_distinctive_if_few_tests_use_it_and_many_use_its_words() {
        let texts = [&["NoApp RareThing", "app_error"][..], &["no app error app_error"; 98]].concat();
        let is_so = |name| is_made_of_generic_words(name, &Lexicon::new(&texts, true));
        assert_eq!(
            ["NoApp", "app_error", "RareThing", "no_error", "app"].map(is_so),
            [true, false, false, false, false]
        );
    }
}
