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
    // A name that holds the typed one is nearer than any that is merely short.
    let typed = name.to_lowercase();
    let distance = |valid: &&String| {
        let (valid, edits) = (valid.to_lowercase(), strsim::damerau_levenshtein(&typed, &valid.to_lowercase()));
        (edits > 1, !valid.contains(&typed), edits)
    };
    match valid.iter().min_by_key(distance) {
        Some(nearest) => anyhow!("unknown {what} `{name}`; did you mean `{nearest}`? Valid: {}", valid.join(", ")),
        None => anyhow!("unknown {what} `{name}`; there is none here, so remove it"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_part_of_a_name_suggests_the_whole() {
        assert!(
            super::unknown("method", "coverage", ["sage", "coverage-total"])
                .to_string()
                .contains("mean `coverage-total`")
        );
    }
}
