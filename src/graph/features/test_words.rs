//! What a test's words suggest about the inputs that it tries. This tells apart tests with the same coverage.

use std::collections::HashSet;

use itertools::Itertools;

use super::index::ProjectIndex;
use crate::formats::tokens;

const FAILURE_WORDS: [&str; 7] = ["throws", "raises", "exception", "error", "fail", "invalid", "illegal"];
const ABSENCE_WORDS: [&str; 4] = ["null", "none", "empty", "blank"];
const EXTREME_WORDS: [&str; 7] = ["max", "min", "zero", "negative", "overflow", "infinity", "large"];
/// A ticket's name, less its digits, is made of these and of the words of the program's packages. All are ignored.
const TICKET_WORDS: [&str; 6] = ["bug", "issue", "ticket", "jira", "regression", "fix"];

pub struct TestWords {
    pub count: usize,
    /// Words that no other test of its class has.
    pub unique_in_class: usize,
    pub mentions_failure: bool,
    pub mentions_absence: bool,
    pub mentions_extreme: bool,
}

/// By test. A test whose code is unknown counts as having no words, since it has only those of its name.
pub fn of_tests(index: &ProjectIndex, has_code: impl Fn(usize) -> bool) -> Vec<TestWords> {
    let evidence = index.evidence;
    let classes = evidence.program.methods.iter().map(|method| method.top_level_class()).dedup();
    let packages = classes.filter_map(|class| class.rsplit_once('.')).map(|(package, _)| package);
    let package_words = tokens::words(&packages.unique().join(" "));
    let ignored: HashSet<&str> = package_words.split(' ').chain(TICKET_WORDS).collect();
    let words = |test: usize| {
        let all = evidence.tokens[test].split_whitespace().filter(|word| !ignored.contains(word));
        all.take(if has_code(test) { usize::MAX } else { 0 })
    };
    let (tests, class_of) = (0..evidence.tests, &index.classes.class_of_test);
    let uses_in_class = tests.clone().flat_map(|test| words(test).map(move |word| (class_of[test], word))).counts();
    let of_test = |test: usize| {
        let mentions = |list: &[&str]| words(test).any(|word| list.contains(&word));
        TestWords {
            count: words(test).count(),
            unique_in_class: words(test).filter(|&word| uses_in_class[&(class_of[test], word)] == 1).count(),
            mentions_failure: mentions(&FAILURE_WORDS),
            mentions_absence: mentions(&ABSENCE_WORDS),
            mentions_extreme: mentions(&EXTREME_WORDS),
        }
    };
    tests.map(of_test).collect()
}
