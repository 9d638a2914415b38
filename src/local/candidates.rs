//! The tests that a run may contain, in the order that the method `firstfail-test` gives them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::evidence::WorkingTreeEvidence;
use super::history::{CombinedResult, TestHistory};
use crate::episode::{BuildEvidence, Setting};
use crate::formats::test_id;
use crate::prioritize::build_model::Adaptation;
use crate::prioritize::reasons::EXPLAINED_TESTS;
use crate::prioritize::{BuildScorer, Catalogue, FIRSTFAIL_TEST, Order, Ties, build_signals};
use crate::repository::{Base, Repository};
use crate::runners::{DiscoveredTest, Runner, UNKNOWN_TESTS};
use crate::snapshot::WorkingTree;
use crate::subject::Cycle;
use crate::support::names::Located;

pub struct Candidates {
    /// First the tests that were found in the sources, in source order, and then those known only from earlier runs.
    pub ids: Vec<String>,
    discovered_count: usize,
    pub evidence: WorkingTreeEvidence,
    /// For each of the ids.
    pub scores: Vec<f64>,
    order: Order,
    pub base: Base,
    changed_files_without_tests: Vec<String>,
    /// Tells the user what the order is based on.
    pub basis: String,
}

impl Candidates {
    /// Without a base commit, the change consists of the uncommitted edits. Without a subject, the one in the state
    /// folder is used if it exists.
    pub fn new(
        repository: &Repository,
        runner: &dyn Runner,
        history: &TestHistory,
        base: Base,
        subject: Option<&Path>,
    ) -> Result<Self> {
        let (base_id, base_name) = match &base {
            Base::Commit { id, name } => (Some(id.clone()), name.as_str()),
            _ => (repository.commit("HEAD"), "HEAD"),
        };
        let mut tree = WorkingTree::read(repository, base_id)?;
        let discovered = tree.discover_tests(runner);
        let (ids, discovered_count) = list_tests(&discovered, history);
        let files_with_tests: HashSet<&str> = discovered.iter().map(|test| test.file).collect();
        let other_files = tree.edited_files().filter(|file| !files_with_tests.contains(file));
        let changed_files_without_tests = other_files.map(String::from).collect();

        let mut evidence = WorkingTreeEvidence::new(&mut tree, &ids, history)?;
        let in_state_folder = Some(repository.state_folder.join("subject")).filter(|folder| folder.exists());
        if let Some(subject) = subject.or(in_state_folder.as_deref()) {
            evidence.add_coverage(subject, &tree, &ids);
        }
        if history.suite.adaptation.as_ref().is_some_and(|stored| !stored.fits()) {
            eprintln!(
                "warning: the state's `adaptation` is damaged, so the model starts again from its pretrained weights"
            );
        }
        let basis = describe_basis(evidence.build(), base_name, history);
        // The tests' sizes alone are too little to leave the order that the suite is known to pass in.
        let scores = if basis.is_empty() { vec![0.0; ids.len()] } else { scorer(history)?.scores(evidence.build()) };
        // Tied tests keep their source order.
        let order = Ties::suite_order(ids.len(), 0).highest_first((0..).zip(scores.iter().copied()));
        Ok(Self { ids, discovered_count, evidence, scores, order, base, changed_files_without_tests, basis })
    }

    pub fn discovered_ids(&self) -> &[String] {
        &self.ids[..self.discovered_count]
    }

    /// The changed files without known tests go first, and stand for any tests that they turn out to hold.
    pub fn order(&self) -> Vec<&str> {
        let tests = self.order.iter().map(|&test| &self.ids[test as usize]);
        self.changed_files_without_tests.iter().chain(tests).map(String::as_str).collect()
    }

    /// The first tests of the order, each with why it is there.
    pub fn reasons(&self, history: &TestHistory) -> Result<Vec<(&str, String)>> {
        let named = self.order.iter().map(|&test| test as usize).filter(|&test| self.ids[test] != UNKNOWN_TESTS);
        let first = named.take(if self.basis.is_empty() { 0 } else { EXPLAINED_TESTS }).collect_vec();
        let reasons = scorer(history)?.reasons(self.evidence.build(), &first);
        Ok(first.into_iter().map(|test| self.ids[test].as_str()).zip(reasons).collect())
    }

    /// For each result, the position of its id. A case that is new counts as its function's first case.
    pub fn positions_of(&self, results: &[CombinedResult]) -> Vec<Option<usize>> {
        let mut positions: HashMap<&str, usize> = self.ids.iter().map(String::as_str).zip(0..).collect();
        for (position, id) in self.ids.iter().enumerate() {
            positions.entry(test_id::without_parameters(id)).or_insert(position);
        }
        let position_of = |id: &str| positions.get(id).or_else(|| positions.get(test_id::without_parameters(id)));
        results.iter().map(|result| position_of(result.id).copied()).collect()
    }

    /// What the model will have learnt once it has added these results to `history`'s.
    pub fn adaptation_after(&self, history: &TestHistory, results: &[CombinedResult]) -> Result<Option<Adaptation>> {
        let placed = self.positions_of(results).into_iter().zip(results);
        let runs = placed.filter_map(|(position, result)| Some(result.as_run(position? as u32))).collect();
        let mut scorer = scorer(history)?;
        scorer.learn(self.evidence.build(), &Cycle { id: String::new(), runs });
        Ok(scorer.adaptation().cloned().filter(Adaptation::fits))
    }
}

/// The registered method, with what it has learnt from the earlier runs.
fn scorer(history: &TestHistory) -> Result<Box<dyn BuildScorer>> {
    let name = Located { value: FIRSTFAIL_TEST.into(), place: "firstfail test".into() };
    let method = Catalogue::default().resolve(&name, Setting::COMMIT)?;
    let mut scorer = method.build_scorer(None, 0)?.context("the method does not order builds")?;
    if let Some((own, stored)) = scorer.adaptation().zip(history.suite.adaptation.as_ref().filter(|own| own.fits())) {
        own.clone_from(stored);
    }
    Ok(scorer)
}

/// The ids, and how many of them were found in the sources. A function whose cases are known is replaced by them.
fn list_tests(discovered: &[DiscoveredTest], history: &TestHistory) -> (Vec<String>, usize) {
    let mut cases_by_function = history.tests.keys().into_group_map_by(|id| test_id::without_parameters(id));
    let cases = discovered.iter().flat_map(|test| cases_by_function.remove(test.id.as_str()).unwrap_or(vec![&test.id]));
    let mut ids = cases.cloned().collect_vec();
    let discovered_count = ids.len();
    ids.extend(cases_by_function.into_iter().sorted().flat_map(|(_, cases)| cases).cloned());
    ids.push(UNKNOWN_TESTS.into());
    (ids, discovered_count)
}

fn describe_basis(build: BuildEvidence, base_name: &str, history: &TestHistory) -> String {
    let changed_files = build.commit.changed_files().len();
    let parts = [
        (changed_files > 0).then(|| format!("the change (files that differ from {base_name}: {changed_files})")),
        (!history.tests.is_empty()).then(|| "earlier runs".into()),
        build_signals::coverage(build).iter().any(|&share| share > 0.0).then(|| "coverage".into()),
    ];
    parts.into_iter().flatten().join(", ")
}
