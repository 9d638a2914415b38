//! Matches test classes to the program's classes by name, as `CartTest` to `Cart`.

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::episode::Evidence;
use crate::subject::TestIndex;

/// A shorter name would too often be inside another by chance.
const MIN_SUBSTRING: usize = 4;

/// Numbers the test classes, and separately the program's top-level classes.
pub struct ClassNames {
    pub class_of_test: Vec<usize>,
    pub class_of_method: Vec<usize>,
    pub methods_of_class: Vec<Vec<usize>>,
    /// By class of the program: the tests of the test classes that are named after it.
    pub tests_named_after: Vec<Vec<TestIndex>>,
    test_classes: Vec<ClassName>,
    program_classes: Vec<ClassName>,
}

/// How a test's class compares with a method's top-level class.
#[derive(Clone, Copy)]
pub struct NameMatch {
    pub same_name: bool,
    /// One name contains the other.
    pub similar_name: bool,
    /// The test's package is the method's, or lies within it.
    pub same_package: bool,
}

/// In lower-case letters alone.
#[derive(Debug, PartialEq)]
struct ClassName {
    package: String,
    /// The name without a prefix or suffix such as `Test`.
    stem: String,
}

impl ClassName {
    fn new(full: &str) -> Self {
        let full = full.split('$').next().unwrap_or_default();
        let is_path = full.contains('/') || full.ends_with(".py");
        let full = full.rsplit_once('.').filter(|_| is_path).map_or(full, |(path, _extension)| path);
        let (package, name) = full.rsplit_once(['.', '/']).unwrap_or(("", full));
        let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "").to_lowercase();
        let name = letters(name);
        let stem = ["testcase", "tests", "test", "spec"].iter().find_map(|suffix| name.strip_suffix(suffix));
        Self { package: letters(package), stem: stem.or_else(|| name.strip_prefix("test")).unwrap_or(&name).into() }
    }
}

/// Each name's number, and the distinct names in the order of their numbers. A name comes with how often it repeats.
fn numbered<'a>(runs: impl Iterator<Item = (usize, &'a str)>) -> (Vec<usize>, Vec<ClassName>) {
    let (mut distinct, mut numbers) = (IndexSet::new(), Vec::new());
    for (count, name) in runs {
        numbers.extend(std::iter::repeat_n(distinct.insert_full(name).0, count));
    }
    (numbers, distinct.into_iter().map(ClassName::new).collect())
}

impl ClassNames {
    pub fn new(evidence: &Evidence) -> Self {
        let (class_of_test, test_classes) =
            numbered(evidence.test_classes.iter().map(String::as_str).dedup_with_count());
        let by_class = evidence.program.methods.chunk_by(|a, b| a.class == b.class && a.file == b.file);
        let (class_of_method, program_classes) = numbered(by_class.map(|own| (own.len(), own[0].top_level_class())));
        let mut methods_of_class = vec![Vec::new(); program_classes.len()];
        class_of_method.iter().enumerate().for_each(|(method, &class)| methods_of_class[class].push(method));
        let mut by_stem: HashMap<&String, Vec<TestIndex>> = HashMap::default();
        let stems = evidence.all_tests().map(|test| (&test_classes[class_of_test[test as usize]].stem, test));
        stems.filter(|(stem, _)| !stem.is_empty()).for_each(|(stem, test)| by_stem.entry(stem).or_default().push(test));
        let tests_named_after =
            program_classes.iter().map(|class| by_stem.get(&class.stem).cloned().unwrap_or_default()).collect();
        Self { class_of_test, class_of_method, methods_of_class, tests_named_after, test_classes, program_classes }
    }

    pub fn compare(&self, test: TestIndex, method: usize) -> NameMatch {
        let of_test = &self.test_classes[self.class_of_test[test as usize]];
        let of_method = &self.program_classes[self.class_of_method[method]];
        let contains =
            |long: &ClassName, short: &ClassName| short.stem.len() >= MIN_SUBSTRING && long.stem.contains(&short.stem);
        NameMatch {
            same_name: !of_method.stem.is_empty() && of_test.stem == of_method.stem,
            similar_name: contains(of_test, of_method) || contains(of_method, of_test),
            same_package: !of_method.package.is_empty() && of_test.package.starts_with(&of_method.package),
        }
    }

    /// By class of the program: the sum of a value over its methods.
    pub fn sum_by_class(&self, value: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut sums = vec![0.0; self.program_classes.len()];
        self.class_of_method.iter().enumerate().for_each(|(method, &class)| sums[class] += value(method));
        sums
    }

    /// By test class: how many of these tests it has.
    pub fn count_by_test_class(&self, tests: &[TestIndex]) -> HashMap<usize, u32> {
        let mut counts = HashMap::default();
        for (count, class) in tests.iter().map(|&test| self.class_of_test[test as usize]).dedup_with_count() {
            *counts.entry(class).or_default() += count as u32;
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::ClassName;

    #[test]
    fn a_test_class_has_the_stem_of_the_class_that_it_tests() {
        for name in ["shop.Base64", "shop.BaseTest", "shop.TestBase", "shop.BaseTests$Inner", "shop/test_base.py"] {
            assert_eq!(ClassName::new(name), ClassName { package: "shop".into(), stem: "base".into() }, "{name}");
        }
    }
}
