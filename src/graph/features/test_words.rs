//! What a test's words suggest about the inputs that it tries. This tells apart tests with the same coverage.

use foldhash::HashSet;
use itertools::Itertools;

use super::index::ProjectIndex;
use crate::formats::tokens;

const FAILURE_WORDS: [&str; 7] = ["throws", "raises", "exception", "error", "fail", "invalid", "illegal"];
const ABSENCE_WORDS: [&str; 4] = ["null", "none", "empty", "blank"];
const EXTREME_WORDS: [&str; 7] = ["max", "min", "zero", "negative", "overflow", "infinity", "large"];
/// A ticket's name, less its digits, is made of these and of the words of the program's packages. All are ignored.
const TICKET_WORDS: [&str; 6] = ["bug", "issue", "ticket", "jira", "regression", "fix"];

#[derive(Clone, Default)]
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
    let classes = index.classes.methods_of_class.iter().map(|own| evidence.program.methods[own[0]].top_level_class());
    let packages = classes.filter_map(|class| class.rsplit_once('.')).map(|(package, _)| package);
    let package_words = tokens::words(&packages.unique().join(" "));
    let ignored: HashSet<&str> = package_words.split(' ').chain(TICKET_WORDS).collect();
    let (mut by_test, class_of) = (vec![TestWords::default(); evidence.tests], &index.classes.class_of_test);
    // There are no more classes than tests.
    let mut uses_in_class = vec![0_u32; evidence.tests];
    for (word, tests) in index.words.iter().filter(|(word, _)| !ignored.contains(*word)) {
        let tests = || tests.iter().map(|&test| test as usize).filter(|&test| has_code(test));
        let [is_failure, is_absence, is_extreme] =
            [&FAILURE_WORDS[..], &ABSENCE_WORDS, &EXTREME_WORDS].map(|list| list.contains(word));
        tests().for_each(|test| uses_in_class[class_of[test]] += 1);
        for test in tests() {
            let own = &mut by_test[test];
            own.count += 1;
            own.unique_in_class += usize::from(uses_in_class[class_of[test]] == 1);
            own.mentions_failure |= is_failure;
            own.mentions_absence |= is_absence;
            own.mentions_extreme |= is_extreme;
        }
        tests().for_each(|test| uses_in_class[class_of[test]] = 0);
    }
    by_test
}
