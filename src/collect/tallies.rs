//! What became of the candidates, counted for a subject's manifest.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::subject::Mutant;

pub fn of(fates: impl Iterator<Item = impl Into<String>>) -> BTreeMap<String, usize> {
    fates.map(Into::<String>::into).counts().into_iter().collect()
}

/// `population` is the number that the sample was drawn from.
pub fn of_mutants(sample: &[Mutant], population: usize) -> BTreeMap<String, usize> {
    let mut tally = of(sample.iter().map(|mutant| fate(&mutant.status)));
    tally.insert("not sampled".into(), population - sample.len());
    tally
}

/// A mutant's status, such as `NO_COVERAGE`, in plain words.
pub fn fate(status: &str) -> String {
    status.to_lowercase().replace('_', " ")
}
