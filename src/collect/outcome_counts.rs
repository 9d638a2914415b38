//! Counts how the mutants and candidate faults turned out, for a subject's manifest.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::subject::Mutant;

pub fn count(outcomes: impl Iterator<Item = impl Into<String>>) -> BTreeMap<String, usize> {
    outcomes.map(Into::<String>::into).counts().into_iter().collect()
}

/// `population` is the number that the sample was drawn from.
pub fn count_mutants(sample: &[Mutant], population: usize) -> BTreeMap<String, usize> {
    let mut counts = count(sample.iter().map(|mutant| status_in_words(&mutant.status)));
    counts.insert("not sampled".into(), population - sample.len());
    counts
}

/// A mutant's status, such as `NO_COVERAGE`, in plain words.
pub fn status_in_words(status: &str) -> String {
    status.to_lowercase().replace('_', " ")
}
