//! The tokenizer of uncased BERT models. The `tokenizers` crate would bring thirty others for this.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// A longer word becomes the unknown token.
const MAX_WORD_LENGTH: usize = 100;

pub struct WordPiece {
    vocabulary: HashMap<String, usize>,
    first: usize,
    last: usize,
    unknown: usize,
}

impl WordPiece {
    /// From the lines of `vocab.txt`. `None` if they lack BERT's special tokens.
    pub fn new(lines: &str) -> Option<Self> {
        let vocabulary: HashMap<_, _> = lines.lines().map(String::from).zip(0..).collect();
        let [first, last, unknown] = ["[CLS]", "[SEP]", "[UNK]"].map(|token| vocabulary.get(token).copied());
        Some(Self { first: first?, last: last?, unknown: unknown?, vocabulary })
    }

    /// At most `max_tokens`, including the two that mark the ends of the text.
    pub fn tokens(&self, text: &str, max_tokens: usize) -> Vec<usize> {
        let words = spaced_words(text);
        let inner = words.split_whitespace().flat_map(|word| self.pieces(word).unwrap_or(vec![self.unknown]));
        [self.first].into_iter().chain(inner.take(max_tokens - 2)).chain([self.last]).collect()
    }

    /// Repeatedly takes the longest known prefix. `None` if the word cannot be split into known pieces.
    fn pieces(&self, word: &str) -> Option<Vec<usize>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < word.len() && word.chars().count() <= MAX_WORD_LENGTH {
            let prefix = if start > 0 { "##" } else { "" };
            let known = |end: usize| Some((end, *self.vocabulary.get(&format!("{prefix}{}", word.get(start..end)?))?));
            let (end, piece) = (start + 1..=word.len()).rev().find_map(known)?;
            pieces.push(piece);
            start = end;
        }
        Some(pieces).filter(|pieces| !pieces.is_empty())
    }
}

/// In lower case and without accents. Each punctuation mark and each CJK ideograph is a word.
fn spaced_words(text: &str) -> String {
    let is_dropped = |c: char| {
        let is_control = c.general_category_group() == GeneralCategoryGroup::Other && !"\t\n\r".contains(c);
        is_control || c == char::REPLACEMENT_CHARACTER || c.general_category() == GeneralCategory::NonspacingMark
    };
    let mut words = String::new();
    for c in text.nfd().filter(|&c| !is_dropped(c)).flat_map(char::to_lowercase) {
        let is_punctuation =
            c.is_ascii_punctuation() || c.general_category_group() == GeneralCategoryGroup::Punctuation;
        if is_punctuation || is_ideograph(c) { words.extend([' ', c, ' ']) } else { words.push(c) }
    }
    words
}

fn is_ideograph(c: char) -> bool {
    matches!(u32::from(c), 0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2CEAF | 0x2F800..=0x2FA1F)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accents_go_and_ideographs_and_punctuation_stand_alone() {
        let tokenizer = WordPiece::new("[CLS]\n[SEP]\n[UNK]\ncafe\n##s\n接\n続\n!\nか").unwrap();
        assert_eq!(tokenizer.tokens("CAFÉS接続! が\u{200b} tea", 64), [0, 3, 4, 5, 6, 7, 8, 2, 1]);
    }
}
