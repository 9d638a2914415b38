//! Trains on the training suites: the GCN on their true culprits, and then the agent on what each action really did.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};

use super::config::HealingConfig;
use super::faults;
use super::suite_copy::SuiteCopy;
use crate::heal::action::Action;
use crate::heal::agent::AgentWeights;
use crate::heal::attempts;
use crate::heal::classifier::{Classifier, signature};
use crate::heal::failed_test::{self, CulpritPredictor};
use crate::heal::graph::TestGraph;
use crate::heal::history::{Culprit, CulpritRole, HealingHistory};
use crate::heal::session::Session;
use crate::heal::training::{self, Experience};
use crate::learn::healing::culprit_gcn::{CulpritExample, CulpritGcn};
use crate::support::progress::Progress;
use crate::support::seed::{self, Rng};
use crate::support::workers;

/// Runs after which the memory is emptied, so that first sightings stay common.
const RUNS_PER_MEMORY: usize = 3;
/// The agent must also meet failures which nothing heals.
const FAULTS_PER_SUITE: usize = 3;

/// The tests that turn one test's outcome when they run before it.
#[derive(Clone)]
pub struct TrueCulprits {
    role: CulpritRole,
    pub culprits: Vec<String>,
}

/// By the id of the failed test.
type CulpritsByTest = HashMap<String, TrueCulprits>;

/// What each action did in one suite.
struct SuiteExperiences {
    of_flaky_tests: Vec<Experience>,
    of_faults: Vec<Experience>,
}

pub fn train(
    config: &HealingConfig,
    suites: &[SuiteCopy],
    classifier: &Classifier,
    threads: usize,
) -> Result<AgentWeights> {
    let progress = Progress::new("Running the training suites", 2 * suites.len());
    let found = workers::map(suites, threads, |suite| culprit_examples(config, suite).inspect(|_| progress.step()))?;
    let (examples, culprits): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let rng = &mut seed::stream(config.seed, &["healing"]);
    let weights = workers::map(&[()], 1, |()| Ok(CulpritGcn::train(&examples, &mut rng.clone())))?.concat();
    let gcn = CulpritGcn::restore(&weights).context("the trained GCN has another shape")?;
    let jobs = suites.iter().zip(&culprits).collect_vec();
    let by_suite = workers::map(&jobs, threads, |(suite, culprits)| {
        experiences(config, suite, culprits, &gcn, classifier).inspect(|_| progress.step())
    })?;

    // The groups are each release, all the faults, and each class of failure in the generated suites, which alone
    // have failures by chance.
    let (mut groups, mut of_faults, mut generated) = (Vec::new(), Vec::new(), Vec::new());
    for (suite, experiences) in suites.iter().zip(by_suite) {
        of_faults.extend(experiences.of_faults);
        match suite.is_real() {
            true => groups.push(experiences.of_flaky_tests),
            false => generated.extend(experiences.of_flaky_tests),
        }
    }
    groups.push(of_faults);
    let by_class = generated.into_iter().into_group_map_by(|experience| experience.state.class);
    groups.extend(by_class.into_iter().sorted_by_key(|(class, _)| *class).map(|(_, group)| group));
    Ok(training::train(weights, &groups, rng))
}

/// Runs the test after every other. One that turns its outcome once but not again did so by chance.
pub fn true_culprits(session: &mut Session, test: usize) -> Result<TrueCulprits> {
    let alone: Vec<bool> =
        (0..8).map(|_| session.run_after(&[], test).map(|rerun| rerun.has_passed())).try_collect()?;
    let (role, mut culprits) = (if alone[0] { CulpritRole::Polluter } else { CulpritRole::StateSetter }, Vec::new());
    for other in (0..session.tests.len()).filter(|&other| other != test && alone.iter().all_equal()) {
        let mut confirmations = 0;
        while confirmations < 5 && role.is_shown_by(&session.run_after(&[other], test)?) {
            confirmations += 1;
        }
        culprits.extend((confirmations == 5).then(|| session.tests[other].id.clone()));
    }
    Ok(TrueCulprits { role, culprits })
}

/// Visits each run with its graph, and with a memory that grows as it would under healing.
fn each_run(
    config: &HealingConfig,
    suite: &SuiteCopy,
    known: &mut CulpritsByTest,
    mut visit: impl FnMut(&mut Session, &TestGraph, &HealingHistory, &CulpritsByTest) -> Result<()>,
) -> Result<()> {
    let (mut history, rng) = (HealingHistory::default(), &mut seed::stream(config.seed, &["memory", &suite.name]));
    // A generated suite is quick, and its failures are rare.
    for run in 0..config.training_runs * if suite.is_real() { 1 } else { 3 } {
        if run % RUNS_PER_MEMORY == 0 {
            history = HealingHistory::default();
        }
        let mut session = suite.start(run)?;
        session.record_first_run(&mut history);
        let failed = session.failed();
        for &test in &failed {
            if let Entry::Vacant(entry) = known.entry(session.tests[test].id.clone()) {
                entry.insert(true_culprits(&mut session, test)?);
            }
        }
        let graph = session.graph(&history);
        visit(&mut session, &graph, &history, known)?;
        for test in failed.iter().map(|&test| &session.tests[test]) {
            let (TrueCulprits { role, culprits }, record) =
                (&known[&test.id], history.tests.entry(test.id.clone()).or_default());
            record.flakes += 1;
            record.known.insert((signature(&test.detail), culprits.choose(rng).cloned()));
            record.culprits.extend(culprits.choose(rng).map(|id| Culprit {
                id: id.clone(),
                role: *role,
                cleaner: None,
                command: None,
            }));
        }
        history.end_run(failed.iter().map(|&test| session.tests[test].id.clone()).collect());
    }
    Ok(())
}

/// What the GCN learns from, and the true culprits that were found on the way.
fn culprit_examples(config: &HealingConfig, suite: &SuiteCopy) -> Result<(Vec<CulpritExample>, CulpritsByTest)> {
    let (mut examples, mut known) = (Vec::new(), CulpritsByTest::new());
    each_run(config, suite, &mut known, |session, graph, history, known| {
        for at in session.failed() {
            let (test, TrueCulprits { role, culprits }) = (&session.tests[at], &known[&session.tests[at].id]);
            let query = graph.culprit_query(at, *role, &test.detail.log);
            let is_culprit =
                query.suspects.iter().map(|&(suspect, _)| culprits.contains(&session.tests[suspect].id)).collect_vec();
            // A culprit that is known needs no guess.
            if is_culprit.contains(&true) && history.culprits(&test.id, *role).next().is_none() {
                examples.push(CulpritExample { graph: graph.map.clone(), query, is_culprit });
            }
        }
        Ok(())
    })?;
    Ok((examples, known))
}

/// Tries every action on every failure, in a random order, since one may change what the next finds.
fn explore(
    session: &mut Session,
    predictor: CulpritPredictor,
    classifier: &Classifier,
    rng: &mut Rng,
) -> Result<Vec<Experience>> {
    let mut all = Vec::new();
    for mut failed in failed_test::describe_all(session, Some(classifier), Some(predictor)) {
        let mut experience = Experience { state: failed.state.clone(), outcomes: Default::default() };
        let mut actions = failed.state.allowed().collect_vec();
        actions.shuffle(rng);
        for action in actions.into_iter().filter(|&action| action != Action::Flag) {
            let outcomes = &mut experience.outcomes[action as usize];
            while outcomes.len() < action.max_uses().into()
                && outcomes.last().is_none_or(|&(has_passed, _)| !has_passed)
            {
                attempts::attempt(session, &mut [&mut failed], action, true)?;
                outcomes.extend(
                    failed.attempts.last().map(|attempt| (attempt.rerun.has_passed(), attempt.before.len() + 1)),
                );
            }
        }
        all.push(experience);
    }
    Ok(all)
}

fn experiences(
    config: &HealingConfig,
    suite: &SuiteCopy,
    known: &CulpritsByTest,
    gcn: &CulpritGcn,
    classifier: &Classifier,
) -> Result<SuiteExperiences> {
    let (mut flaky, mut faulty, rng) =
        (Vec::new(), Vec::new(), &mut seed::stream(config.seed, &["actions", &suite.name]));
    each_run(config, suite, &mut known.clone(), |session, graph, history, _| {
        explore(session, CulpritPredictor { graph, gcn, history }, classifier, rng).map(|found| flaky.extend(found))
    })?;
    let lasting = faults::of(suite, config.seed).into_iter().filter(|fault| fault.kind == faults::KINDS[0]);
    for (run, fault) in lasting.take(FAULTS_PER_SUITE.min(config.training_runs)).enumerate() {
        let found = fault.while_committed(suite, || {
            let (mut session, mut history) = (suite.start(run)?, HealingHistory::default());
            session.record_first_run(&mut history);
            let graph = session.graph(&history);
            explore(&mut session, CulpritPredictor { graph: &graph, gcn, history: &history }, classifier, rng)
        })?;
        let never_passed =
            |experience: &Experience| !experience.outcomes.iter().flatten().any(|&(has_passed, _)| has_passed);
        faulty.extend(found.into_iter().filter(never_passed));
    }
    Ok(SuiteExperiences { of_flaky_tests: flaky, of_faults: faulty })
}
