//! `firstfail` on a working tree: joins what is known of each test into its chance of failing first.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Order, Ties};
use crate::formats::tokens;

/// BM25's usual k1 and b.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// The chance that a test fails again, and that one of the edited tests fails.
const AGAIN: f64 = 0.5;
const EDITED: f64 = 0.3;
/// The share of a change's risk that coverage accounts for, where there is any. The rest goes by words.
const COVERED: f64 = 0.7;
const UNFORESEEN: f64 = 0.02;
/// What a runner spends on any test, so that the clock's noise does not decide among quick ones.
const OVERHEAD_SECONDS: f64 = 0.002;

/// What was known of a test before a run. Recorded runs hold these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signals {
    /// How well its words match the change's.
    pub words: f64,
    /// The pretrained model's chance that it fails first, from collected coverage.
    pub coverage: f64,
    /// A running mean of its failures.
    pub failures: f64,
    pub is_edited: bool,
    pub seconds: Option<f64>,
    /// How many cases of the same function come before it.
    pub twins: u32,
}

/// Each text's BM25 score against the query.
pub fn matches(query: &str, texts: &[[&str; 2]]) -> Vec<f64> {
    let mut wanted: HashMap<String, usize> = HashMap::new();
    tokens::each_term(query, |term| {
        let number = wanted.len();
        wanted.entry(term.into()).or_insert(number);
    });
    let count = |parts: &[&str; 2]| {
        let (mut length, mut hits) = (0.0, Vec::new());
        for part in parts.iter().filter(|_| !wanted.is_empty()) {
            tokens::each_term(part, |term| {
                length += 1.0;
                hits.extend(wanted.get(term).copied());
            });
        }
        (length, hits.into_iter().sorted_unstable().dedup_with_count().collect_vec())
    };
    let counted: Vec<(f64, _)> = texts.par_iter().map(count).collect();
    let mut users = vec![0.0; wanted.len()];
    counted.iter().flat_map(|own| &own.1).for_each(|hit| users[hit.1] += 1.0);
    let (all, usual) = (texts.len() as f64, counted.iter().map(|own| own.0).sum::<f64>() / texts.len() as f64);
    let score = |(length, hits): &(f64, Vec<(usize, usize)>)| {
        let damping = SATURATION * (1.0 + LENGTH_WEIGHT * (length / usual - 1.0));
        let of_hit = |&(uses, term): &(usize, usize)| {
            ((all + 1.0) / (users[term] + 0.5)).ln() * uses as f64 * (SATURATION + 1.0) / (uses as f64 + damping)
        };
        hits.iter().map(of_hit).fold(0.0, |sum, own| sum + own)
    };
    counted.iter().map(score).collect()
}

/// The best chance for its time first. The weights are set by hand.
pub fn order(tests: &[Signals], ties: &Ties) -> Order {
    let shares = |weight: &dyn Fn(&Signals) -> f64| {
        let total: f64 = tests.iter().map(weight).sum();
        tests.iter().map(|test| if total > 0.0 { weight(test) / total } else { 0.0 }).collect_vec()
    };
    // Cases of one function tend to fail together, and the best matches are far likelier than fair ones.
    let novelty = |test: &Signals| 1.0 / f64::from(test.twins + 1);
    let words = shares(&|test| test.words.powi(3) * novelty(test));
    let (edited, covered) = (shares(&|test| f64::from(test.is_edited) * novelty(test)), shares(&|test| test.coverage));
    let by_coverage = if covered.iter().any(|&share| share > 0.0) { COVERED } else { 0.0 };
    let timed = tests.iter().filter_map(|test| test.seconds).sorted_by(f64::total_cmp).collect_vec();
    let usual_seconds = timed.get(timed.len() / 2).copied().unwrap_or(0.0);
    let worth = |(at, test): (usize, &Signals)| {
        let by_change = by_coverage * covered[at] + (1.0 - by_coverage) * words[at];
        let chance = by_change / 2.0 + AGAIN * test.failures + EDITED * edited[at] + UNFORESEEN / tests.len() as f64;
        chance / (test.seconds.unwrap_or(usual_seconds).max(0.0) + OVERHEAD_SECONDS)
    };
    ties.highest_first((0..).zip(tests.iter().enumerate().map(worth)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_name_beats_its_scattered_words() {
        let scores = matches("NoAppException", &[["no app", "exception"], ["raises", "NoAppException"], ["other", ""]]);
        assert!(scores[1] > scores[0] && scores[2] == 0.0, "{scores:?}");
        // One use in a text of usual length scores its rarity: ln(3 / 1.5).
        assert!((matches("tax", &[["tax", ""], ["fee", ""]])[0] - 2_f64.ln()).abs() < 1e-12);
    }

    #[test]
    fn each_signal_moves_a_test_forward() {
        let plain = Signals { words: 1.0, seconds: Some(1.0), ..Signals::default() };
        for favoured in [
            Signals { words: 2.0, ..plain },
            Signals { coverage: 0.1, ..plain },
            Signals { failures: 0.1, ..plain },
            Signals { is_edited: true, ..plain },
            Signals { seconds: Some(0.5), ..plain },
        ] {
            assert_eq!(order(&[Signals { twins: 1, ..plain }, plain, favoured], &Ties::suite_order(3, 0)), [2, 1, 0]);
        }
    }
}
