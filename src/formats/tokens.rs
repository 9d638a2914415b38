//! Identifier tokens: the words of which names are made.

use std::collections::BTreeSet;

use itertools::Itertools;

/// Distinct lower-case words, sorted and joined by spaces. Digits never survive, so neither does
/// a bug number in a test's name.
pub fn words(code: &str) -> String {
    let mut found = BTreeSet::new();
    for name in code.split(|c: char| !c.is_alphabetic()) {
        let letters: Vec<char> = name.chars().collect();
        let starts_word = |at: usize| {
            letters[at].is_uppercase()
                && (letters[at - 1].is_lowercase() || letters.get(at + 1).is_some_and(|next| next.is_lowercase()))
        };
        let cuts = (1..letters.len()).filter(|&at| starts_word(at));
        for (from, to) in [0].into_iter().chain(cuts).chain([letters.len()]).tuple_windows() {
            if to - from > 1 {
                found.insert(letters[from..to].iter().collect::<String>().to_lowercase());
            }
        }
    }
    found.into_iter().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_camel_case_and_drops_numbers() {
        assert_eq!(super::words("testCSVParser_bug162(x, MAX_SIZE)"), "bug csv max parser size test");
    }
}
