//! A failure that passes again is healed only if the change did not bring it.

use std::env;
use std::ffi::OsString;
use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::action::Action;
use super::attempts::Case;
use super::diagnosis::{Diagnosis, diagnose};
use super::graph::Graph;
use super::memory::{Memory, Role};
use super::past::{self, Past};
use super::reading::signature;
use super::session::{Cost, Rerun, Session};
use crate::runners::Runner;
use crate::runners::rig::{Request, Rig, Setup};

/// Runs in which a failure by chance may show itself before the change: with slow processes, and quick.
const CHANCES: [usize; 2] = [5, 20];

/// Runs after which a failure that no attempt healed is taken to be mended.
const LAPSE: u32 = 20;

/// A case with its diagnosis and its judgement.
pub struct Finding {
    pub case: Case,
    pub diagnosis: Diagnosis,
    /// Why it is a suspected regression.
    pub suspicion: Option<String>,
}

impl Finding {
    pub fn is_healed(&self) -> bool {
        self.case.healing().is_some() && self.suspicion.is_none()
    }

    /// Fresh attempts that failed, each with the tests before it. An old failure must not cover for a new one behind it.
    fn setbacks(&self) -> impl Iterator<Item = (&[usize], String)> {
        let fresh = self.case.attempts.iter().filter(|own| !matches!(own.action, Action::Retry | Action::MoreTime));
        fresh
            .filter(|own| own.rerun.has_failed())
            .map(|own| (&own.before[..], signature(&own.rerun.detail)))
            .unique_by(|own| own.1.clone())
    }

    /// Its setter ran before it, or its cleaner after its polluter. The change may have broken that test.
    fn was_provided_for(&self, session: &Session) -> bool {
        let earlier = |id: &String| session.place(id).filter(|&at| at < self.case.test);
        self.diagnosis.culprit.as_ref().is_some_and(|own| match own.role {
            Role::StateSetter => earlier(&own.id).is_some(),
            Role::Polluter => own.cleaner.as_ref().and_then(earlier) > earlier(&own.id),
        })
    }

    /// A test that is known to be flaky in one way may still catch a fault in another.
    fn key(&self, session: &Session) -> (String, Option<String>) {
        let culprit = self.diagnosis.culprit.as_ref().filter(|_| self.diagnosis.explains);
        (signature(&session.tests[self.case.test].detail), culprit.map(|own| own.id.clone()))
    }
}

/// Sets the suspicions, and puts what was found in the memory. The user vouches for the `accepted` tests.
pub fn judge(session: &mut Session, findings: &mut [Finding], past: &Past, accepted: &[String], memory: &mut Memory) {
    let (mut open, run) = (Vec::new(), memory.runs);
    let is_unchanged =
        matches!(past, Past::Nothing(sources) if memory.first_sources.get_or_insert(sources.clone()) == sources);
    for finding in findings.iter_mut() {
        let id = &session.tests[finding.case.test].id;
        let record = memory.tests.entry(id.clone()).or_default();
        let failing = record.failing_since.take().filter(|own| run.saturating_sub(own.1) <= LAPSE).map(|own| own.0);
        let before = record.suspected_since.clone().or(failing).or_else(|| past.commit());
        let is_known = record.known.contains(&finding.key(session))
            && finding.setbacks().all(|own| record.seen.contains(&own.1))
            && !(before.is_some() && finding.was_provided_for(session));
        match (before, past) {
            (before, _) if finding.case.healing().is_none() => {
                record.failing_since = before.map(|commit| (commit, run))
            }
            _ if is_known || accepted.contains(id) => {}
            (Some(commit), _) => open.push((commit, finding)),
            (None, Past::Unknown(reason)) => {
                finding.suspicion = Some(format!("the version before the change is unknown: {reason}"))
            }
            _ if is_unchanged => {}
            _ => finding.suspicion = Some("it did not fail so before the sources changed".into()),
        }
    }
    for (commit, mut group) in open.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let short = commit.chars().take(10).collect::<String>();
        let answers = compare(session, &commit, &group);
        for (at, finding) in group.iter_mut().enumerate() {
            finding.suspicion = match answers.as_ref().and_then(|all| all[at].as_ref()) {
                Ok(true) => None,
                Ok(false) => Some(format!("it did not fail so at {short}, before the change")),
                Err(problem) => Some(format!("it could not be tried at {short}, before the change: {problem:#}")),
            };
        }
        for finding in group {
            let record = memory.tests.entry(session.tests[finding.case.test].id.clone()).or_default();
            record.suspected_since = finding.suspicion.as_ref().map(|_| commit.clone());
        }
    }
    remember(session, findings, accepted, memory);
}

fn remember(session: &Session, findings: &[Finding], accepted: &[String], memory: &mut Memory) {
    let mut flaky = Vec::new();
    for finding in findings.iter().filter(|own| own.is_healed()) {
        let id = &session.tests[finding.case.test].id;
        let record = memory.tests.entry(id.clone()).or_default();
        record.flakes = record.flakes.saturating_add(1);
        record.known.insert(finding.key(session));
        record.seen.extend(finding.setbacks().map(|own| own.1).chain([finding.key(session).0]));
        if let Some(culprit) = &finding.diagnosis.culprit {
            record.culprits.retain(|own| own.id != culprit.id && own.role == culprit.role);
            record.culprits.push(culprit.clone());
        }
        record.suspected_since.take_if(|_| accepted.contains(id));
        flaky.push(id.clone());
    }
    memory.end_run(flaky);
}

/// For each finding, whether at that commit it both fails with the same signature and passes.
fn compare(session: &mut Session, commit: &str, findings: &[&mut Finding]) -> Result<Vec<Result<bool>>> {
    let here = session.rig.setup.clone();
    let export = past::export(here.root, commit)?;
    let root = export.path().join("tree").canonicalize()?;
    let folder = root.join(here.folder.strip_prefix(here.root)?);
    let relocated = |word: &OsString| {
        let (flag, path) = word.to_str()?.split_at(word.to_str()?.find(here.root.to_str()?)?);
        let there = root.join(Path::new(path).strip_prefix(here.root).ok()?);
        there.exists().then(|| format!("{flag}{}", there.display()).into())
    };
    let mut words = here.words.iter().map(|word| relocated(word).unwrap_or(word.clone())).collect_vec();
    let is_new_path = |word: &str| {
        let file = word.split("::").next().unwrap_or(word);
        file.ends_with(".py")
            && !folder.join(file).exists()
            && !session.events.words.iter().any(|option| option == word)
    };
    words.retain(|word| !word.to_str().is_some_and(is_new_path));
    if Path::new(&words[0]).components().count() > 1 && !folder.join(&words[0]).exists() {
        // As in a virtual environment, which git does not hold.
        words[0] = here.folder.join(&words[0]).into();
    }
    let homes = session.events.homes.iter().map(String::as_str).chain(["src"]).unique().map(|home| root.join(home));
    let moved = |path: PathBuf| path.strip_prefix(here.root).map_or(path.clone(), |inner| root.join(inner));
    let (given, others): (Vec<_>, Vec<_>) = here.variables.iter().cloned().partition(|own| own.0 == "PYTHONPATH");
    let theirs = given.into_iter().map(|own| own.1).chain(env::var_os("PYTHONPATH")).collect_vec();
    let paths = env::join_paths(homes.chain(theirs.iter().flat_map(env::split_paths).map(moved)))?;
    let others = others.into_iter().map(|(name, value)| (name, moved(value.into()).into()));
    let variables = others.chain([("PYTHONPATH", paths), ("FIRSTFAIL_ELSEWHERE", here.root.into())]).collect();
    let mut rig = Rig::new(Setup { words: &words, folder: &folder, root: &root, variables, is_quiet: true, ..here })?;
    if rig.runner == Runner::Pytest {
        rig.stand_by(session.time_left())?;
    }
    Ok(findings.iter().map(|finding| is_old(session, &mut rig, finding)).collect())
}

fn is_old(session: &mut Session, rig: &mut Rig, finding: &Finding) -> Result<bool> {
    let (test, (wanted, culprit)) = (finding.case.test, finding.key(session));
    let Some(healing) = finding.case.healing() else { return Ok(false) };
    let (chances, whole) = (CHANCES[usize::from(rig.is_quick())], (0..test).collect_vec());
    let other = culprit.and_then(|id| session.place(&id)).into_iter().collect_vec();
    let (failing, passing): (Vec<&[usize]>, &[usize]) = match finding.diagnosis.sought.filter(|_| !other.is_empty()) {
        Some(role) if finding.was_provided_for(session) => {
            (vec![&whole], if role == Role::Polluter { &[] } else { &other })
        }
        Some(Role::Polluter) => (vec![&other], &[]),
        Some(Role::StateSetter) => (vec![&[]], &other),
        None => ([&whole[..]].into_iter().chain(repeat_n(&healing.before[..], chances)).collect(), &healing.before),
    };
    // Whether one of the runs fails with the signature, or with none given, passes.
    let mut shows = |runs: Vec<&[usize]>, wanted: Option<&str>| {
        for before in runs {
            let (tests, limit) = session.request(before, test);
            ensure!(!limit.is_zero(), "the time was up; raise --time");
            let has_more_time = wanted.is_none() && healing.action == Action::MoreTime;
            let events = rig.run(Request { tests: &tests, is_fresh: true, has_more_time, limit })?;
            ensure!(
                !events.is_foreign,
                "the tests there import the changed code; install the project with `pip install -e`"
            );
            session.spent += Cost { processes: 1, tests: before.len() + 1 };
            let rerun = Rerun::of(&session.tests[test], events);
            let is_shown =
                wanted.map_or(rerun.has_passed(), |wanted| rerun.has_failed() && signature(&rerun.detail) == wanted);
            ensure!(
                rerun.outcome.is_some(),
                "it does not run there, so it is new, has another id, or needs files that git ignores"
            );
            if is_shown {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let mut is_old = shows(failing, Some(&wanted))? && shows(vec![passing; chances], None)?;
    for (before, wanted) in finding.setbacks() {
        is_old = is_old && shows(vec![before; if before.is_empty() { chances } else { 2 }], Some(&wanted))?;
    }
    Ok(is_old)
}

/// The diagnosis of each case, not yet judged.
pub fn findings(session: &mut Session, cases: Vec<Case>, graph: &Graph, memory: &Memory) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for case in cases {
        let so_far = findings.iter().filter_map(|own| own.diagnosis.culprit.clone()).collect_vec();
        let diagnosis = diagnose(session, &case, graph, memory, &so_far)?;
        findings.push(Finding { case, diagnosis, suspicion: None });
    }
    Ok(findings)
}
