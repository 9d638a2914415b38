//! `bm25` and `tf-idf`: the tests whose words best match those of the diff first.

use anyhow::Result;

use super::approach::{Approach, Reader, Rule};
use super::lexicon::{self, Lexicon};
use super::parameters::Parameters;
use super::{Order, Ties};
use crate::episode::Evidence;

struct Lexical {
    /// BM25's; `None` for TF-IDF.
    length_weight: Option<f64>,
    whole_names: bool,
}

pub fn bm25(parameters: &mut Parameters) -> Result<Approach> {
    build(Some(parameters.real("length_weight", lexicon::LENGTH_WEIGHT, 0.0..=1.0)?), parameters)
}

pub fn tf_idf(parameters: &mut Parameters) -> Result<Approach> {
    build(None, parameters)
}

fn build(length_weight: Option<f64>, parameters: &mut Parameters) -> Result<Approach> {
    Ok(Approach::Ruled(Box::new(Lexical { length_weight, whole_names: parameters.flag("whole_names", false)? })))
}

impl Rule for Lexical {
    fn reads_diff(&self) -> bool {
        true
    }

    fn read<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> Reader<'a, Order> {
        let (lexicon, text_of) = Lexicon::of_tests(evidence, self.whole_names);
        let norms = if self.length_weight.is_none() { lexicon.norms() } else { Vec::new() };
        Box::new(move |diff| {
            let query = diff.map(|diff| lexicon::query(evidence, diff)).unwrap_or_default();
            let scores =
                self.length_weight.map_or_else(|| lexicon.tf_idf(&query, &norms), |own| lexicon.bm25(&query, own));
            ties.highest_first((0..).zip(text_of.iter().map(|&text| scores[text])).filter(|scored| scored.1 > 0.0))
        })
    }
}
