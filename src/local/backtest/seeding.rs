//! Starts the state of `test` from a backtest, so that its first run knows the project's durations and failures.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use itertools::Itertools;

use crate::episode::CiHistory;
use crate::formats::test_id;
use crate::import::KnownTests;
use crate::local::history::{KnownTest, SuiteRecord, TestHistory};
use crate::repository::Repository;
use crate::runners::{RUNNERS, Runner};
use crate::snapshot::WorkingTree;
use crate::subject::TestIndex;
use crate::support::files;

/// `ids` are the tests of `past`, as the reports name them. Returns a sentence for the user.
pub fn seed(repository: &Repository, ids: &[String], past: &CiHistory, suite: SuiteRecord) -> Result<String> {
    let tree = WorkingTree::read(repository, None)?;
    let by_runner = RUNNERS.iter().map(|&runner| (runner, tests_of(runner, &tree, ids, past)));
    // Of Maven and Gradle, which name tests alike, the one whose build file is there.
    let has_pom = repository.tracked()?.iter().any(|path| path.ends_with("pom.xml"));
    let best = by_runner.max_by_key(|(runner, tests)| (tests.len(), has_pom == (runner.name() == "maven")));
    let (runner, tests) = best.filter(|(_, tests)| !tests.is_empty()).with_context(|| {
        format!(
            "no test of the builds is in {}, so the state was not saved; check --repository",
            repository.root.display()
        )
    })?;
    let folder = &repository.state_folder;
    files::prepare_folder(folder, "--state")?;
    let _lock = files::lock(folder);
    let mut history = TestHistory::load(folder, runner.name())?;
    ensure!(
        history.runs == 0,
        "{} has runs of {} already, which saving would replace; remove it, or give another --state",
        folder.display(),
        runner.name()
    );
    (history.runs, history.suite) = (past.cycles as u32, suite);
    history.tests = tests.into_iter().collect();
    history.forget_removed_tests();
    history.save(folder, runner.name())?;
    Ok(format!("Saved the history of {} tests for {} in {}.", history.tests.len(), runner.name(), folder.display()))
}

/// The tests that the working tree still has, under the runner's own ids.
fn tests_of(runner: &dyn Runner, tree: &WorkingTree, ids: &[String], past: &CiHistory) -> HashMap<String, KnownTest> {
    let discovered = KnownTests { ids: tree.discover_tests(runner).into_iter().map(|test| test.id).collect() };
    let functions: IndexSet<String> = ids.iter().map(|id| test_id::without_parameters(id).into()).collect();
    let found = discovered.find(&functions, true);
    let renamed = |(test, id): (TestIndex, &String)| {
        let function = test_id::without_parameters(id);
        let own = &discovered.ids[found[functions.get_index_of(function)?]? as usize];
        let case = if runner.plans_cases() { &id[function.len()..] } else { "" };
        Some((format!("{own}{case}"), KnownTest::of_record(past.of(test))))
    };
    // Where the runner knows only the function, that has the time of all its cases, and the failures of its worst.
    (0..).zip(ids).filter_map(renamed).into_grouping_map().reduce(|one, _, other| {
        let (seconds, last_run) = (one.seconds + other.seconds, one.last_run.max(other.last_run));
        let mut worst = if other.failures > one.failures { other } else { one };
        (worst.seconds, worst.last_run) = (seconds, last_run);
        worst
    })
}
