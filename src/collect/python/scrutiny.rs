//! A closer look at a subject's mutants: infection, equivalence, coverage goals, and second-order mutants.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::assemble::test_ids;
use super::graph::Graph;
use super::labeller::{Label, Labeller};
use super::pytest::{Outcome, Request, STARTUP_SECONDS};
use crate::collect::{logged, pairing};
use crate::subject::{Goals, Mutant, Pair, Scrutiny, Subject, Test, TestIndex};
use crate::support::progress::Progress;
use crate::support::{files, workers};

/// Probes and a tracer slow a test down.
const SLOWDOWN: f64 = 50.0;

#[derive(Serialize, Deserialize)]
struct Observed {
    goals: Vec<Goals>,
    /// For each mutant, by pytest's ids.
    infecting: Vec<Option<Vec<String>>>,
    equivalent: Vec<usize>,
}

pub fn examine(labeller: &Labeller, subject: &mut Subject) -> Result<()> {
    let Some(mutants) = subject.mutants.clone() else { return Ok(()) };
    let (graph, pytest, tests) = (labeller.graph, labeller.pytest, &labeller.traced.suite.tests);
    let site_of = |mutant: &Mutant| {
        mutant.id.strip_prefix('m')?.split('-').next()?.parse().ok().filter(|site| *site < graph.sites.len())
    };
    let sites: Vec<usize> =
        mutants.iter().map(site_of).collect::<Option<_>>().context("the mutants are not ours; collect afresh")?;
    let found: HashMap<String, TestIndex> = test_ids(&labeller.traced.suite).zip(0..).collect();
    // An amended subject may lack tests that pass today.
    let today = |test: &Test| {
        found.get(&test.id).copied().with_context(|| format!("`{}` does not pass today; collect afresh", test.id))
    };
    let today: Vec<TestIndex> = subject.tests.iter().map(today).try_collect()?;
    let ids = today.iter().map(|&test| tests[test as usize].0.as_str()).collect_vec();

    let workspace = pytest.environment.workspace;
    workspace.reset_unless_made_from("scrutiny", &format!("{sites:?} {today:?}"))?;
    let observed = workspace.stage("scrutiny/observed", || observe(labeller, &sites, &ids))?;
    let positions: HashMap<&str, TestIndex> = ids.iter().copied().zip(0..).collect();
    let scrutiny = |(mutant, infecting): (usize, &Option<Vec<String>>)| Scrutiny {
        change: graph.sites[sites[mutant]].change(&graph.sources),
        infecting: infecting
            .as_ref()
            .map(|own| own.iter().filter_map(|id| positions.get(id.as_str()).copied()).sorted().dedup().collect()),
        is_equivalent: observed.equivalent.contains(&mutant),
    };
    subject.scrutiny = observed.infecting.iter().enumerate().map(scrutiny).collect();
    subject.goals = observed.goals;

    let site = |mutant: usize| &graph.sites[sites[mutant]];
    let pairs = pairing::choose(subject, pytest.options, |a, b| !site(a).overlaps(site(b)));
    let progress = Progress::unless_idle("Pairs", pairs.len());
    subject.pairs = workers::map(&pairs, workers::cores(), |pair| {
        let reaching = pairing::reaching(&mutants, pair);
        let tests = reaching.iter().map(|&test| today[test as usize]).collect_vec();
        let run = || labeller.run_with(&pair.parts.map(|part| site(part as usize)), &tests).map(|own| own.0);
        let killers = match workspace.stage(&format!("scrutiny/pairs/{}", pair.parts.iter().join("-")), run)? {
            Label::Ran(failing) => {
                Some(reaching.into_iter().filter(|&own| failing.contains(&today[own as usize])).collect())
            }
            _ => None,
        };
        progress.iter().for_each(Progress::step);
        Ok(Pair { killers, ..pair.clone() })
    })?;
    Ok(())
}

fn observe(labeller: &Labeller, sites: &[usize], tests: &[&str]) -> Result<Observed> {
    let (pytest, environment) = (labeller.pytest, labeller.pytest.environment);
    let [listed, answer] = ["scrutiny/sites.json", "scrutiny/answer.json"].map(|name| environment.workspace.path(name));
    files::write_json(&listed, &sites)?;
    files::write(&answer, "")?;
    let limit = SLOWDOWN * f64::from(pytest.options.test_timeout);
    let request = Request {
        tests: Some(tests.iter().map(|&id| (id, limit)).collect()),
        startup_seconds: STARTUP_SECONDS,
        scrutiny: Some([Graph::path(environment), listed, answer.clone()]),
        ..Request::default()
    };
    let report = pytest.run(&environment.project(), &request)?;
    let observed =
        serde_json::from_slice(&files::read(&answer)?).map_err(|_| logged::failure("probing", &report.log))?;
    let failed = tests.len() - report.ended.values().filter(|own| own.0 == Outcome::Passed).count();
    ensure!(
        failed < tests.len(),
        "no test passes with the probes for infection; collect with --mutants 0, and report this"
    );
    if failed > 0 {
        eprintln!("warning: {failed} tests do not pass with probes, so infection and coverage may be undercounted");
    }
    Ok(observed)
}
