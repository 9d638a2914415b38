//! Compares the methods on one unseen suite. In each run, every method gets the same order and the same chance events.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::config::HealingConfig;
use super::faults::{self, SeededFault};
use super::oracle::Oracle;
use super::suite_copy::SuiteCopy;
use crate::heal::action::Action::{self, MoreTime, Reorder, Reset, Retry};
use crate::heal::agent::{Agent, AgentKind, AgentWeights};
use crate::heal::attempts::{self, DEFAULT_ATTEMPTS, Policy};
use crate::heal::base_version::BaseVersion;
use crate::heal::classifier::{Classifier, classify_by_rules, signature};
use crate::heal::culprit;
use crate::heal::failed_test::{self, CulpritPredictor, FailedTest};
use crate::heal::finding::{self, Finding};
use crate::heal::history::{CulpritRole, HealingHistory};
use crate::heal::regressions;
use crate::heal::session::{RerunCost, Session};
use crate::record::healing::{
    self as record, CulpritRow, FRESH_PROCESS, FULL_SYSTEM, FaultRow, HealingScore, MODEL_AND_RL, NO_HEALING,
};
use crate::repository::{NamedBase, Repository};

/// Each with its name, its actions, and whether it pauses between them.
const FIXED_POLICIES: [(&str, &[Action], bool); 3] = [
    (record::THREE_RETRIES, &[Retry; 3], false),
    (FRESH_PROCESS, &[Reset; 3], false),
    (record::CHECKLIST, &[Reset, MoreTime, Reorder, Retry, Reorder, Retry], true),
];
/// How many faults are tried in one run, since some make no test fail.
const FAULT_CANDIDATES: usize = 3;

/// Each failed test with its signature.
type Failures = BTreeSet<(String, String)>;

#[derive(Serialize, Deserialize)]
pub struct SuiteResults {
    pub scores: Vec<HealingScore>,
    pub culprits: Vec<CulpritRow>,
    pub faults: Vec<FaultRow>,
}

/// One of the orders of a suite.
struct SuiteRun<'a> {
    suite: &'a SuiteCopy<'a>,
    classifier: &'a Classifier,
    run: usize,
}

struct FullSystemRun<'a> {
    session: Session<'a>,
    findings: Vec<Finding>,
    score: HealingScore,
}

fn failures(session: &Session) -> Failures {
    session.failed().into_iter().map(|at| failure(session, at)).collect()
}

fn failure(session: &Session, at: usize) -> (String, String) {
    (session.tests[at].id.clone(), signature(&session.tests[at].detail))
}

pub fn run(
    config: &HealingConfig,
    suite: &SuiteCopy,
    agent_weights: &AgentWeights,
    classifier: &Classifier,
) -> Result<SuiteResults> {
    let agent = |kind| Agent::new(kind, agent_weights.clone()).context("the trained agent has another shape");
    let (mut full, mut table, mut history, mut oracle) =
        (agent(AgentKind::Dqn)?, agent(AgentKind::Table)?, HealingHistory::default(), Oracle::new(suite));
    let (mut scores, mut culprits, mut seeded, mut faults) =
        (Vec::new(), Vec::new(), Vec::new(), faults::of(suite, config.seed).into_iter());
    for run in 0..suite.runs {
        let (suite_run, earlier) = (SuiteRun { suite, classifier, run }, history.clone());
        let healed = suite_run.full_system(&mut full, &mut history)?;
        let (usual, score) = (failures(&healed.session), healed.score.clone());
        culprits.extend(suite_run.culprit_rows(healed, &earlier, &mut oracle)?);
        scores.push(HealingScore { left: score.failures, ..suite_run.empty_score(NO_HEALING, score.failures) });
        let policies = FIXED_POLICIES.map(|(name, actions, pauses)| (name, Policy::Fixed(actions, pauses)));
        for (name, policy) in policies.into_iter().chain([(MODEL_AND_RL, Policy::Agent(&mut table))]) {
            scores.push(if usual.is_empty() {
                suite_run.empty_score(name, 0)
            } else {
                suite_run.without_graph(name, policy)?
            });
        }
        scores.push(score);
        for fault in faults.by_ref().take(if seeded.len() < config.faults { FAULT_CANDIDATES } else { 0 }) {
            if let Some(row) =
                fault.while_committed(suite, || suite_run.with_fault(fault, &usual, full.clone(), history.clone()))?
            {
                seeded.push(row);
                break;
            }
        }
    }
    Ok(SuiteResults { scores, culprits, faults: seeded })
}

impl<'a> SuiteRun<'a> {
    fn empty_score(&self, method: &str, failures: usize) -> HealingScore {
        let (project, method) = (self.suite.name.clone(), method.into());
        HealingScore {
            dataset: self.suite.dataset().into(),
            setting: "healing".into(),
            project,
            episode: self.run,
            method,
            seed: self.suite.seed,
            failures,
            ..HealingScore::default()
        }
    }

    fn score(&self, method: &str, session: &Session, failed_tests: &[FailedTest]) -> HealingScore {
        let left = failed_tests.iter().filter(|failed| failed.passing_attempt().is_none()).count();
        let (RerunCost { processes, tests, .. }, attempts) =
            (session.spent, failed_tests.iter().map(|failed| failed.attempts.len()).sum());
        let seconds = if failed_tests.is_empty() { 0.0 } else { seconds_since(session.ended) };
        HealingScore {
            left,
            attempts,
            processes,
            reruns: tests,
            seconds,
            ..self.empty_score(method, failed_tests.len())
        }
    }

    fn without_graph(&self, name: &str, policy: Policy) -> Result<HealingScore> {
        let mut session = self.suite.start(self.run)?;
        if name == MODEL_AND_RL {
            session.limit_cost();
        }
        let mut failed_tests =
            failed_test::describe_all(&session, Some(self.classifier).filter(|_| name == MODEL_AND_RL), None);
        attempts::heal(&mut session, &mut failed_tests, policy, DEFAULT_ATTEMPTS.into())?;
        Ok(self.score(name, &session, &failed_tests))
    }

    /// The steps of `firstfail heal`.
    fn full_system(&self, agent: &mut Agent, history: &mut HealingHistory) -> Result<FullSystemRun<'a>> {
        self.suite.restore(None)?;
        let base = BaseVersion::find(
            &Repository::around(&self.suite.root, None)?,
            self.suite.command_line.runner,
            &NamedBase::None,
            history,
        );
        let mut session = self.suite.start(self.run)?;
        session.limit_cost();
        session.record_first_run(history);
        let graph = session.graph(history);
        let mut failed_tests = failed_test::describe_all(
            &session,
            Some(self.classifier),
            Some(CulpritPredictor { graph: &graph, gcn: &agent.gcn, history }),
        );
        attempts::heal(&mut session, &mut failed_tests, Policy::Agent(agent), DEFAULT_ATTEMPTS.into())?;
        let (mut score, spent, started) =
            (self.score(FULL_SYSTEM, &session, &failed_tests), session.spent, Instant::now());
        // `heal` may leave the check out of a run that fails anyway. Here it must judge every fault.
        session.allowance = None;
        let mut findings = finding::diagnose_all(&mut session, failed_tests, &graph, history)?;
        regressions::check(&mut session, &mut findings, &base, &[], history);
        score.suspected = findings.iter().filter(|finding| finding.suspicion.is_some()).count();
        (score.diagnosis_reruns, score.diagnosis_seconds) = (session.spent.tests - spent.tests, seconds_since(started));
        score.left = findings.iter().filter(|finding| !finding.is_healed()).count();
        Ok(FullSystemRun { session, findings, score })
    }

    /// In a release, every failure is taken to depend on the order.
    fn culprit_rows(
        &self,
        FullSystemRun { mut session, findings, .. }: FullSystemRun,
        earlier: &HealingHistory,
        oracle: &mut Oracle,
    ) -> Result<Vec<CulpritRow>> {
        let mut rows = Vec::new();
        for Finding { failure: failed, diagnosis, .. } in findings.into_iter().filter(|_| self.suite.is_real()) {
            let (id, message) =
                (session.tests[failed.test].id.clone(), session.tests[failed.test].detail.message().to_owned());
            let (role, is_first) =
                (oracle.role(&id)?, earlier.tests.get(&id).is_none_or(|record| record.culprits.is_empty()));
            let (mut runs, mut bisected) = (0, None);
            if is_first {
                // A brittle test passes in the suite's own order, so its setter comes earlier there.
                let usual =
                    session.default_predecessors_if_different(failed.test).filter(|_| role == CulpritRole::StateSetter);
                let suspects = usual
                    .unwrap_or_else(|| failed.suspects[role as usize].iter().map(|&(suspect, _)| suspect).collect());
                bisected = culprit::find(&suspects.into_iter().map(|at| (at, 1.0)).collect_vec(), |before| {
                    runs += 1;
                    Ok(role.is_shown_by(&session.run_after(before, failed.test)?))
                })?;
            }
            let (named, bisected) = (diagnosis.culprit.as_ref(), bisected.map(|at| session.tests[at].id.clone()));
            rows.push(CulpritRow {
                new_culprits: oracle.new_culprits(&mut session, failed.test)?,
                project: self.suite.name.clone(),
                episode: self.run,
                is_brittle: role == CulpritRole::StateSetter,
                culprit: named.map(|culprit| culprit.id.clone()),
                is_right: oracle.agrees(named.map(|culprit| culprit.id.as_str()), &id)?,
                runs: diagnosis.runs,
                has_cleaner: named.is_some_and(|culprit| culprit.cleaner.is_some()),
                has_command: named.is_some_and(|culprit| culprit.command.is_some()),
                bisection_runs: is_first.then_some(runs),
                bisection_is_right: oracle.agrees(bisected.as_deref(), &id)?,
                bisection_culprit: bisected,
                by_model: failed.state.class,
                by_rules: classify_by_rules(&message),
                test: id,
            });
        }
        Ok(rows)
    }

    /// The fault's failures are those that the same order did not have without it. `None` if there are none.
    fn with_fault(
        &self,
        fault: SeededFault,
        usual: &Failures,
        mut agent: Agent,
        mut history: HealingHistory,
    ) -> Result<Option<FaultRow>> {
        let FullSystemRun { mut session, findings, .. } = self.full_system(&mut agent, &mut history)?;
        let caused =
            findings.iter().filter(|finding| !usual.contains(&failure(&session, finding.failure.test))).collect_vec();
        if caused.is_empty() {
            return Ok(None);
        }
        // Fresh processes owe nothing to the attempts before them.
        let mut failed_tests = failed_test::describe_all(&session, None, None);
        attempts::heal(&mut session, &mut failed_tests, Policy::Fixed(&[Reset; 3], false), DEFAULT_ATTEMPTS.into())?;
        let mut plain = failed_tests.iter().filter(|failed| !usual.contains(&failure(&session, failed.test)));
        Ok(Some(FaultRow {
            project: self.suite.name.clone(),
            episode: self.run,
            place: fault.name(),
            kind: fault.kind.into(),
            failures: caused.len(),
            healed: caused.iter().filter(|finding| finding.is_healed()).count(),
            suspected: caused.iter().filter(|finding| finding.suspicion.is_some()).count(),
            passes_when_fresh: plain.clone().next().is_some() && plain.all(|failed| failed.passing_attempt().is_some()),
        }))
    }
}

fn seconds_since(since: Instant) -> f64 {
    (since.elapsed().as_secs_f64() * 1e4).round() / 1e4
}
