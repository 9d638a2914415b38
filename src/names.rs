//! Errors for misspelt names.

use anyhow::anyhow;
use itertools::Itertools;

/// A value with the file and line where the user wrote it.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub place: String,
}

pub fn unknown<S: AsRef<str>>(what: &str, name: &str, valid: impl IntoIterator<Item = S>) -> anyhow::Error {
    let valid: Vec<String> = valid.into_iter().map(|valid| valid.as_ref().to_owned()).unique().collect();
    let distance = |valid: &&String| strsim::damerau_levenshtein(&name.to_lowercase(), &valid.to_lowercase());
    match valid.iter().min_by_key(distance) {
        Some(nearest) => anyhow!("unknown {what} `{name}`; did you mean `{nearest}`? Valid: {}", valid.join(", ")),
        None => anyhow!("unknown {what} `{name}`; there is none here, so remove it"),
    }
}
