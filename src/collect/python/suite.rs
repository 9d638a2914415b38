//! The tests that pass reliably, with their durations and traces.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::graph::Graph;
use super::pytest::{Outcome, Pytest, PytestReport, PytestRequest, STARTUP_SECONDS};
use crate::collect::logged;
use crate::collect::raw_trace::RawTrace;
use crate::evaluate::median;
use crate::subject::NodeIndex;
use crate::support::files;
use crate::support::progress::Progress;

/// How much slower a traced test may be.
const TRACING_SLOWDOWN: f64 = 20.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Suite {
    /// In pytest's order.
    pub tests: Vec<TimedTest>,
    pub left_out: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct TimedTest {
    pub id: String,
    /// Its duration in each timed run.
    pub seconds: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct TracedSuite {
    pub suite: Suite,
    /// One for each of the suite's tests.
    pub tests: Vec<TracedTest>,
    /// Statements that run on import, or for whichever test comes first. Any test may depend on them.
    pub shared: BTreeSet<NodeIndex>,
}

#[derive(Serialize, Deserialize)]
pub struct TracedTest {
    #[serde(flatten)]
    pub trace: RawTrace,
    pub text: String,
    pub calls: Vec<NodeIndex>,
}

#[derive(Deserialize)]
struct TraceOutput {
    tests: HashMap<String, TracedTest>,
    shared: RawTrace,
}

impl Suite {
    pub fn seconds(&self) -> Vec<f64> {
        self.tests
            .iter()
            .map(|test| (median(test.seconds.iter().copied()).unwrap_or(0.0) * 1e6).round() / 1e6)
            .collect()
    }

    /// Leaves out the tests that did not pass, and says whether the run went to its end. `when` completes a reason.
    fn keep_passing(&mut self, report: &PytestReport, when: &str) -> Result<bool> {
        let listed: BTreeSet<&String> =
            report.listed.as_ref().ok_or_else(|| logged::failure("pytest", &report.log))?.iter().collect();
        let before = self.tests.len();
        self.tests.retain(|TimedTest { id, .. }| {
            let reason = match report.ended.get(id).map(|ended| ended.outcome) {
                Some(Outcome::Passed) => return true,
                Some(Outcome::Failed) => "fails",
                Some(Outcome::Skipped) => "is skipped, or expected to fail",
                None if report.unfinished.as_ref() == Some(id) => "runs over --test-timeout, or ends the process",
                None if !listed.contains(id) => "has another id",
                None => return true,
            };
            self.left_out.push((id.clone(), format!("{reason}{when}")));
            false
        });
        let is_whole = report.unfinished.is_none() && self.tests.iter().all(|test| report.ended.contains_key(&test.id));
        if self.tests.is_empty() || (!is_whole && self.tests.len() == before) {
            return Err(logged::failure("pytest", &report.log)).context(
                "the suite cannot be run; add what its tests need with --with, or pass over some with --exclude",
            );
        }
        Ok(is_whole)
    }

    /// Runs the tests again and again, until none of them stops the run.
    fn run(&mut self, pytest: &Pytest, pass: Pass) -> Result<PytestReport> {
        let (environment, is_traced) = (pytest.environment, matches!(pass, Pass::Traced | Pass::Reversed));
        let limit = f64::from(pytest.options.test_timeout) * if is_traced { TRACING_SLOWDOWN } else { 1.0 };
        loop {
            let mut tests = self.tests.iter().map(|test| (test.id.as_str(), limit)).collect_vec();
            if pass == Pass::Reversed {
                tests.reverse();
            }
            let trace = is_traced.then(|| [Graph::path(environment), environment.workspace.path("trace.json")]);
            let request = PytestRequest {
                tests: Some(tests),
                startup_seconds: STARTUP_SECONDS,
                trace,
                ..PytestRequest::default()
            };
            let report = pytest.run(&environment.project(), &request)?;
            if self.keep_passing(&report, pass.when())? {
                return Ok(report);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Timed,
    Traced,
    Reversed,
}

impl Pass {
    fn when(self) -> &'static str {
        match self {
            Self::Timed => " in a timed run",
            Self::Traced => " when traced",
            Self::Reversed => " in reverse order",
        }
    }
}

pub fn measure(pytest: &Pytest) -> Result<Suite> {
    let progress = Progress::new("Timing the suite", pytest.options.repeats as usize + 1);
    let request = PytestRequest { startup_seconds: STARTUP_SECONDS, ..PytestRequest::default() };
    let first = pytest.run(&pytest.environment.project(), &request)?;
    let mut suite = Suite {
        tests: first.listed.iter().flatten().map(|id| TimedTest { id: id.clone(), seconds: Vec::new() }).collect(),
        left_out: first
            .broken
            .iter()
            .map(|(file, error)| (file.clone(), format!("cannot be imported: {error}; --with adds a package")))
            .collect(),
    };
    ensure!(
        !suite.tests.is_empty(),
        "pytest collected no test; add what the tests need with --with, or name their folder with --pytest-arg\n{}",
        suite.left_out.first().map_or_else(
            || logged::failure("pytest", &first.log).to_string(),
            |(file, reason)| format!("{file} {reason}")
        )
    );
    suite.keep_passing(&first, "")?;
    progress.step();
    for _ in 0..pytest.options.repeats {
        let report = suite.run(pytest, Pass::Timed)?;
        suite.tests.iter_mut().for_each(|test| test.seconds.push(report.ended[&test.id].seconds));
        progress.step();
    }
    Ok(suite)
}

/// A second run, backwards, shows the tests that depend on others and the code whose result is kept between tests.
pub fn trace(pytest: &Pytest, mut suite: Suite) -> Result<TracedSuite> {
    let (progress, path) = (Progress::new("Tracing", 2), pytest.environment.workspace.path("trace.json"));
    let mut traced = |pass: Pass| {
        files::write(&path, "")?;
        let report = suite.run(pytest, pass)?;
        progress.step();
        serde_json::from_slice::<TraceOutput>(&files::read(&path)?).map_err(|_| logged::failure("tracing", &report.log))
    };
    let (backward, mut forward) = (traced(Pass::Reversed)?, traced(Pass::Traced)?);
    let nodes = |trace: &RawTrace| trace.nodes.iter().map(|&(node, _)| node).collect::<BTreeSet<_>>();
    let (mut shared, mut tests) = (nodes(&forward.shared), Vec::new());
    for TimedTest { id, .. } in &suite.tests {
        let (forward_test, backward_test) = forward
            .tests
            .remove(id)
            .zip(backward.tests.get(id))
            .with_context(|| format!("{id} left no trace; --exclude it"))?;
        shared.extend(&nodes(&forward_test.trace) ^ &nodes(&backward_test.trace));
        tests.push(forward_test);
    }
    ensure!(
        tests.iter().any(|test| !test.trace.nodes.is_empty()),
        "no test runs the code in {}; name the program's with --package",
        pytest.build.layout.packages.join(", ")
    );
    Ok(TracedSuite { suite, tests, shared })
}
