//! Names: misspelt ones, repeated ones, and their order.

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

/// The name or, if it is taken, the first free one of `name~2`, `name~3` and so on.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = |number: usize| if number == 1 { name.into() } else { format!("{name}~{number}") };
    // Searched by halving, since thousands of tests may share a name.
    let (mut taken, mut free) = (0, 1);
    while is_taken(&numbered(free)) {
        (taken, free) = (free, 2 * free);
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        *(if is_taken(&numbered(middle)) { &mut taken } else { &mut free }) = middle;
    }
    numbered(free)
}

/// Sorts `build-9` before `build-10`.
pub fn natural_key(name: &str) -> String {
    let runs = name.chars().chunk_by(char::is_ascii_digit);
    let runs = runs.into_iter().map(|(is_number, run)| (is_number, run.collect::<String>()));
    runs.map(|(is_number, run)| if is_number { format!("{run:0>20}") } else { run }).collect()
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
