//! Tells whether two failures of a test are the same.

use itertools::Itertools;

use super::class::FailureClass;
use super::rules::classify_by_rules;
use crate::runners::{FailureMessage, TestDetail};

const MAX_WORDS: usize = 12;

/// What stays the same when a test fails in the same way: the location, and the first words of the message that hold
/// no digit or path. Stored histories contain these signatures.
pub fn signature(detail: &TestDetail) -> String {
    let of_failure = |FailureMessage { message, location }: &FailureMessage| {
        let words = message.split(|c: char| c.is_whitespace() || "'\"()[]{}<>,=".contains(c));
        let words = words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit() || c == '/'));
        // A time limit may interrupt the test anywhere.
        let location = if classify_by_rules(message) == FailureClass::Timeout { "" } else { location };
        format!("{} @ {location}", words.take(MAX_WORDS).join(" "))
    };
    detail.failures.iter().map(of_failure).sorted().dedup().join("\n")
}
