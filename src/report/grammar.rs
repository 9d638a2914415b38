//! Counts and lists in English.

use itertools::Itertools;

/// `1 rival` or `2 rivals`, from the singular and the plural.
pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(parts: impl IntoIterator<Item = String>) -> String {
    match &parts.into_iter().collect_vec()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        parts => parts.concat(),
    }
}
