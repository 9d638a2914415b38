//! Mutant analysis: infection, equivalence, coverage goals, and second-order mutants.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::assemble::test_ids;
use super::graph::Graph;
use super::labeller::{FaultOutcome, Labeller};
use super::pytest::{Outcome, PytestRequest, STARTUP_SECONDS};
use crate::collect::{logged, pair_sampling};
use crate::subject::{CoverageGoals, Mutant, MutantAnalysis, SecondOrderMutant, Subject, Test, TestIndex};
use crate::support::progress::Progress;
use crate::support::{files, workers};

/// Probes and a tracer slow a test down.
const SLOWDOWN: f64 = 50.0;

#[derive(Serialize, Deserialize)]
struct ProbeResults {
    goals: Vec<CoverageGoals>,
    /// For each mutant, by pytest's ids.
    infecting: Vec<Option<Vec<String>>>,
    equivalent: Vec<usize>,
}

pub fn analyse(labeller: &Labeller, subject: &mut Subject) -> Result<()> {
    let Some(mutants) = subject.mutants.clone() else { return Ok(()) };
    let (graph, pytest, tests) = (labeller.graph, labeller.pytest, &labeller.traced.suite.tests);
    let site_of = |mutant: &Mutant| {
        mutant.id.strip_prefix('m')?.split('-').next()?.parse().ok().filter(|site| *site < graph.sites.len())
    };
    let sites: Vec<usize> =
        mutants.iter().map(site_of).collect::<Option<_>>().context("the mutants are not ours; collect afresh")?;
    let found: HashMap<String, TestIndex> = test_ids(&labeller.traced.suite).zip(0..).collect();
    // An amended subject may lack tests that pass today.
    let current = |test: &Test| {
        found.get(&test.id).copied().with_context(|| format!("`{}` does not pass today; collect afresh", test.id))
    };
    let current: Vec<TestIndex> = subject.tests.iter().map(current).try_collect()?;
    let ids = current.iter().map(|&test| tests[test as usize].id.as_str()).collect_vec();

    let workspace = pytest.environment.workspace;
    workspace.reset_unless_made_from("scrutiny", &format!("{sites:?} {current:?}"))?;
    let observed = workspace.stage("scrutiny/observed", || observe(labeller, &sites, &ids))?;
    let positions: HashMap<&str, TestIndex> = ids.iter().copied().zip(0..).collect();
    let analysis = |(mutant, infecting): (usize, &Option<Vec<String>>)| MutantAnalysis {
        change: graph.sites[sites[mutant]].change(&graph.sources),
        infecting: infecting
            .as_ref()
            .map(|ids| ids.iter().filter_map(|id| positions.get(id.as_str()).copied()).sorted().dedup().collect()),
        is_equivalent: observed.equivalent.contains(&mutant),
    };
    subject.mutant_analyses = observed.infecting.iter().enumerate().map(analysis).collect();
    subject.goals = observed.goals;

    let site = |mutant: usize| &graph.sites[sites[mutant]];
    let pairs = pair_sampling::choose(subject, pytest.options, |a, b| !site(a).overlaps(site(b)));
    let progress = Progress::unless_empty("Pairs", pairs.len());
    subject.pairs = workers::map(&pairs, workers::cores(), |pair| {
        let reaching = pair_sampling::reaching_tests(&mutants, pair);
        let tests = reaching.iter().map(|&test| current[test as usize]).collect_vec();
        let run = || labeller.run_with(&pair.parts.map(|part| site(part as usize)), &tests).map(|(outcome, _)| outcome);
        let killers = match workspace.stage(&format!("scrutiny/pairs/{}", pair.parts.iter().join("-")), run)? {
            FaultOutcome::Ran(failing) => {
                Some(reaching.into_iter().filter(|&test| failing.contains(&current[test as usize])).collect())
            }
            _ => None,
        };
        progress.iter().for_each(Progress::step);
        Ok(SecondOrderMutant { killers, ..pair.clone() })
    })?;
    Ok(())
}

fn observe(labeller: &Labeller, sites: &[usize], tests: &[&str]) -> Result<ProbeResults> {
    let (pytest, environment) = (labeller.pytest, labeller.pytest.environment);
    let [listed, answer] = ["scrutiny/sites.json", "scrutiny/answer.json"].map(|name| environment.workspace.path(name));
    files::write_json(&listed, &sites)?;
    files::write(&answer, "")?;
    let limit = SLOWDOWN * f64::from(pytest.options.test_timeout);
    let request = PytestRequest {
        tests: Some(tests.iter().map(|&id| (id, limit)).collect()),
        startup_seconds: STARTUP_SECONDS,
        mutant_analysis: Some([Graph::path(environment), listed, answer.clone()]),
        ..PytestRequest::default()
    };
    let report = pytest.run(&environment.project(), &request)?;
    let observed =
        serde_json::from_slice(&files::read(&answer)?).map_err(|_| logged::failure("probing", &report.log))?;
    let failed = tests.len() - report.ended.values().filter(|ended| ended.outcome == Outcome::Passed).count();
    ensure!(
        failed < tests.len(),
        "no test passes with the probes for infection; collect with --mutants 0, and report this"
    );
    if failed > 0 {
        eprintln!("warning: {failed} tests do not pass with probes, so infection and coverage may be undercounted");
    }
    Ok(observed)
}
