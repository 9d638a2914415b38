//! The features of a test.

use foldhash::HashMap;
use itertools::Itertools;

use super::index::ProjectIndex;
use super::test_words;
use crate::graph::feature_row::{log_count, log_scaled, named_features, ratio};
use crate::subject::TestIndex;

pub const TEST_FEATURES: usize = 18;
/// The positions of `breadth` and `method_credit`, which the features of a pair read.
pub const BREADTH_COLUMN: usize = 0;
pub const METHOD_CREDIT_COLUMN: usize = 2;

pub type TestRow = [f32; TEST_FEATURES];

/// A test's credit is its share of the things that it reaches, when each is divided equally among its tests.
pub fn rows(index: &ProjectIndex) -> Vec<TestRow> {
    let (evidence, reach) = (index.evidence, &index.reach);
    let (mut methods_named, mut reached_alone) = (vec![0; evidence.tests], vec![0; evidence.tests]);
    evidence.named_by.iter().flatten().for_each(|&test| methods_named[test as usize] += 1);
    reach.measured.iter().filter(|tests| tests.len() == 1).for_each(|tests| reached_alone[tests[0] as usize] += 1);
    let statements = evidence.coverage.as_ref().map(|coverage| &coverage.statements);
    let covered_by = |test: TestIndex| statements.map(|all| &all.units_of[test as usize]);
    let mut tests_by_coverage: HashMap<_, usize> = HashMap::default();
    evidence.all_tests().for_each(|test| *tests_by_coverage.entry(covered_by(test)).or_default() += 1);
    let class_sizes = index.classes.count_by_test_class(&evidence.all_tests().collect_vec());
    let mean_log_breadth = reach.breadth.iter().map(|breadth| breadth.ln_1p()).sum::<f32>() / evidence.tests as f32;
    let words = test_words::of_tests(index, |test| methods_named[test] > 0);
    let row = |test: TestIndex| {
        let (at, kills) = (test as usize, evidence.kills.as_ref());
        let killed = kills.map_or(0.0, |kills| kills.killed.total(test) as f32);
        let covered = covered_by(test).filter(|covered| !covered.is_empty());
        named_features![
            breadth = log_scaled(reach.breadth[at]),
            relative_breadth = (reach.breadth[at].ln_1p() - mean_log_breadth) / 2.0,
            method_credit = log_scaled(10.0 * reach.credit[at]),
            methods_reached_alone = log_count(reached_alone[at]),
            statement_credit = statements.map_or(0.0, |all| log_scaled(all.credit(test) as f32)),
            statements_per_method =
                statements.map_or(0.0, |all| log_scaled(ratio(all.total(test) as f32, reach.breadth[at]))),
            tests_with_same_coverage = covered.map_or(0.0, |covered| log_count(tests_by_coverage[&Some(covered)] - 1)),
            class_size = log_scaled(class_sizes[&index.classes.class_of_test[at]] as f32) / 2.0,
            methods_named = log_count(methods_named[at]),
            words = log_count(words[at].count),
            words_unique_in_class = 2.0 * log_count(words[at].unique_in_class),
            mentions_failure = f32::from(words[at].mentions_failure),
            mentions_absence = f32::from(words[at].mentions_absence),
            mentions_extreme = f32::from(words[at].mentions_extreme),
            milliseconds = log_scaled(1000.0 * evidence.seconds_of(test) as f32),
            mutants_killed = log_scaled(killed),
            kill_ratio = kills.map_or(0.0, |kills| (killed + 0.5) / (kills.with_known_killers[at] as f32 + 1.0)),
            kill_credit = kills.map_or(0.0, |kills| log_scaled(4.0 * kills.killed.credit(test) as f32)),
        ]
    };
    evidence.all_tests().map(row).collect()
}
