//! The tests that a run may meet, each with its signals.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::change::Change;
use super::memory::{Habit, Memory};
use super::{Repository, coverage};
use crate::prioritize::Ties;
use crate::prioritize::signals::{Blend, Signals};
use crate::runners::{Found, Runner};

pub struct Lineup {
    /// In the order of their sources, and then those that only earlier runs know.
    pub ids: Vec<String>,
    pub signals: Vec<Signals>,
    /// How many of them the sources hold.
    pub found: usize,
    /// For people: what the order rests on.
    pub grounds: String,
}

/// A test's id without its parameters.
pub fn function_of(id: &str) -> &str {
    id.split('[').next().unwrap_or(id)
}

fn last_name(id: &str) -> &str {
    function_of(id).rsplit(['#', ':']).next().unwrap_or(id)
}

impl Lineup {
    pub fn new(base: Option<&str>, subject: Option<&Path>, repository: &Repository, runner: Runner) -> Result<Self> {
        let untracked = repository.untracked()?;
        let sources = || {
            let paths =
                repository.tracked()?.into_iter().chain(untracked.clone()).filter(|path| runner.may_hold_tests(path));
            anyhow::Ok(paths.sorted().dedup().map(|path| (repository.source(&path), path)).collect_vec())
        };
        let ((memory, sources), change) = rayon::join(
            || (Memory::load(&repository.state, runner), sources()),
            || Change::read(repository, base, &untracked),
        );
        let (memory, sources, change) = (memory?, sources?, change?);
        let found: Vec<Found> =
            sources.par_iter().flat_map_iter(|(source, path)| runner.tests_in(path, source)).collect();
        let found = found.iter().unique_by(|test| &test.id).collect_vec();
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
            let Found { id, file, lines, .. } = found[at];
            let coverage = coverage_of(id);
            Signals { words: words[at], coverage, is_edited: change.touches(file, lines), ..Signals::default() }
        };
        let mut cases = memory.tests.iter().into_group_map_by(|known| function_of(known.0));
        let mut lineup = Self { ids: Vec::new(), signals: Vec::new(), found: 0, grounds: String::new() };
        for (at, test) in found.iter().enumerate() {
            match cases.remove(test.id.as_str()) {
                Some(known) => lineup.add_cases(&known, of_source(at)),
                None => lineup.add(&test.id, of_source(at)),
            }
        }
        lineup.found = lineup.ids.len();
        // An inherited test has the words of its namesake.
        let by_name: HashMap<&str, usize> = found.iter().map(|test| last_name(&test.id)).zip(0..).collect();
        for (function, known) in cases.into_iter().sorted_by_key(|cases| cases.0) {
            let namesake = by_name.get(last_name(function)).map(|&at| of_source(at)).unwrap_or_default();
            lineup.add_cases(&known, Signals { coverage: coverage_of(function), ..namesake });
        }
        let grounds = [
            (change.files() > 0).then(|| format!("the change (files {}: {})", change.scope, change.files())),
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

    /// Tests that nothing tells apart keep their order, as their runner would.
    pub fn order(&self) -> Vec<&str> {
        let order = Blend::default().order(&self.signals, &Ties::suite_order(self.ids.len(), 0));
        order.into_iter().map(|test| self.ids[test as usize].as_str()).collect()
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
