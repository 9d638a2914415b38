//! Tells whether failures are older than the change, by running the same tests at the commit before it.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::action::Action;
use super::case::Attempt;
use super::earlier::EarlierVersion;
use super::finding::Finding;
use super::memory::Role;
use super::reading::signature;
use super::rerun::Rerun;
use super::session::{Cost, Session};
use crate::runners::{Events, top_class};

/// Runs in which a failure by chance may show itself before the change: with slow processes, and quick.
const CHANCES: [usize; 2] = [5, 20];
const RUNS_IN_PLACE: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    New,
    /// There too it failed in the order of this run.
    Old,
    /// There it both failed and passed after the same tests.
    OldByChance,
}

pub struct Comparison<'s, 'a> {
    session: &'s mut Session<'a>,
    earlier: EarlierVersion<'a>,
    /// An order runs up to the last of these.
    in_question: HashSet<String>,
    /// By order: its first run, which serves every test in it.
    shared_runs: HashMap<Vec<String>, Events>,
}

impl<'s, 'a> Comparison<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, commit: &str, tests: impl Iterator<Item = usize>) -> Result<Self> {
        let earlier =
            EarlierVersion::open(&session.rig.setup, &session.events, commit, session.started, session.time_left())?;
        let in_question = tests.map(|test| session.tests[test].id.clone()).collect();
        Ok(Self { session, earlier, in_question, shared_runs: HashMap::new() })
    }

    /// It is not enough that the test has the same dependence there: the change may have taken away the help of a
    /// cleaner or a setter. `is_known` spares the proof that the test can pass there.
    pub fn age(&mut self, finding: &Finding, is_known: bool) -> Result<Age> {
        let (test, (wanted, _)) = (finding.case.test, finding.key(self.session));
        let Some(healing) = finding.case.healing() else { return Ok(Age::New) };
        let chances = CHANCES[usize::from(self.earlier.is_quick())];
        let age = if self.fails_in_whole_order(test, &wanted)? {
            Age::Old
        } else if finding.diagnosis.culprit.is_none()
            && self.fails_within(chances, &healing.before, test, &wanted)?
            && (finding.is_by_chance() || self.can_pass_in_its_place(test)?)
        {
            Age::OldByChance
        } else {
            return Ok(Age::New);
        };
        if is_known {
            return Ok(age);
        }
        let mut is_old = self.can_pass(finding, healing, chances)?;
        for (before, wanted) in finding.failed_fresh_attempts() {
            is_old = is_old && self.fails_within(if before.is_empty() { chances } else { 2 }, before, test, &wanted)?;
        }
        Ok(if is_old { age } else { Age::New })
    }

    /// After the tests that healed it here. A retry came after the whole suite, in which a setter may have run late.
    fn can_pass(&mut self, finding: &Finding, healing: &Attempt, chances: usize) -> Result<bool> {
        let (test, has_more_time) = (finding.case.test, healing.action == Action::MoreTime);
        let setter = finding.diagnosis.culprit.as_ref().filter(|culprit| culprit.role == Role::StateSetter);
        let before =
            setter.and_then(|setter| self.session.place(&setter.id)).map_or(healing.before.clone(), |at| vec![at]);
        let others = (0..self.session.tests.len()).filter(|&other| other != test).collect_vec();
        Ok(self.shows_within(chances, &before, test, has_more_time, Rerun::has_passed)?
            || (!healing.action.is_fresh() && self.shows_within(1, &others, test, has_more_time, Rerun::has_passed)?))
    }

    /// An old failure by chance must not cover for a new one that comes every time.
    fn can_pass_in_its_place(&mut self, test: usize) -> Result<bool> {
        for _ in 0..RUNS_IN_PLACE {
            if self.session.after(&self.session.forerunners(test), test)?.has_passed() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// In the order of its own process, or else in that of all, since processes may share files.
    fn fails_in_whole_order(&mut self, test: usize, wanted: &str) -> Result<bool> {
        let tests = &self.session.tests;
        let of_process =
            tests.iter().filter(|other| other.process == tests[test].process).map(|other| other.id.clone());
        for ran in [of_process.collect_vec(), tests.iter().map(|other| other.id.clone()).collect()] {
            let replayed = self.up_to_last(ran.clone());
            if !self.fails_in(&replayed, test, wanted)? {
                continue;
            }
            let then = &self.earlier.own_order;
            let mut restored = self.up_to_last(order_before_change(&ran, &self.session.events.own_order, then));
            // The place of a removed class is unknown, so it goes just before the test's class.
            let class = top_class(&self.session.tests[test].id);
            let at = restored.iter().position(|id| top_class(id) == class).unwrap_or_default();
            restored.splice(at..at, self.removed_classes(&self.shared_runs[&replayed]));
            let was_there: HashSet<&String> = then.iter().collect();
            let is_same = replayed.iter().filter(|id| was_there.contains(id)).eq(&restored);
            return Ok(is_same || self.fails_in(&restored, test, wanted)?);
        }
        Ok(false)
    }

    fn removed_classes(&self, earlier: &Events) -> Vec<String> {
        let remaining: HashSet<&str> = self.session.events.own_order.iter().map(|id| top_class(id)).collect();
        earlier.unselected.iter().filter(|class| !remaining.contains(top_class(class))).cloned().collect()
    }

    fn up_to_last(&self, mut order: Vec<String>) -> Vec<String> {
        order.truncate(order.iter().rposition(|id| self.in_question.contains(id)).map_or(0, |last| last + 1));
        order
    }

    fn fails_in(&mut self, order: &[String], test: usize, wanted: &str) -> Result<bool> {
        if !self.shared_runs.contains_key(order) {
            let ids: HashSet<&String> = order.iter().collect();
            let known = self.session.tests.iter().positions(|test| ids.contains(&test.id)).collect_vec();
            let events = self.run_ids(&order.iter().map(String::as_str).collect_vec(), &known, false)?;
            self.shared_runs.insert(order.into(), events);
        }
        Ok(fails_with(&self.rerun(test, &self.shared_runs[order])?, wanted))
    }

    fn fails_within(&mut self, runs: usize, before: &[usize], test: usize, wanted: &str) -> Result<bool> {
        self.shows_within(runs, before, test, false, |rerun| fails_with(rerun, wanted))
    }

    fn shows_within(
        &mut self,
        runs: usize,
        before: &[usize],
        test: usize,
        has_more_time: bool,
        is_shown: impl Fn(&Rerun) -> bool,
    ) -> Result<bool> {
        for _ in 0..runs {
            let events = self.run(&[before, &[test]].concat(), has_more_time)?;
            if is_shown(&self.rerun(test, &events)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn rerun(&self, test: usize, events: &Events) -> Result<Rerun> {
        let rerun = Rerun::of(&self.session.tests[test], events);
        ensure!(rerun.outcome.is_some(), "it does not run there, so it is new or has been renamed");
        Ok(rerun)
    }

    fn run(&mut self, tests: &[usize], has_more_time: bool) -> Result<Events> {
        let ids = tests.iter().map(|&at| self.session.tests[at].id.clone()).collect_vec();
        self.run_ids(&ids.iter().map(String::as_str).collect_vec(), tests, has_more_time)
    }

    /// `known` are those of them that the first run has timed.
    fn run_ids(&mut self, ids: &[&str], known: &[usize], has_more_time: bool) -> Result<Events> {
        self.session.spent += Cost { processes: 1, tests: ids.len(), seconds: self.session.seconds_of(known) };
        self.earlier.run(ids, has_more_time, self.session.limit(known, self.earlier.is_quick()))
    }
}

fn fails_with(rerun: &Rerun, wanted: &str) -> bool {
    rerun.has_failed() && signature(&rerun.detail) == wanted
}

/// The order that the tests which `ran` would have had before the change, which may have removed or moved a cleaner or
/// a setter. `now` and `then` are the suite's own orders. In any other order, a removed test precedes its successor.
fn order_before_change(ran: &[String], now: &[String], then: &[String]) -> Vec<String> {
    let (has_run, was_there): (HashSet<_>, HashSet<_>) = (ran.iter().collect(), then.iter().collect());
    // A class that was not started stands for its tests.
    let remaining: HashSet<&str> = now.iter().flat_map(|id| [id, top_class(id)]).collect();
    let kept = then.iter().filter(|id| has_run.contains(id) || !remaining.contains(id.as_str()));
    if now.iter().filter(|id| has_run.contains(id)).eq(ran) {
        return kept.cloned().collect();
    }
    let kept = kept.collect_vec();
    let with_removed: HashMap<_, _> =
        kept.split_inclusive(|id| has_run.contains(id)).map(|tests| (tests[tests.len() - 1], tests)).collect();
    ran.iter().filter(|id| was_there.contains(id)).flat_map(|id| with_removed[id]).map(|&id| id.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_before_the_change_has_the_tests_that_were_removed_or_moved() {
        let ids = |letters: &str| letters.chars().map(String::from).collect_vec();
        let before = |ran, now, then| order_before_change(&ids(ran), &ids(now), &ids(then)).concat();
        assert_eq!(before("pnvc", "pnvc", "pcv"), "pcv");
        assert_eq!(before("pv", "pvx", "pcxv"), "pcv");
        assert_eq!(before("vnp", "pnv", "pcvz"), "cvp");
    }
}
