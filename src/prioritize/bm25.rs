//! `bm25`: the tests whose words best match those of the diff first.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::method::{Approach, Reader, Rule};
use super::parameters::Parameters;
use super::{Order, Ties};
use crate::episode::{Diff, Evidence};
use crate::evaluate::mean;
use crate::formats::tokens;
use crate::subject::TestIndex;

struct Bm25 {
    /// How far a long test's matches are discounted. A test has each word once, so BM25's k1 and b act as this one number.
    length_weight: f64,
}

pub fn build(parameters: &mut Parameters) -> Result<Approach> {
    // The usual k1 = 1.2 and b = 0.75 give k1 b / (k1 + 1).
    let length_weight = parameters.real("length_weight", 0.41, 0.0..=1.0)?;
    Ok(Approach::Ruled(Box::new(Bm25 { length_weight })))
}

impl Rule for Bm25 {
    fn reads_diff(&self) -> bool {
        true
    }

    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Order> {
        let words =
            (0..).zip(&*evidence.tokens).flat_map(|(test, own)| own.split_whitespace().map(move |word| (word, test)));
        let tests_with: HashMap<&str, Vec<TestIndex>> = words.into_group_map();
        let lengths = evidence.tokens.iter().map(|own| own.split_whitespace().count() as f64).collect_vec();
        let usual = mean(lengths.iter().copied()).unwrap_or(1.0);
        Box::new(move |diff| {
            let (query, mut matched) =
                (diff.map(|diff| query(evidence, diff)).unwrap_or_default(), vec![0.0; evidence.tests]);
            for tests in query.split_whitespace().filter_map(|word| tests_with.get(word)) {
                let rarity = ((evidence.tests as f64 + 1.0) / (tests.len() as f64 + 0.5)).ln();
                tests.iter().for_each(|&test| matched[test as usize] += rarity);
            }
            let discount = |length: f64| 1.0 + self.length_weight * (length / usual - 1.0);
            let scores = (0..).zip(matched).zip(&lengths).filter(|((_, matched), _)| *matched > 0.0);
            ties.highest_first(scores.map(|((test, matched), &length)| (test, matched / discount(length))))
        })
    }
}

/// The words of the changed lines, and of the names of their methods and classes.
fn query(evidence: &Evidence, diff: &Diff) -> String {
    let methods = evidence.methods_of(&diff.nodes()).into_iter().map(|method| &evidence.program.methods[method]);
    let names = methods.flat_map(|method| [method.class.rsplit(['.', '/']).next(), method.signature.split('(').next()]);
    tokens::words(&diff.edits().iter().map(|edit| edit.tokens.as_str()).chain(names.flatten()).join(" "))
}
