//! What a test's words say of the inputs that it tries. Tests with the same coverage differ in those.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Survey, counted};
use crate::formats::tokens;

pub const WORDING: usize = 5;

const FAILURE: [&str; 7] = ["throws", "raises", "exception", "error", "fail", "invalid", "illegal"];
const ABSENCE: [&str; 4] = ["null", "none", "empty", "blank"];
const EXTREME: [&str; 7] = ["max", "min", "zero", "negative", "overflow", "infinity", "large"];
/// With the words of the program's packages, these are what is left of a ticket's name.
const TICKETS: [&str; 6] = ["bug", "issue", "ticket", "jira", "regression", "fix"];

impl Survey<'_> {
    /// By test. All zeros for one with no calls from its code, since its words are then only those of its name.
    pub(super) fn wording(&self, has_code: impl Fn(usize) -> bool) -> Vec<[f32; WORDING]> {
        let homes = self.evidence.program.methods.iter().map(|method| method.home()).dedup();
        let packages = tokens::words(&homes.filter_map(|home| Some(home.rsplit_once('.')?.0)).unique().join(" "));
        let barred: HashSet<&str> = packages.split(' ').chain(TICKETS).collect();
        let words = |test: usize| {
            self.evidence.tokens[test]
                .split_whitespace()
                .filter(|word| !barred.contains(word))
                .take(if has_code(test) { usize::MAX } else { 0 })
        };
        let (tests, class_of) = (0..self.evidence.tests, &self.affinity.class_of);
        let uses = tests.clone().flat_map(|test| words(test).map(move |word| (class_of[test], word))).counts();
        let row = |test: usize| {
            let mentions = |list: &[&str]| f32::from(words(test).any(|word| list.contains(&word)));
            let own = words(test).filter(|&word| uses[&(class_of[test], word)] == 1).count();
            [
                counted(words(test).count()),
                2.0 * counted(own),
                mentions(&FAILURE),
                mentions(&ABSENCE),
                mentions(&EXTREME),
            ]
        };
        tests.map(row).collect()
    }
}
