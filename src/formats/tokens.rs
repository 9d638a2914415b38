//! Identifier tokens: the words of which names are made.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::support::text;

/// Distinct lower-case words, sorted and joined by spaces. Digits never survive, so neither does
/// a bug number in a test's name.
pub fn words(code: &str) -> String {
    let mut found = BTreeSet::new();
    text::composed(code)
        .split(|c: char| !c.is_alphabetic())
        .for_each(|name| split_at_case(name, |word| found.extend([word.to_lowercase()])));
    found.into_iter().join(" ")
}

/// Every use of a name, sorted so that none of the code is left. They give the same terms as the code.
pub fn names(code: &str) -> String {
    names_in(&text::composed(code)).filter(|name| name.chars().nth(1).is_some()).sorted_unstable().join(" ")
}

fn names_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphabetic() && c != '_').filter(|name| !name.is_empty())
}

/// Every use of a word, in lower case. With `whole_names` a name of several words then counts as one term too, since
/// `NoAppException` tells more than its parts.
pub fn each_term(code: &str, whole_names: bool, mut each: impl FnMut(&str)) {
    let mut whole = String::new();
    for name in names_in(&text::composed(code)) {
        let mut parts = 0;
        whole.clear();
        for piece in name.split('_') {
            split_at_case(piece, |word| {
                let start = whole.len();
                if word.is_ascii() {
                    whole.push_str(word);
                    whole[start..].make_ascii_lowercase();
                } else {
                    whole += &word.to_lowercase();
                }
                parts += 1;
                each(&whole[start..]);
            });
        }
        if parts > 1 && whole_names {
            each(&whole);
        }
    }
}

/// Single letters are left out.
fn split_at_case(name: &str, mut each: impl FnMut(&str)) {
    let (mut letters, mut start, mut previous) = (name.char_indices().peekable(), 0, ' ');
    let mut end_word = |word: &str| word.chars().nth(1).into_iter().for_each(|_| each(word));
    while let Some((at, letter)) = letters.next() {
        if letter.is_uppercase()
            && (previous.is_lowercase() || letters.peek().is_some_and(|(_, next)| next.is_lowercase()))
        {
            end_word(&name[start..at]);
            start = at;
        }
        previous = letter;
    }
    end_word(&name[start..]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_camel_case_and_drops_numbers() {
        assert_eq!(super::words("testCSVParser_bug162(x, MAX_SIZE)"), "bug csv max parser size test");
    }

    #[test]
    fn an_accent_may_be_a_character_of_its_own() {
        let (one, two) = ("r\u{e9}sum\u{e9}Gr\u{f6}\u{df}e", "re\u{301}sume\u{301}Gro\u{308}\u{df}e");
        assert_eq!((super::words(two), super::names(two)), ("größe résumé".into(), one.into()));
    }

    #[test]
    fn terms_repeat_and_keep_whole_names() {
        let mut terms = Vec::new();
        super::each_term("raise NoApp(app, no_app)", true, |term| terms.push(term.to_owned()));
        assert_eq!(terms, ["raise", "no", "app", "noapp", "app", "no", "app", "noapp"]);
    }
}
