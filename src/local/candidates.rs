//! The tests that a run may contain, each with the signals that decide its position in the order.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::change::Change;
use super::coverage::CoverageEstimates;
use super::history::{TestAverages, TestHistory};
use crate::formats::definitions;
use crate::prioritize::Ties;
use crate::prioritize::signals::{SignalWeights, TestSignals};
use crate::repository::{Base, Repository};
use crate::runners::{self, DiscoveredTest, Runner, UNKNOWN_TESTS, test_id};

pub struct Candidates {
    /// First the tests that were found in the sources, in source order, and then those known only from earlier runs.
    pub ids: Vec<String>,
    pub signals: Vec<TestSignals>,
    discovered_count: usize,
    pub base: Base,
    changed_files_without_tests: Vec<String>,
    /// Tells the user what the order is based on.
    pub basis: String,
}

impl Candidates {
    pub fn new(
        repository: &Repository,
        runner: &dyn Runner,
        history: &TestHistory,
        base: Base,
        subject: Option<&Path>,
    ) -> Result<Self> {
        let untracked = repository.untracked()?;
        let (sources, change) = rayon::join(
            || test_sources(repository, runner, &untracked),
            || Change::read(repository, &base, &untracked),
        );
        let (sources, change) = (sources?, change?);
        let discovered = runners::discover_tests(runner, &sources);
        let texts = discovered.iter().map(|test| [test.id.as_str(), test.text]).collect_vec();
        let word_scores =
            SignalWeights::default().matches(&change.query, &texts.iter().map(|parts| &parts[..]).collect_vec());
        let coverage = CoverageEstimates::new(subject, repository, &change);
        let signals_from_source = |index: usize| {
            let DiscoveredTest { id, file, lines, .. } = &discovered[index];
            let is_edited = change.touches(file, lines);
            TestSignals { words: word_scores[index], coverage: coverage.of(id), is_edited, ..TestSignals::default() }
        };

        let mut candidates = Self {
            ids: Vec::new(),
            signals: Vec::new(),
            discovered_count: 0,
            base,
            changed_files_without_tests: Vec::new(),
            basis: String::new(),
        };
        let mut cases_by_function = history.tests.iter().into_group_map_by(|(id, _)| test_id::without_parameters(id));
        for (index, test) in discovered.iter().enumerate() {
            match cases_by_function.remove(test.id.as_str()) {
                Some(cases) => candidates.add_cases(&cases, signals_from_source(index)),
                None => candidates.add(&test.id, signals_from_source(index)),
            }
        }
        candidates.discovered_count = candidates.ids.len();

        // A changed file in which no test was found may still hold some, such as doctests.
        let files_with_tests: HashSet<&str> = discovered.iter().map(|test| test.file).collect();
        let other_files: BTreeSet<&str> = change.files().filter(|file| !files_with_tests.contains(file)).collect();
        // A test that is inherited from outside the sources gets the signals of a discovered test with the same name.
        let by_name: HashMap<&str, usize> =
            discovered.iter().map(|test| test_id::function_name(&test.id)).zip(0..).collect();
        for (function, cases) in cases_by_function.into_iter().sorted_by_key(|&(function, _)| function) {
            let namesake = by_name.get(test_id::function_name(function)).copied();
            let inherited = namesake.map(signals_from_source).unwrap_or_default();
            let is_edited = inherited.is_edited || other_files.contains(test_id::file(function));
            candidates.add_cases(&cases, TestSignals { coverage: coverage.of(function), is_edited, ..inherited });
        }
        candidates.changed_files_without_tests = other_files.into_iter().map(String::from).collect();
        candidates.add(UNKNOWN_TESTS, TestSignals::default());
        candidates.basis = describe_basis(&change, history, &candidates.signals);
        Ok(candidates)
    }

    fn add(&mut self, id: &str, signals: TestSignals) {
        self.ids.push(id.into());
        self.signals.push(signals);
    }

    /// Adds the known cases of one test function, which share its signals and split its coverage.
    fn add_cases(&mut self, cases: &[(&String, &TestAverages)], shared: TestSignals) {
        let coverage = shared.coverage / cases.len() as f64;
        for (earlier_cases, (id, averages)) in (0..).zip(cases) {
            let (failures, seconds) = (averages.failures, Some(averages.seconds));
            self.add(id, TestSignals { failures, seconds, earlier_cases, coverage, ..shared });
        }
    }

    pub fn discovered_ids(&self) -> &[String] {
        &self.ids[..self.discovered_count]
    }

    /// Tied tests keep their source order. The changed files without known tests go first, and stand for any tests
    /// that they turn out to hold.
    pub fn order(&self) -> Vec<&str> {
        let order = SignalWeights::default().order(&self.signals, &Ties::suite_order(self.ids.len(), 0));
        let tests = order.into_iter().map(|test| &self.ids[test as usize]);
        self.changed_files_without_tests.iter().chain(tests).map(String::as_str).collect()
    }
}

/// The path and the text of each source file that may hold tests.
fn test_sources(repository: &Repository, runner: &dyn Runner, untracked: &[String]) -> Result<Vec<(String, String)>> {
    let paths = repository.tracked()?.into_iter().chain(untracked.iter().cloned());
    let paths = paths.filter(|path| definitions::is_source(path) && runner.may_hold_tests(path));
    Ok(paths.sorted().dedup().map(|path| (path.clone(), repository.source(&path))).collect())
}

fn describe_basis(change: &Change, history: &TestHistory, signals: &[TestSignals]) -> String {
    let changed_files = change.files().len();
    let parts = [
        (changed_files > 0)
            .then(|| format!("the change (files that differ from {}: {changed_files})", change.base_name)),
        (!history.tests.is_empty()).then(|| "earlier runs".into()),
        signals.iter().any(|test| test.coverage > 0.0).then(|| "coverage".into()),
    ];
    parts.into_iter().flatten().join(", ")
}
