//! The tests that a run may meet, each with its signals.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::change::Change;
use super::coverage;
use super::memory::{Habit, Memory};
use crate::formats::definitions;
use crate::prioritize::Ties;
use crate::prioritize::signals::{Blend, Signals};
use crate::repository::{Base, Repository};
use crate::runners::{self, Found, Runner, UNKNOWN_TESTS};

pub struct Lineup {
    /// In the order of their sources, and then those that only earlier runs know.
    pub ids: Vec<String>,
    pub signals: Vec<Signals>,
    /// How many of them the sources hold.
    found: usize,
    pub base: Base,
    /// Those in which no test was found.
    changed_files: Vec<String>,
    /// For people: what the order rests on.
    pub grounds: String,
}

/// A test's id without its parameters.
pub fn function_of(id: &str) -> &str {
    id.split('[').next().unwrap_or(id)
}

fn file_of(id: &str) -> &str {
    id.split("::").next().unwrap_or(id)
}

fn last_name(id: &str) -> &str {
    function_of(id).rsplit(['#', ':']).next().unwrap_or(id)
}

impl Lineup {
    pub fn new(
        repository: &Repository,
        runner: &dyn Runner,
        memory: &Memory,
        base: Base,
        subject: Option<&Path>,
    ) -> Result<Self> {
        let untracked = repository.untracked()?;
        let sources = || {
            let paths = repository.tracked()?.into_iter().chain(untracked.clone());
            let paths = paths.filter(|path| definitions::is_source(path) && runner.may_hold_tests(path));
            anyhow::Ok(paths.sorted().dedup().map(|path| (path.clone(), repository.source(&path))).collect_vec())
        };
        let (sources, change) = rayon::join(sources, || Change::read(repository, &base, &untracked));
        let (sources, change) = (sources?, change?);
        let found = runners::tests_in(runner, &sources);
        let texts = found.iter().map(|test| [test.id.as_str(), test.text]).collect_vec();
        let words = Blend::default().matches(&change.query, &texts.iter().map(|parts| &parts[..]).collect_vec());
        let covered = covered(subject, repository, &change);
        // A subject's ids start from its project's folder, which may lie deeper than the repository's.
        let coverage_of = |id: &str| {
            let tails =
                std::iter::successors(Some(id).filter(|_| !covered.is_empty()), |id| Some(id.split_once('/')?.1));
            tails.filter_map(|tail| covered.get(tail)).next().copied().unwrap_or(0.0)
        };

        let of_source = |at: usize| {
            let Found { id, file, lines, .. } = &found[at];
            let coverage = coverage_of(id);
            Signals { words: words[at], coverage, is_edited: change.touches(file, lines), ..Signals::default() }
        };
        let mut cases = memory.tests.iter().into_group_map_by(|known| function_of(known.0));
        let mut lineup = Self {
            ids: Vec::new(),
            signals: Vec::new(),
            found: 0,
            base,
            changed_files: Vec::new(),
            grounds: String::new(),
        };
        for (at, test) in found.iter().enumerate() {
            match cases.remove(test.id.as_str()) {
                Some(known) => lineup.add_cases(&known, of_source(at)),
                None => lineup.add(&test.id, of_source(at)),
            }
        }
        lineup.found = lineup.ids.len();
        // A changed file in which no test was found may still hold some, such as doctests.
        let with_tests: HashSet<&str> = found.iter().map(|test| test.file).collect();
        let other_files: BTreeSet<&str> = change.files().filter(|file| !with_tests.contains(file)).collect();
        // A test that is inherited from beyond the sources has the words of its namesake.
        let by_name: HashMap<&str, usize> = found.iter().map(|test| last_name(&test.id)).zip(0..).collect();
        for (function, known) in cases.into_iter().sorted_by_key(|cases| cases.0) {
            let namesake = by_name.get(last_name(function)).map(|&at| of_source(at)).unwrap_or_default();
            let is_edited = namesake.is_edited || other_files.contains(file_of(function));
            lineup.add_cases(&known, Signals { coverage: coverage_of(function), is_edited, ..namesake });
        }
        lineup.changed_files = other_files.into_iter().map(String::from).collect();
        lineup.add(UNKNOWN_TESTS, Signals::default());
        let grounds = [
            (change.files().len() > 0)
                .then(|| format!("the change (files that differ from {}: {})", change.scope, change.files().len())),
            (!memory.tests.is_empty()).then(|| "earlier runs".into()),
            lineup.signals.iter().any(|test| test.coverage > 0.0).then(|| "coverage".into()),
        ];
        Ok(Self { grounds: grounds.into_iter().flatten().join(", "), ..lineup })
    }

    fn add(&mut self, id: &str, signals: Signals) {
        self.ids.push(id.into());
        self.signals.push(signals);
    }

    fn add_cases(&mut self, cases: &[(&String, &Habit)], shared: Signals) {
        for (twins, (id, habit)) in (0..).zip(cases) {
            let coverage = shared.coverage / cases.len() as f64;
            self.add(id, Signals { failures: habit.failures, seconds: Some(habit.seconds), twins, coverage, ..shared });
        }
    }

    pub fn found_ids(&self) -> &[String] {
        &self.ids[..self.found]
    }

    /// Tests that nothing tells apart keep their order, as their runner would. A changed file stands for those of its
    /// tests that are not known yet.
    pub fn order(&self) -> Vec<&str> {
        let order = Blend::default().order(&self.signals, &Ties::suite_order(self.ids.len(), 0));
        self.changed_files
            .iter()
            .chain(order.into_iter().map(|test| &self.ids[test as usize]))
            .map(String::as_str)
            .collect()
    }
}

fn covered(subject: Option<&Path>, repository: &Repository, change: &Change) -> HashMap<String, f64> {
    let subject =
        subject.map(Path::to_path_buf).or(Some(repository.state.join("subject")).filter(|usual| usual.exists()));
    let chances = subject.filter(|_| !change.functions.is_empty()).map(|subject| coverage::chances(&subject, change));
    let chances =
        chances.transpose().inspect_err(|problem| eprintln!("warning: the order goes without coverage: {problem:#}"));
    chances.ok().flatten().unwrap_or_default()
}
