//! `bm25` and `tf-idf`: the tests whose words best match those of the diff first.

use anyhow::Result;

use crate::episode::Evidence;
use crate::prioritize::algorithm::{Algorithm, Heuristic, PerDiff};
use crate::prioritize::inverted_index::{self, InvertedIndex};
use crate::prioritize::parameters::Parameters;
use crate::prioritize::{Order, Ties};

struct Lexical {
    /// BM25's weight of a text's length; `None` for TF-IDF.
    length_weight: Option<f64>,
    whole_names: bool,
}

pub fn bm25(parameters: &mut Parameters) -> Result<Algorithm> {
    build(Some(parameters.real("length_weight", inverted_index::LENGTH_WEIGHT, 0.0..=1.0)?), parameters)
}

pub fn tf_idf(parameters: &mut Parameters) -> Result<Algorithm> {
    build(None, parameters)
}

fn build(length_weight: Option<f64>, parameters: &mut Parameters) -> Result<Algorithm> {
    Ok(Algorithm::Heuristic(Box::new(Lexical { length_weight, whole_names: parameters.flag("whole_names", false)? })))
}

impl Heuristic for Lexical {
    fn reads_diff(&self) -> bool {
        true
    }

    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, Order> {
        let (index, text_of) = InvertedIndex::of_tests(evidence, self.whole_names);
        let norms = if self.length_weight.is_none() { index.norms() } else { Vec::new() };
        Box::new(move |diff| {
            let query = diff.map(|diff| inverted_index::query(evidence, diff)).unwrap_or_default();
            let scores = self.length_weight.map_or_else(|| index.tf_idf(&query, &norms), |own| index.bm25(&query, own));
            ties.highest_first((0..).zip(text_of.iter().map(|&text| scores[text])).filter(|&(_, score)| score > 0.0))
        })
    }
}
