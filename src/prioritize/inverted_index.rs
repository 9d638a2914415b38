//! An inverted index, which scores texts against a query, by BM25 or TF-IDF.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;

use crate::episode::{Diff, Edit, Evidence};
use crate::evaluate::mean;
use crate::formats::tokens;

/// BM25's usual k1.
const SATURATION: f64 = 1.2;
/// k1 b / (k1 + 1), for the usual b of 0.75.
pub const LENGTH_WEIGHT: f64 = 0.41;

#[derive(Clone)]
pub struct InvertedIndex {
    whole_names: bool,
    terms: HashMap<String, usize>,
    /// By term: the texts that use it, and how often.
    uses: Vec<Vec<(usize, f64)>>,
    lengths: Vec<f64>,
}

/// A text as one index has counted it.
#[derive(Clone)]
pub struct TermCounts {
    length: f64,
    /// How often it uses each term, and the term.
    counts: Vec<(usize, usize)>,
}

impl TermCounts {
    fn new(length: f64, uses: Vec<usize>) -> Self {
        Self { length, counts: uses.into_iter().sorted_unstable().dedup_with_count().collect() }
    }
}

/// The texts of an index as TF-IDF vectors of length 1, for answering many queries.
pub struct UnitVectors<'a> {
    index: &'a InvertedIndex,
    /// By term: the texts that use it, and its weight in each.
    weights: Vec<Vec<(usize, f64)>>,
}

impl UnitVectors<'_> {
    /// For each text. The query's terms that no text uses are left out.
    pub fn cosines(&self, query: &str) -> Vec<f64> {
        let (index, mut scores) = (self.index, vec![0.0; self.index.lengths.len()]);
        let used = index.terms_of(query).into_iter().filter(|&(term, _)| !self.weights[term].is_empty());
        let asked = used.map(|(term, uses)| (term, weight(uses, index.idf(term)))).collect_vec();
        let norm = asked.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
        for (term, asked) in asked {
            self.weights[term].iter().for_each(|&(text, weight)| scores[text] += asked / norm * weight);
        }
        scores
    }
}

/// The changed lines, and the names of their methods and classes.
pub fn query(evidence: &Evidence, diff: &Diff) -> String {
    let methods = evidence.methods_of(&diff.nodes()).into_iter().map(|method| &evidence.program.methods[method]);
    let names = methods.flat_map(|method| [method.class.rsplit(['.', '/']).next().unwrap_or_default(), method.name()]);
    diff.edits().iter().map(Edit::names_or_words).chain(names).join(" ")
}

impl InvertedIndex {
    pub fn new(texts: &[&str], whole_names: bool) -> Self {
        let mut index = Self { whole_names, terms: HashMap::new(), uses: Vec::new(), lengths: Vec::new() };
        let counted = texts.iter().map(|&text| index.count(&[text])).collect_vec();
        index.replace_texts(&mut counted.iter());
        index
    }

    /// Also returns the index of each test's text. Tests with the same names are the cases of one function, which counts once.
    pub fn of_tests(evidence: &Evidence, whole_names: bool) -> (Self, Vec<usize>) {
        let (all, mut distinct) = (evidence.names_or_words().iter().map(String::as_str), IndexSet::new());
        if evidence.names.is_none() {
            return (Self::new(&all.collect_vec(), whole_names), (0..evidence.tests).collect());
        }
        let text_of = all.map(|names| distinct.insert_full(names)).map(|(text, _)| text).collect();
        (Self::new(&distinct.into_iter().collect_vec(), whole_names), text_of)
    }

    /// Counts a text for [`Self::replace_texts`], so that texts which stay need not be read again.
    pub fn count(&mut self, parts: &[&str]) -> TermCounts {
        let mut uses = Vec::new();
        for part in parts {
            tokens::each_term(part, self.whole_names, |term| uses.push(self.add_term(term)));
        }
        TermCounts::new(uses.len() as f64, uses)
    }

    pub fn replace_texts(&mut self, texts: &mut dyn Iterator<Item = &TermCounts>) {
        self.lengths.clear();
        self.uses.iter_mut().for_each(Vec::clear);
        self.uses.resize(self.terms.len(), Vec::new());
        for (text, own) in texts.enumerate() {
            self.lengths.push(own.length);
            own.counts.iter().for_each(|&(count, term)| self.uses[term].push((text, count as f64)));
        }
    }

    fn add_term(&mut self, term: &str) -> usize {
        let next = self.terms.len();
        self.terms.get(term).copied().unwrap_or_else(|| *self.terms.entry(term.into()).or_insert(next))
    }

    /// The share of the texts that use the term.
    pub fn document_frequency(&self, term: &str) -> f64 {
        self.terms.get(term).map_or(0.0, |&term| self.uses[term].len() as f64 / self.lengths.len() as f64)
    }

    /// A term of the query counts once. `length_weight` stands for b, as it does in [`LENGTH_WEIGHT`].
    pub fn bm25(&self, query: &str, length_weight: f64) -> Vec<f64> {
        let (mut scores, mean_length) =
            (vec![0.0; self.lengths.len()], mean(self.lengths.iter().copied()).unwrap_or(1.0));
        for term in self.terms_of(query).into_keys() {
            let idf = self.idf(term);
            for &(text, uses) in &self.uses[term] {
                let excess = length_weight * (self.lengths[text] / mean_length - 1.0);
                scores[text] += idf * uses / ((uses + SATURATION) / (SATURATION + 1.0) + excess);
            }
        }
        scores
    }

    /// The length of each text's vector, for [`Self::tf_idf`].
    pub fn norms(&self) -> Vec<f64> {
        let mut squares = vec![0.0; self.lengths.len()];
        for (term, uses) in self.uses.iter().enumerate() {
            let idf = self.idf(term);
            uses.iter().for_each(|&(text, uses)| squares[text] += weight(uses, idf).powi(2));
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// The cosine between each text and the query, times the query's length.
    pub fn tf_idf(&self, query: &str, norms: &[f64]) -> Vec<f64> {
        let mut scores = vec![0.0; self.lengths.len()];
        for (term, asked) in self.terms_of(query) {
            let idf = self.idf(term);
            let asked = weight(asked, idf);
            for &(text, uses) in &self.uses[term] {
                scores[text] += asked * weight(uses, idf) / norms[text];
            }
        }
        scores
    }

    pub fn unit_vectors(&self) -> UnitVectors<'_> {
        let norms = self.norms();
        let of_term = |(term, uses): (usize, &Vec<(usize, f64)>)| {
            let idf = self.idf(term);
            uses.iter().map(|&(text, uses)| (text, weight(uses, idf) / norms[text])).collect()
        };
        UnitVectors { index: self, weights: self.uses.iter().enumerate().map(of_term).collect() }
    }

    /// Each term of the query counts 1, which the texts that use it share.
    pub fn rare_shares(&self, query: &str) -> Vec<f64> {
        let mut shares = vec![0.0; self.lengths.len()];
        for uses in self.terms_of(query).into_keys().map(|term| &self.uses[term]) {
            let share = 1.0 / uses.len() as f64;
            uses.iter().for_each(|&(text, _)| shares[text] += share);
        }
        shares
    }

    /// How many uses of terms the text has.
    pub fn length(&self, text: usize) -> f64 {
        self.lengths[text]
    }

    /// The inverse document frequency.
    fn idf(&self, term: usize) -> f64 {
        ((self.lengths.len() as f64 + 1.0) / (self.uses[term].len() as f64 + 0.5)).ln()
    }

    fn terms_of(&self, query: &str) -> BTreeMap<usize, f64> {
        let mut counts = BTreeMap::new();
        tokens::each_term(query, self.whole_names, |term| {
            self.terms.get(term).into_iter().for_each(|&term| *counts.entry(term).or_default() += 1.0);
        });
        counts
    }
}

/// A term's weight in TF-IDF.
fn weight(uses: f64, idf: f64) -> f64 {
    (1.0 + uses.ln()) * idf
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_beats_its_scattered_words_only_if_it_is_kept() {
        let texts = ["no app exception", "raises NoAppException", "other"];
        let [split, whole] =
            [false, true].map(|kept| InvertedIndex::new(&texts, kept).bm25("NoAppException", LENGTH_WEIGHT));
        assert!(split[0] > split[1] && whole[1] > whole[0] && whole[2] == 0.0, "{split:?} {whole:?}");
    }

    #[test]
    fn scores_are_those_of_the_textbook_formulas() {
        let texts = ["tax tax fee", "fee"];
        let (index, [tax, fee]) = (InvertedIndex::new(&texts, false), [(3.0_f64 / 1.5).ln(), (3.0_f64 / 2.5).ln()]);
        let bm25 = tax * 2.0 * 2.2 / (2.0 + 1.2 * (0.25 + 0.75 * 3.0 / 2.0));
        assert!((index.bm25("tax tax", 1.2 * 0.75 / 2.2)[0] - bm25).abs() < 1e-12);
        let twice = (1.0 + 2_f64.ln()) * tax;
        assert!((index.tf_idf("tax", &index.norms())[0] - tax * twice / twice.hypot(fee)).abs() < 1e-12);
    }

    #[test]
    fn a_terms_spread_is_the_share_of_texts_that_use_it() {
        let index = InvertedIndex::new(&["tax tax fee", "fee", "fee", "rate"], false);
        assert_eq!(["tax", "fee", "other"].map(|term| index.document_frequency(term)), [0.25, 0.75, 0.0]);
    }

    #[test]
    fn tf_idf_weighs_a_repeated_word_of_the_query_by_its_logarithm() {
        let index = InvertedIndex::new(&["tax", "fee"], false);
        let score = index.tf_idf("tax tax tax", &index.norms())[0];
        assert!((score - (1.0 + 3_f64.ln()) * 2_f64.ln()).abs() < 1e-12);
    }
}
