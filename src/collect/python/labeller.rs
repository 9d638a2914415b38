//! Puts a fault into a copy of the project, and runs every test that it could affect.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::graph::{Graph, Site};
use super::pytest::{Outcome, Pytest, Request, STARTUP_SECONDS};
use super::suite::Traced;
use crate::collect::logged;
use crate::collect::tree::Tree;
use crate::subject::TestIndex;
use crate::support::{files, workers};

/// A faulty test hangs if it takes this many times its usual time, and this many seconds more.
const SLOWER: f64 = 10.0;
const LONGER: f64 = 3.0;

pub struct Labeller<'a> {
    pub pytest: &'a Pytest<'a>,
    pub graph: &'a Graph,
    pub traced: &'a Traced,
    seconds: Vec<f64>,
    covered_by: Vec<Vec<TestIndex>>,
    /// The copies that are free, and how many have been made.
    benches: Mutex<(Vec<Bench>, usize)>,
}

struct Bench {
    folder: PathBuf,
    startup_seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Label {
    /// The tests that failed, if any.
    Ran(Vec<TestIndex>),
    Hangs,
    /// Some tests could not be collected, or came under other ids.
    BreaksCollection,
    NotRun,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    /// A position among the graph's.
    pub site: usize,
    pub label: Label,
    pub seconds: f64,
}

impl Trial {
    pub fn failing(&self) -> Option<&Vec<TestIndex>> {
        let Label::Ran(failing) = &self.label else { return None };
        Some(failing).filter(|failing| !failing.is_empty())
    }
}

impl<'a> Labeller<'a> {
    pub fn new(pytest: &'a Pytest<'a>, graph: &'a Graph, traced: &'a Traced) -> Self {
        let mut covered_by = vec![Vec::new(); graph.program.nodes.len()];
        for (test, own) in (0..).zip(&traced.tests) {
            own.trace.nodes.iter().for_each(|hit| covered_by[hit.0 as usize].push(test));
        }
        traced
            .shared
            .iter()
            .for_each(|&node| covered_by[node as usize] = (0..traced.tests.len() as TestIndex).collect());
        Self { pytest, graph, traced, seconds: traced.suite.seconds(), covered_by, benches: Mutex::default() }
    }

    pub fn reaching(&self, site: &Site) -> &[TestIndex] {
        &self.covered_by[site.node as usize]
    }

    /// Each trial is kept as it ends. `after_each` may be called from any thread.
    pub fn label(&self, sites: &[usize], after_each: impl Fn() + Sync) -> Result<Vec<Trial>> {
        workers::map(sites, workers::cores(), |&site| {
            let trial = self
                .pytest
                .environment
                .workspace
                .stage(&format!("trials/{site}"), || self.try_out(site, self.reaching(&self.graph.sites[site])));
            after_each();
            trial
        })
    }

    /// Runs each trial's failing tests again, alone and backwards, and keeps those that fail again. One that failed by
    /// chance, or by what another left behind, would be credited in orders in which it passes.
    pub fn confirm(&self, trials: &[Trial]) -> Result<Vec<Trial>> {
        workers::map(trials, workers::cores(), |trial| {
            let Some(failing) = trial.failing() else { return Ok(trial.clone()) };
            let again = || self.try_out(trial.site, &failing.iter().rev().copied().collect_vec());
            self.pytest.environment.workspace.stage(&format!("confirmed/{}", trial.site), again)
        })
    }

    fn try_out(&self, site: usize, tests: &[TestIndex]) -> Result<Trial> {
        let (label, seconds) = self.run_with(&[&self.graph.sites[site]], tests)?;
        Ok(Trial { site, label, seconds })
    }

    /// With all the faults at once. Gives the seconds too.
    pub fn run_with(&self, sites: &[&Site], tests: &[TestIndex]) -> Result<(Label, f64)> {
        if tests.is_empty() {
            return Ok((Label::Ran(Vec::new()), 0.0));
        }
        let bench = self.take_bench()?;
        let (started, mut originals) = (Instant::now(), Vec::new());
        for (file, own) in sites.iter().copied().into_group_map_by(|site| &site.file) {
            let (path, source) =
                (bench.folder.join(&self.pytest.build.layout.root).join(file), &self.graph.sources[file]);
            let saved_at = path.metadata()?.modified()?;
            // Python tells stale bytecode by its source's length and second.
            rewrite(&path, &Site::all_applied(&own, source), saved_at + Duration::from_secs(2))?;
            originals.push((path, source, saved_at));
        }
        let label = self.run(&bench, tests)?;
        originals.into_iter().try_for_each(|(path, source, saved_at)| rewrite(&path, source, saved_at))?;
        self.benches.lock().unwrap_or_else(PoisonError::into_inner).0.push(bench);
        Ok((label, started.elapsed().as_secs_f64()))
    }

    fn run(&self, bench: &Bench, tests: &[TestIndex]) -> Result<Label> {
        let id = |test: &TestIndex| self.traced.suite.tests[*test as usize].0.as_str();
        let limits = tests.iter().map(|test| (id(test), LONGER + SLOWER * self.seconds[*test as usize])).collect();
        let request = Request {
            tests: Some(limits),
            startup_seconds: bench.startup_seconds,
            is_faulty: true,
            ..Request::default()
        };
        let report = self.pytest.run(&bench.folder, &request)?;
        let outcomes: Option<Vec<_>> = tests.iter().map(|test| Some((*test, report.ended.get(id(test))?.0))).collect();
        Ok(match outcomes {
            Some(all) => {
                Label::Ran(all.into_iter().filter(|own| own.1 == Outcome::Failed).map(|own| own.0).sorted().collect())
            }
            None if report.unfinished.is_some() => Label::Hangs,
            None => Label::BreaksCollection,
        })
    }

    fn take_bench(&self) -> Result<Bench> {
        let mut benches = self.benches.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bench) = benches.0.pop() {
            return Ok(bench);
        }
        benches.1 += 1;
        let environment = self.pytest.environment;
        let folder = environment.workspace.path(&format!("bench-{}", benches.1));
        drop(benches);
        Tree::scan(&environment.project(), &[])?.copy_to(&folder)?;
        // A first run writes the bytecode, and shows that a test which fails later does so by the fault.
        let all = self
            .traced
            .suite
            .tests
            .iter()
            .map(|test| (test.0.as_str(), self.pytest.options.test_timeout as f64 * SLOWER));
        let request = Request { tests: Some(all.collect()), startup_seconds: STARTUP_SECONDS, ..Request::default() };
        let (started, report) = (Instant::now(), self.pytest.run(&folder, &request)?);
        let has_passed = |id: &&String| report.ended.get(*id).is_some_and(|own| own.0 == Outcome::Passed);
        let failed = self.traced.suite.tests.iter().map(|test| &test.0).filter(|id| !has_passed(id)).take(3).join(", ");
        if !failed.is_empty() {
            return Err(logged::failure("pytest", &report.log)).with_context(|| {
                format!("these tests fail in a second copy of the project, or beside another run: {failed}; pass over each with --pytest-arg=--deselect=ID")
            });
        }
        Ok(Bench { folder, startup_seconds: 30.0 + 3.0 * started.elapsed().as_secs_f64() })
    }
}

fn rewrite(path: &Path, text: &str, time: std::time::SystemTime) -> Result<()> {
    files::write(path, text)?;
    Ok(File::options().append(true).open(path)?.set_modified(time)?)
}
