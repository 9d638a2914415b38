//! Which class of the program a class of tests is named after.

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::episode::Evidence;
use crate::subject::TestIndex;

/// A shorter name is inside another by chance.
const TELLING: usize = 4;

pub struct Affinity {
    /// By test, its class; by method, its top-level class.
    pub class_of: Vec<usize>,
    pub home_of: Vec<usize>,
    /// By top-level class: the tests of the classes named after it.
    pub namesakes: Vec<Vec<TestIndex>>,
    pub classes: Vec<Name>,
    homes: Vec<Name>,
}

/// In lower-case letters alone.
#[derive(Debug, PartialEq)]
pub struct Name {
    package: String,
    stem: String,
}

impl Name {
    fn new(full: &str) -> Self {
        let full = full.split('$').next().unwrap_or_default();
        let is_path = full.contains('/') || full.ends_with(".py");
        let full = full.rsplit_once('.').filter(|_| is_path).map_or(full, |parts| parts.0);
        let (package, own) = full.rsplit_once(['.', '/']).unwrap_or(("", full));
        let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "").to_lowercase();
        let own = letters(own);
        let bare = ["testcase", "tests", "test", "spec"].iter().find_map(|ending| own.strip_suffix(ending));
        Self { package: letters(package), stem: bare.or_else(|| own.strip_prefix("test")).unwrap_or(&own).into() }
    }
}

fn numbered<'a>(names: impl Iterator<Item = &'a str>) -> (Vec<usize>, Vec<Name>) {
    let mut known = IndexSet::new();
    let numbers = names.map(|name| known.insert_full(name).0).collect();
    (numbers, known.into_iter().map(Name::new).collect())
}

impl Affinity {
    pub fn new(evidence: &Evidence) -> Self {
        let (class_of, classes) = numbered(evidence.test_classes.iter().map(String::as_str));
        let (home_of, homes) = numbered(evidence.program.methods.iter().map(|method| method.home()));
        let named = evidence.all_tests().map(|test| (&classes[class_of[test as usize]].stem, test));
        let by_stem = named.filter(|named| !named.0.is_empty()).into_group_map();
        let namesakes = homes.iter().map(|home| by_stem.get(&home.stem).cloned().unwrap_or_default()).collect();
        Self { class_of, home_of, namesakes, classes, homes }
    }

    /// Whether the two classes have the same name, whether one name holds the other, and whether the test's package is
    /// the method's or lies within it.
    pub fn between(&self, test: TestIndex, method: usize) -> [bool; 3] {
        let (class, home) = (&self.classes[self.class_of[test as usize]], &self.homes[self.home_of[method]]);
        let holds = |long: &Name, short: &Name| short.stem.len() >= TELLING && long.stem.contains(&short.stem);
        [
            !home.stem.is_empty() && class.stem == home.stem,
            holds(class, home) || holds(home, class),
            !home.package.is_empty() && class.package.starts_with(&home.package),
        ]
    }

    pub fn sum_by_home(&self, value: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut sums = vec![0.0; self.homes.len()];
        self.home_of.iter().enumerate().for_each(|(method, &home)| sums[home] += value(method));
        sums
    }

    /// By class of tests, how many of these it has.
    pub fn class_counts(&self, tests: &[TestIndex]) -> HashMap<usize, u32> {
        let mut counts = HashMap::default();
        for (count, class) in tests.iter().map(|&test| self.class_of[test as usize]).dedup_with_count() {
            *counts.entry(class).or_default() += count as u32;
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn a_test_class_has_the_stem_of_the_class_that_it_tests() {
        for name in ["shop.Base64", "shop.BaseTest", "shop.TestBase", "shop.BaseTests$Inner", "shop/test_base.py"] {
            assert_eq!(Name::new(name), Name { package: "shop".into(), stem: "base".into() }, "{name}");
        }
    }
}
