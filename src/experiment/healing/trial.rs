//! One unseen project, run after run. Each method gets the same order and the same luck, in a run of its own.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::faults::{self, Fault};
use super::oracle::Oracle;
use super::site::Site;
use super::study::Plan;
use crate::heal::action::Action::{self, MoreTime, Reorder, Reset, Retry};
use crate::heal::agent::{Agent, Kind, Knowledge};
use crate::heal::attempts::{self, Policy, USUAL_ATTEMPTS};
use crate::heal::case::{self, Case, Insight};
use crate::heal::culprit;
use crate::heal::finding::{self, Finding};
use crate::heal::guard;
use crate::heal::memory::{Memory, Role};
use crate::heal::past::Past;
use crate::heal::reading::{Classifier, by_rules, signature};
use crate::heal::session::{Cost, Session};
use crate::record::healing::{self as record, Blame, FRESH, FULL, NONE, Score, Seeded, TABLE};
use crate::repository::{NamedBase, Repository};
use crate::support::progress::Progress;

const FIXED: [(&str, &[Action], bool); 3] = [
    (record::RETRIES, &[Retry; 3], false),
    (FRESH, &[Reset; 3], false),
    (record::CHECKLIST, &[Reset, MoreTime, Reorder, Retry, Reorder, Retry], true),
];
/// Candidates in one run, since no test notices some.
const TRIES: usize = 3;

/// Each failed test with its signature.
type Failures = BTreeSet<(String, String)>;

struct Trial<'a> {
    site: &'a Site<'a>,
    classifier: &'a Classifier,
    run: usize,
}

/// A run of the full system.
struct Healed<'a> {
    session: Session<'a>,
    findings: Vec<Finding>,
    score: Score,
}

fn failures(session: &Session) -> Failures {
    session.failed().into_iter().map(|at| failure(session, at)).collect()
}

fn failure(session: &Session, at: usize) -> (String, String) {
    (session.tests[at].id.clone(), signature(&session.tests[at].detail))
}

pub fn run(
    plan: &Plan,
    site: &Site,
    knowledge: &Knowledge,
    classifier: &Classifier,
    progress: &Progress,
) -> Result<(Vec<Score>, Vec<Blame>, Vec<Seeded>)> {
    let agent = |kind| Agent::new(kind, knowledge.clone()).context("the trained agent has another shape");
    let (mut full, mut table, mut memory, mut oracle) =
        (agent(Kind::Dqn)?, agent(Kind::Table)?, Memory::default(), Oracle::new(site));
    let (mut scores, mut blames, mut seeded, mut faults) =
        (Vec::new(), Vec::new(), Vec::new(), faults::of(site, plan.seed).into_iter());
    for run in 0..site.runs {
        let (trial, earlier) = (Trial { site, classifier, run }, memory.clone());
        let healed = trial.full(&mut full, &mut memory)?;
        let (usual, score) = (failures(&healed.session), healed.score.clone());
        blames.extend(trial.blames(healed, &earlier, &mut oracle)?);
        scores.push(Score { left: score.failures, ..trial.blank(NONE, score.failures) });
        let policies = FIXED.map(|(name, actions, pauses)| (name, Policy::Fixed(actions, pauses)));
        for (name, policy) in policies.into_iter().chain([(TABLE, Policy::Agent(&mut table))]) {
            scores.push(if usual.is_empty() { trial.blank(name, 0) } else { trial.without_graph(name, policy)? });
        }
        scores.push(score);
        for fault in faults.by_ref().take(if seeded.len() < plan.faults { TRIES } else { 0 }) {
            if let Some(row) = fault.during(site, || trial.with_fault(fault, &usual, full.clone(), memory.clone()))? {
                seeded.push(row);
                break;
            }
        }
        progress.step();
    }
    Ok((scores, blames, seeded))
}

impl<'a> Trial<'a> {
    fn blank(&self, method: &str, failures: usize) -> Score {
        let (project, method) = (self.site.name.clone(), method.into());
        Score {
            dataset: self.site.dataset().into(),
            setting: "healing".into(),
            project,
            episode: self.run,
            method,
            seed: self.site.seed(),
            failures,
            ..Score::default()
        }
    }

    fn score(&self, method: &str, session: &Session, cases: &[Case]) -> Score {
        let left = cases.iter().filter(|case| case.healing().is_none()).count();
        let (Cost { processes, tests, .. }, attempts) =
            (session.spent, cases.iter().map(|case| case.attempts.len()).sum());
        let seconds = if cases.is_empty() { 0.0 } else { rounded(session.ended) };
        Score { left, attempts, processes, reruns: tests, seconds, ..self.blank(method, cases.len()) }
    }

    fn without_graph(&self, name: &str, policy: Policy) -> Result<Score> {
        let mut session = self.site.start(self.run)?;
        if name == TABLE {
            session.limit_cost();
        }
        let mut cases = case::cases(&session, Some(self.classifier).filter(|_| name == TABLE), None);
        attempts::heal(&mut session, &mut cases, policy, USUAL_ATTEMPTS.into())?;
        Ok(self.score(name, &session, &cases))
    }

    /// The steps of `firstfail heal`.
    fn full(&self, agent: &mut Agent, memory: &mut Memory) -> Result<Healed<'a>> {
        self.site.restore(None)?;
        let past =
            Past::find(&Repository::around(&self.site.root, None)?, self.site.line.runner, &NamedBase::None, memory);
        let mut session = self.site.start(self.run)?;
        session.limit_cost();
        session.note(memory);
        let graph = session.graph(memory);
        let mut cases = case::cases(
            &session,
            Some(self.classifier),
            Some(Insight { graph: &graph, mapper: &agent.mapper, memory }),
        );
        attempts::heal(&mut session, &mut cases, Policy::Agent(agent), USUAL_ATTEMPTS.into())?;
        let (mut score, spent, started) = (self.score(FULL, &session, &cases), session.spent, Instant::now());
        // `heal` may leave the check out of a run that fails anyway. Here it is to be put to the proof on every fault.
        session.allowance = None;
        let mut findings = finding::findings(&mut session, cases, &graph, memory)?;
        guard::judge(&mut session, &mut findings, &past, &[], memory);
        score.suspected = findings.iter().filter(|own| own.suspicion.is_some()).count();
        (score.diagnosis_reruns, score.diagnosis_seconds) = (session.spent.tests - spent.tests, rounded(started));
        score.left = findings.iter().filter(|own| !own.is_healed()).count();
        Ok(Healed { session, findings, score })
    }

    /// In a release, every failure is taken to depend on the order.
    fn blames(
        &self,
        Healed { mut session, findings, .. }: Healed,
        earlier: &Memory,
        oracle: &mut Oracle,
    ) -> Result<Vec<Blame>> {
        let mut rows = Vec::new();
        for Finding { case, diagnosis, .. } in findings.into_iter().filter(|_| self.site.is_real()) {
            let (id, message) =
                (session.tests[case.test].id.clone(), session.tests[case.test].detail.message().to_owned());
            let (role, is_first) =
                (oracle.role(&id)?, earlier.tests.get(&id).is_none_or(|record| record.culprits.is_empty()));
            let (mut runs, mut bisected) = (0, None);
            if is_first {
                // A brittle test passes in the suite's own order, so its setter comes earlier there.
                let usual = session.usual_forerunners(case.test).filter(|_| role == Role::StateSetter);
                let suspects = usual.unwrap_or_else(|| case.suspects[role as usize].iter().map(|own| own.0).collect());
                bisected = culprit::find(&suspects.into_iter().map(|at| (at, 1.0)).collect_vec(), |before| {
                    runs += 1;
                    Ok(role.is_shown_by(&session.after(before, case.test)?))
                })?;
            }
            let (named, bisected) = (diagnosis.culprit.as_ref(), bisected.map(|at| session.tests[at].id.clone()));
            rows.push(Blame {
                new_culprits: oracle.new_culprits(&mut session, case.test)?,
                project: self.site.name.clone(),
                episode: self.run,
                is_brittle: role == Role::StateSetter,
                culprit: named.map(|own| own.id.clone()),
                is_right: oracle.agrees(named.map(|own| own.id.as_str()), &id)?,
                runs: diagnosis.runs,
                has_cleaner: named.is_some_and(|own| own.cleaner.is_some()),
                has_command: named.is_some_and(|own| own.command.is_some()),
                bisection_runs: is_first.then_some(runs),
                bisection_is_right: oracle.agrees(bisected.as_deref(), &id)?,
                bisection_culprit: bisected,
                by_model: case.state.class,
                by_rules: by_rules(&message),
                test: id,
            });
        }
        Ok(rows)
    }

    /// The fault's failures are those that the same order did not have without it. `None` if there are none.
    fn with_fault(
        &self,
        fault: Fault,
        usual: &Failures,
        mut agent: Agent,
        mut memory: Memory,
    ) -> Result<Option<Seeded>> {
        let Healed { mut session, findings, .. } = self.full(&mut agent, &mut memory)?;
        let own = findings.iter().filter(|own| !usual.contains(&failure(&session, own.case.test))).collect_vec();
        if own.is_empty() {
            return Ok(None);
        }
        // Fresh processes owe nothing to the attempts before them.
        let mut cases = case::cases(&session, None, None);
        attempts::heal(&mut session, &mut cases, Policy::Fixed(&[Reset; 3], false), USUAL_ATTEMPTS.into())?;
        let mut plain = cases.iter().filter(|case| !usual.contains(&failure(&session, case.test)));
        Ok(Some(Seeded {
            project: self.site.name.clone(),
            episode: self.run,
            place: fault.name(),
            kind: fault.kind.into(),
            failures: own.len(),
            healed: own.iter().filter(|own| own.is_healed()).count(),
            suspected: own.iter().filter(|own| own.suspicion.is_some()).count(),
            passes_when_fresh: plain.clone().next().is_some() && plain.all(|case| case.healing().is_some()),
        }))
    }
}

fn rounded(since: Instant) -> f64 {
    (since.elapsed().as_secs_f64() * 1e4).round() / 1e4
}
