//! Trains on the training projects: the GCN on their true culprits, and then the agent on what each action really did.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};

use super::faults;
use super::site::Site;
use super::study::Plan;
use crate::heal::action::Action;
use crate::heal::agent::Knowledge;
use crate::heal::attempts;
use crate::heal::case::{self, Insight};
use crate::heal::graph::Graph;
use crate::heal::memory::{Culprit, Memory, Role};
use crate::heal::reading::{Classifier, signature};
use crate::heal::session::Session;
use crate::heal::training::{self, Experience};
use crate::learn::healing::mapper::{Lesson, Mapper};
use crate::support::progress::Progress;
use crate::support::seed::{self, Rng};
use crate::support::workers;

/// Runs after which the memory is emptied, so that first sightings stay common.
const SPELL: usize = 3;
/// Of each project, so that the agent also meets failures which nothing heals.
const FAULTS: usize = 3;

/// By test: its culprits, if it has any, and their role.
type Truths = HashMap<String, (Role, Vec<String>)>;

pub fn train(plan: &Plan, sites: &[Site], classifier: &Classifier, threads: usize) -> Result<Knowledge> {
    let progress = Progress::new("Training", 2 * sites.len());
    let found = workers::map(sites, threads, |site| lessons(plan, site).inspect(|_| progress.step()))?;
    let (lessons, truths): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let rng = &mut seed::stream(plan.seed, &["healing"]);
    let weights = workers::map(&[()], 1, |()| Ok(Mapper::train(&lessons, &mut rng.clone())))?.concat();
    let mapper = Mapper::restore(&weights).context("the trained GCN has another shape")?;
    let jobs = sites.iter().zip(&truths).collect_vec();
    let met = workers::map(&jobs, threads, |(site, truths)| {
        experiences(plan, site, truths, &mapper, classifier).inspect(|_| progress.step())
    })?;
    let (mut groups, faulty): (Vec<_>, Vec<_>) = met.into_iter().unzip();
    groups.push(faulty.into_iter().flatten().collect());
    // The generated suites alone have failures by chance, so each of their kinds counts as a group.
    let (real, generated): (Vec<_>, Vec<_>) =
        groups.into_iter().enumerate().partition(|own| sites.get(own.0).is_none_or(Site::is_real));
    let by_class = generated
        .into_iter()
        .flat_map(|own| own.1)
        .into_group_map_by(|own| own.state.class)
        .into_iter()
        .sorted_by_key(|own| own.0);
    let groups = real.into_iter().map(|own| own.1).chain(by_class.map(|own| own.1)).collect_vec();
    Ok(training::train(weights, &groups, rng))
}

/// By running the test after every other. One that turns it once but not again did so by chance.
pub fn truth(session: &mut Session, test: usize) -> Result<(Role, Vec<String>)> {
    let alone: Vec<bool> = (0..8).map(|_| session.after(&[], test).map(|own| own.has_passed())).try_collect()?;
    let (role, mut culprits) = (if alone[0] { Role::Polluter } else { Role::StateSetter }, Vec::new());
    for other in (0..session.tests.len()).filter(|&other| other != test && alone.iter().all_equal()) {
        let mut turns = 0;
        while turns < 5 && role.is_shown_by(&session.after(&[other], test)?) {
            turns += 1;
        }
        culprits.extend((turns == 5).then(|| session.tests[other].id.clone()));
    }
    Ok((role, culprits))
}

/// Each run with its graph, and a memory that grows as healing would make it.
fn each_run(
    plan: &Plan,
    site: &Site,
    truths: &mut Truths,
    mut visit: impl FnMut(&mut Session, &Graph, &Memory, &Truths) -> Result<()>,
) -> Result<()> {
    let (mut memory, rng) = (Memory::default(), &mut seed::stream(plan.seed, &["memory", &site.name]));
    // A generated suite is quick, and its failures are rare.
    for run in 0..plan.training_runs * if site.is_real() { 1 } else { 3 } {
        if run % SPELL == 0 {
            memory = Memory::default();
        }
        let mut session = site.start(run)?;
        session.note(&mut memory);
        let failed = session.failed();
        for &test in &failed {
            if let Entry::Vacant(entry) = truths.entry(session.tests[test].id.clone()) {
                entry.insert(truth(&mut session, test)?);
            }
        }
        let graph = session.graph(&memory);
        visit(&mut session, &graph, &memory, truths)?;
        for test in failed.iter().map(|&test| &session.tests[test]) {
            let ((role, culprits), record) = (&truths[&test.id], memory.tests.entry(test.id.clone()).or_default());
            record.flakes += 1;
            record.known.insert((signature(&test.detail), culprits.choose(rng).cloned()));
            record.culprits.extend(culprits.choose(rng).map(|id| Culprit {
                id: id.clone(),
                role: *role,
                cleaner: None,
                command: None,
            }));
        }
        memory.end_run(failed.iter().map(|&test| session.tests[test].id.clone()).collect());
    }
    Ok(())
}

fn lessons(plan: &Plan, site: &Site) -> Result<(Vec<Lesson>, Truths)> {
    let (mut lessons, mut truths) = (Vec::new(), Truths::new());
    each_run(plan, site, &mut truths, |session, graph, memory, truths| {
        for at in session.failed() {
            let (test, (role, culprits)) = (&session.tests[at], &truths[&session.tests[at].id]);
            let question = graph.question(at, *role, &test.detail.log);
            let is_culprit =
                question.suspects.iter().map(|own| culprits.contains(&session.tests[own.0].id)).collect_vec();
            // A culprit that is known needs no guess.
            if is_culprit.contains(&true) && memory.culprits(&test.id, *role).next().is_none() {
                lessons.push(Lesson { map: graph.map.clone(), question, is_culprit });
            }
        }
        Ok(())
    })?;
    Ok((lessons, truths))
}

/// Every action on every failure, in a random order, since one may change what the next finds.
fn explore(session: &mut Session, insight: Insight, classifier: &Classifier, rng: &mut Rng) -> Result<Vec<Experience>> {
    let mut all = Vec::new();
    for mut case in case::cases(session, Some(classifier), Some(insight)) {
        let mut experience = Experience { state: case.state.clone(), outcomes: Default::default() };
        let mut actions = case.state.allowed().collect_vec();
        actions.shuffle(rng);
        for action in actions.into_iter().filter(|&action| action != Action::Flag) {
            let outcomes = &mut experience.outcomes[action as usize];
            while outcomes.len() < action.most_uses().into() && outcomes.last().is_none_or(|own| !own.0) {
                attempts::attempt(session, &mut [&mut case], action, true)?;
                outcomes.extend(case.attempts.last().map(|own| (own.rerun.has_passed(), own.before.len() + 1)));
            }
        }
        all.push(experience);
    }
    Ok(all)
}

/// Those of flaky tests, and those of faults.
fn experiences(
    plan: &Plan,
    site: &Site,
    truths: &Truths,
    mapper: &Mapper,
    classifier: &Classifier,
) -> Result<(Vec<Experience>, Vec<Experience>)> {
    let (mut flaky, mut faulty, rng) = (Vec::new(), Vec::new(), &mut seed::stream(plan.seed, &["actions", &site.name]));
    each_run(plan, site, &mut truths.clone(), |session, graph, memory, _| {
        explore(session, Insight { graph, mapper, memory }, classifier, rng).map(|own| flaky.extend(own))
    })?;
    let lasting = faults::of(site, plan.seed).into_iter().filter(|fault| fault.kind == faults::KINDS[0]);
    for (run, fault) in lasting.take(FAULTS.min(plan.training_runs)).enumerate() {
        let own = fault.during(site, || {
            let (mut session, mut memory) = (site.start(run)?, Memory::default());
            session.note(&mut memory);
            let graph = session.graph(&memory);
            explore(&mut session, Insight { graph: &graph, mapper, memory: &memory }, classifier, rng)
        })?;
        faulty.extend(own.into_iter().filter(|own| !own.outcomes.iter().flatten().any(|outcome| outcome.0)));
    }
    Ok((flaky, faulty))
}
