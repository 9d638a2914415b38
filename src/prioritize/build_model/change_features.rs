//! The features that a build's commit gives.

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::features::{BuildFeatures, OwnFeatures, PairFeatures, SuspectFeatures, SuspectRow, TestFeatures};
use super::record_features::recency;
use super::reference_walk::ReferenceGraph;
use super::suspects::{self, Suspect, SuspectText};
use crate::episode::BuildEvidence;
use crate::evaluate::median;
use crate::prioritize::commit_signals::words::{IndexedTests, TestWords};
use crate::prioritize::commit_signals::{churn, relative_to_highest};
use crate::prioritize::inverted_index::UnitVectors;

/// Keeps a test with no word in common from being ruled out.
const LEAST_SIMILARITY: f64 = 0.05;
/// A word that this many tests share has about the effect of a flag.
const RARE_WORD_TESTS: f64 = 5.0;

/// Keeps the words of the tests from build to build.
#[derive(Clone)]
pub struct ChangeReader {
    sources: TestWords,
    ids: TestWords,
}

/// What all the suspects of one build are compared with.
struct Suite<'a> {
    sources: IndexedTests<'a>,
    source_vectors: UnitVectors<'a>,
    ids: IndexedTests<'a>,
    id_vectors: UnitVectors<'a>,
    graph: ReferenceGraph<'a>,
}

/// What a test ran of a suspect when it was last measured.
#[derive(Clone, Copy, Default)]
struct Covered {
    file: bool,
    definition: bool,
}

impl ChangeReader {
    pub fn new() -> Self {
        Self { sources: TestWords::new(true), ids: TestWords::of_ids() }
    }

    pub fn features(&mut self, build: BuildEvidence, with_coverage: bool) -> BuildFeatures {
        let (sources, ids) = (self.sources.index(build), self.ids.index(build));
        let (source_vectors, id_vectors) = (sources.index.unit_vectors(), ids.index.unit_vectors());
        let suite = Suite { sources, source_vectors, ids, id_vectors, graph: ReferenceGraph::of(build) };
        let suspects = suspects::of(build.commit, build.tests.len());
        let mut covered = vec![vec![Covered::default(); build.tests.len()]; suspects.len()];
        if with_coverage {
            mark_covered(&mut covered, &suspects, build);
        }
        let in_file = suspects.iter().map(|(suspect, _)| &suspect.file).counts();
        let row = |((suspect, text), covered): (&(Suspect, SuspectText), &Vec<Covered>)| {
            suite.suspect_row(suspect, text, covered, in_file[&suspect.file])
        };
        let mut features = BuildFeatures::of_records(build);
        features.suspects = suspects.iter().zip(&covered).map(row).collect();
        suite.describe_tests(&mut features, build);
        features
    }
}

/// `covered` is by suspect and test.
fn mark_covered(covered: &mut [Vec<Covered>], suspects: &[(Suspect, SuspectText)], build: BuildEvidence) {
    let mut in_file = HashMap::<&str, Vec<usize>>::default();
    suspects.iter().enumerate().for_each(|(at, (suspect, _))| in_file.entry(&suspect.file).or_default().push(at));
    // For each function, the suspects of its file, and whether each lies in it.
    let near_function = build.commit.functions.iter().map(|function| {
        // A data file has no name, and a test that reads it depends on all of it.
        let name = function.name.as_str();
        let lies_in = |&at: &usize| (at, name.is_empty() || suspects[at].1.definitions.contains(&name));
        in_file.get(function.file.as_str()).into_iter().flatten().map(lies_in).collect_vec()
    });
    let near_function = near_function.collect_vec();
    for (position, &test) in build.tests.iter().enumerate() {
        for &function in build.commit.test(test).covered.iter().flatten() {
            for &(suspect, lies_in) in &near_function[function as usize] {
                let own = &mut covered[suspect][position];
                (own.file, own.definition) = (true, own.definition || lies_in);
            }
        }
    }
}

fn highest(values: &[f64]) -> f32 {
    values.iter().copied().fold(0.0, f64::max) as f32
}

/// Gives the rarity of each flag that is set, and 0 for the others.
fn rarities(flags: impl Iterator<Item = bool>) -> Vec<f32> {
    let flags = flags.collect_vec();
    let rarity = (flags.len() as f32 / flags.iter().filter(|&&flag| flag).count().max(1) as f32).ln();
    flags.into_iter().map(|flag| f32::from(flag) * rarity).collect()
}

impl Suite<'_> {
    fn suspect_row(&self, suspect: &Suspect, text: &SuspectText, covered: &[Covered], in_file: usize) -> SuspectRow {
        let (index, all_words) = (self.sources.index, format!("{} {}", text.names.join(" "), text.place));
        let similarity = self.source_vectors.cosines(&all_words);
        let mut rare_words = index.rare_shares(&all_words);
        rare_words.iter_mut().for_each(|share| *share = (RARE_WORD_TESTS * *share).ln_1p());
        let naming = relative_to_highest(index.rare_shares(&text.whole_definition_names()));
        let (walk, holds) = (relative_to_highest(self.graph.visits(&suspect.file)), self.graph.holds(&suspect.file));
        let is_reached = highest(&walk) > 0.0 || holds.contains(&true) || covered.iter().any(|own| own.file);
        let features = SuspectFeatures {
            best_similarity: highest(&similarity),
            best_rare_words: highest(&rare_words),
            is_named_by_a_test: highest(&naming),
            log_size: (text.names.len() as f32).ln_1p() / 2.0,
            kept_names_share: (text.names.len() - text.altered_names.len()) as f32 / text.names.len().max(1) as f32,
            is_in_a_test_file: f32::from(holds.contains(&true)),
            is_reached_by_a_test: f32::from(is_reached),
            log_suspects_in_file: (in_file as f32).ln() / 2.0,
        };
        let similarity = relative_to_highest(similarity);
        let altered = relative_to_highest(self.source_vectors.cosines(&text.altered_names.join(" ")));
        let of_place = relative_to_highest(self.source_vectors.cosines(&text.place));
        let of_ids = relative_to_highest(self.id_vectors.cosines(&text.place));
        let tests = izip!(&self.sources.text_of, &self.ids.text_of, walk, holds, covered);
        let pairs = tests.map(|(&source, &id, walk, holds, covered)| PairFeatures {
            log_similarity: ((similarity[source] + LEAST_SIMILARITY) as f32).ln(),
            altered_names_similarity: altered[source] as f32,
            definitions_similarity: of_place[source] as f32,
            id_similarity: of_ids[id] as f32,
            rare_words: rare_words[source] as f32,
            names_definition: (naming[source] as f32).sqrt(),
            references_reach_file: f32::from(walk > 0.0 || holds),
            reference_walk: (walk as f32).sqrt(),
            covers_definition: f32::from(covered.definition),
            covers_file: f32::from(covered.file),
        });
        SuspectRow { suspect: suspect.clone(), features, pairs: pairs.collect() }
    }

    fn describe_tests(&self, features: &mut BuildFeatures, BuildEvidence { past, tests, commit }: BuildEvidence) {
        let (text_of, changed_files) = (&self.sources.text_of, churn::changed_files(commit));
        let cases = text_of.iter().counts();
        let log_sizes = text_of.iter().map(|&text| self.sources.index.length(text).ln_1p()).collect_vec();
        let usual_log_size = median(log_sizes.iter().copied()).unwrap_or(0.0);
        let mut covered = vec![0.0; tests.len()];
        for row in &features.suspects {
            covered.iter_mut().zip(&row.pairs).for_each(|(sum, pair)| *sum += f64::from(pair.covers_definition));
        }
        let covered = relative_to_highest(covered);
        let edited = rarities(tests.iter().map(|&test| commit.is_edited(test)));
        let new = rarities(tests.iter().map(|&test| past.of(test).cycles == 0));
        let log_suspects = (features.suspects.len().max(1) as f32).ln();
        for (at, (row, &test)) in features.tests.iter_mut().zip(tests).enumerate() {
            let (record, is_edited) = (past.of(test), f32::from(commit.is_edited(test)));
            let (first_run_recency, log_cases) = (recency(record.cycles + 1), (cases[&text_of[at]] as f32).ln());
            let log_size = (log_sizes[at] - usual_log_size) as f32;
            row.is_failing = record.is_failing();
            row.own = OwnFeatures {
                constant: 1.0,
                log_suspects,
                is_edited,
                edited_rarity: edited[at],
                new_rarity: new[at],
                file_is_changed: f32::from(changed_files.contains(commit.test(test).file.as_str())),
                first_run_recency,
                log_cases,
                log_size,
            };
            row.exposing = TestFeatures {
                first_run_recency,
                log_cases,
                log_size,
                failure_recency: row.record.failure_recency_in_own_runs,
                log_transitions: (record.transitions as f32).ln_1p(),
                covered_suspects: covered[at] as f32,
                is_edited,
            };
        }
    }
}
