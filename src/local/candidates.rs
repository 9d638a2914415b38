//! The tests that a run may contain, in the order that a method gives them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::confidence;
use super::coverage::recorded::RecordedCoverage;
use super::evidence::WorkingTreeEvidence;
use super::history::TestHistory;
use super::method::{Orderer, RANDOM};
use crate::episode::BuildEvidence;
use crate::formats::test_id;
use crate::prioritize::commit_signals::coverage::ChangeCoverage;
use crate::prioritize::reasons::EXPLAINED_TESTS;
use crate::prioritize::{FIRSTFAIL, Order};
use crate::repository::{Base, Repository};
use crate::runners::{DiscoveredTest, Runner, UNKNOWN_TESTS};
use crate::snapshot::WorkingTree;
use crate::subject::TestIndex;

#[derive(Clone, Copy)]
pub struct OrderOptions<'a> {
    pub method: &'a str,
    /// A subject with coverage, in place of the one in the state folder.
    pub subject: Option<&'a Path>,
    pub explains: bool,
}

impl Default for OrderOptions<'_> {
    fn default() -> Self {
        Self { method: FIRSTFAIL, subject: None, explains: false }
    }
}

pub struct Candidates {
    /// First the tests that were found in the sources, in source order, then those known only from earlier runs, and
    /// last the one that stands for all others.
    pub ids: Vec<String>,
    discovered_count: usize,
    pub evidence: WorkingTreeEvidence,
    pub method: String,
    order: Order,
    pub base: Base,
    changed_files_without_tests: Vec<String>,
    /// Tells the user what the order is based on.
    pub basis: String,
    /// If they were asked for, the first tests of the order, each with why it is there.
    pub reasons: Vec<(String, String)>,
}

impl Candidates {
    pub fn new(
        repository: &Repository,
        runner: &dyn Runner,
        history: &TestHistory,
        base: Base,
        ordering: OrderOptions,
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
        let recorded = RecordedCoverage::path(&repository.state_folder, runner.name());
        evidence.add_coverage(&recorded, ordering.subject.or(in_state_folder.as_deref()), &tree, &ids);
        if history.suite.adaptation.as_ref().is_some_and(|stored| !stored.fits()) {
            eprintln!(
                "warning: the state's `adaptation` is damaged, so the model starts again from its pretrained weights"
            );
        }
        let (build, mut orderer) =
            (evidence.build(), Orderer::new(ordering.method, history.suite.adaptation.as_ref())?);
        let basis = describe_basis(build, base_name, history);
        // The tests' sizes alone are too little to leave the order that the suite is known to pass in.
        let order =
            if basis.is_empty() && ordering.method != RANDOM { build.tests.into() } else { orderer.order(build, 0) };
        let named = order.iter().map(|&test| test as usize).filter(|&test| ids[test] != UNKNOWN_TESTS);
        let first = named.take(if ordering.explains && !basis.is_empty() { EXPLAINED_TESTS } else { 0 }).collect_vec();
        let mut reasons = if first.is_empty() { Vec::new() } else { orderer.reasons(build, &first) };
        reasons.resize(first.len(), String::new());
        let (reasons, method) = (first.into_iter().map(|test| ids[test].clone()).zip(reasons).collect(), orderer.name);
        Ok(Self { ids, discovered_count, evidence, method, order, base, changed_files_without_tests, basis, reasons })
    }

    pub fn discovered_ids(&self) -> &[String] {
        &self.ids[..self.discovered_count]
    }

    /// The changed files without known tests go first, and stand for any tests that they turn out to hold.
    pub fn order(&self) -> Vec<&str> {
        let tests = self.order.iter().map(|&test| &self.ids[test as usize]);
        self.changed_files_without_tests.iter().chain(tests).map(String::as_str).collect()
    }

    /// In the order, each test with the share of the suite that `--confidence` must keep to run it.
    pub fn needed_shares(&self) -> impl Iterator<Item = (&str, f64)> {
        let shares = confidence::needed_shares(&self.order, self.evidence.build());
        self.order.iter().map(move |&test| (self.ids[test as usize].as_str(), shares[test as usize]))
    }

    /// A case that is new counts as its function's first case, and any other new test as the last of the ids.
    pub fn positions_of<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<TestIndex> {
        let mut positions: HashMap<&str, TestIndex> = self.ids.iter().map(String::as_str).zip(0..).collect();
        for (position, id) in (0..).zip(&self.ids) {
            positions.entry(test_id::without_parameters(id)).or_insert(position);
        }
        let position_of = |id: &str| positions.get(id).or_else(|| positions.get(test_id::without_parameters(id)));
        ids.map(|id| position_of(id).copied().unwrap_or(positions[UNKNOWN_TESTS])).collect()
    }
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
        ChangeCoverage::of(build).by_test.iter().flatten().any(|parts| !parts.is_empty()).then(|| "coverage".into()),
    ];
    parts.into_iter().flatten().join(", ")
}
