//! `firstfail-test` in the settings with one version of a program: a blend of words, coverage, failures and durations.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use crate::episode::{Diff, Edit, Evidence, LATEST_RUN_WEIGHT};
use crate::prioritize::algorithm::{Algorithm, Heuristic, Model, PerDiff};
use crate::prioritize::inverted_index::{self, InvertedIndex};
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::parameters::Parameters;
use crate::prioritize::signals::{self, SignalWeights, TestSignals};
use crate::prioritize::{Order, Ties};

pub const NAME: &str = "firstfail-test";

struct SignalBlend {
    weights: SignalWeights,
    durations: bool,
    history: bool,
    /// `None` if coverage is not to be used.
    model: Option<Box<dyn Model>>,
}

/// These settings edit no test, and their coverage is fresh and by line, so the pretrained model reads it.
pub fn on_code(parameters: &mut Parameters) -> Result<Algorithm> {
    let defaults = SignalWeights::default();
    let weights = SignalWeights {
        length_weight: parameters.real("length_weight", defaults.length_weight, 0.0..=1.0)?,
        sharpness: parameters.real("sharpness", defaults.sharpness, 0.1..=20.0)?,
        covered: parameters.real("covered", defaults.covered, 0.0..=1.0)?,
        again: parameters.real("again", defaults.again, 0.0..=1.0)?,
        ..defaults
    };
    let (durations, history) = (parameters.flag("durations", true)?, parameters.flag("failures", true)?);
    let model = parameters.flag("coverage", true)?.then(|| ModelFile::pretrained().model(true));
    Ok(Algorithm::Heuristic(Box::new(SignalBlend { weights, durations, history, model })))
}

impl Heuristic for SignalBlend {
    fn reads_diff(&self) -> bool {
        true
    }

    fn is_pretrained(&self) -> bool {
        self.model.is_some()
    }

    fn prepare<'a>(&'a self, evidence: &'a Evidence, ties: &'a Ties) -> PerDiff<'a, Order> {
        let (index, function_of) = InvertedIndex::of_tests(evidence, true);
        let sizes = function_of.iter().copied().counts();
        let (mut known, mut cases) = (vec![TestSignals::default(); evidence.tests], HashMap::new());
        for test in evidence.all_tests().filter(|_| self.durations).sorted_by_key(|&test| ties.of(test)) {
            let own = &mut known[test as usize];
            own.earlier_cases = *cases.entry(function_of[test as usize]).and_modify(|count| *count += 1).or_insert(0);
            own.seconds = evidence.seconds.as_ref().map(|seconds| seconds[test as usize]);
        }
        let model = self.model.as_deref().filter(|_| evidence.coverage.is_some());
        let coverage = model.map(|model| signals::coverage(model, evidence, ties));
        Box::new(move |diff| {
            let Some(diff) = diff else { return Vec::new() };
            let (mut tests, words) =
                (known.clone(), index.bm25(&inverted_index::query(evidence, diff), self.weights.length_weight));
            tests.iter_mut().zip(&function_of).for_each(|(test, &function)| test.words = words[function]);
            if let Some(chances) = &coverage {
                // The cases of one function share their chances.
                let sums = function_of.iter().zip(chances(&changed_methods(evidence, diff))).into_grouping_map().sum();
                tests
                    .iter_mut()
                    .zip(&function_of)
                    .for_each(|(test, own)| test.coverage = sums[own] / sizes[own] as f64);
            }
            for (age, failed) in diff.earlier_failures().iter().rev().enumerate().filter(|_| self.history) {
                let weight = LATEST_RUN_WEIGHT * (1.0 - LATEST_RUN_WEIGHT).powi(age as i32);
                failed.iter().for_each(|&test| tests[test as usize].failures += weight);
            }
            self.weights.order(&tests, ties)
        })
    }
}

/// Code outside functions has no name to be found by.
fn changed_methods<'a>(evidence: &Evidence, diff: &'a Diff) -> Vec<(usize, &'a str)> {
    let of_edit =
        |edit: &'a Edit| evidence.methods_of(&edit.nodes).into_iter().map(|method| (method, edit.tokens.as_str()));
    diff.edits()
        .iter()
        .flat_map(of_edit)
        .filter(|&(method, _)| !evidence.program.methods[method].name().is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prioritize::fixtures::{FixedForecast, assert_chances, diff_after, fully_known, suite};
    use crate::subject::Subject;

    #[test]
    fn cases_share_their_functions_words_and_coverage_and_old_failures_fade() {
        let mut subject = suite(&[[0]; 5]);
        subject
            .tests
            .iter_mut()
            .zip(["tax", "tax", "tax", "fee", "rate"])
            .for_each(|(test, own)| test.names = own.into());
        // The second changed method has no name, so the model does not hear of it.
        subject.program.as_mut().unwrap().methods[1].signature.clear();
        let edit = |nodes| Edit { nodes, tokens: "tax".into(), ..Edit::default() };
        let diff = diff_after(&[&[3], &[4]], edit(vec![1, 3]));
        let (words, coverage) = ([6.0 / 11.0, 3.0 / 11.0, 2.0 / 11.0, 0.0, 0.0], [0.1, 0.1, 0.1, 0.5, 0.2]);
        let failures = [0.0, 0.0, 0.0, 0.65 * 0.35, 0.65];
        let chances = [0, 1, 2, 3, 4].map(|at| 0.1 * words[at] + 0.4 * coverage[at] + 0.1 * failures[at] + 0.02 / 5.0);
        let heuristic = SignalBlend {
            weights: SignalWeights { length_weight: 1.0, sharpness: 3.0, covered: 0.8, again: 0.1, edited: 0.3 },
            durations: true,
            history: true,
            model: Some(Box::new(FixedForecast {
                expected_diff: Some(Diff::new(vec![edit(vec![1])])),
                chances: vec![0.3, 0.0, 0.0, 0.5, 0.2],
            })),
        };
        assert_chances(&chances, 0.002, |seconds| {
            let evidence = fully_known(Subject { seconds: Some(seconds), ..subject.clone() }).evidence;
            heuristic.prepare(&evidence, &Ties::suite_order(5, 0))(Some(&diff))
        });
    }
}
