//! Tells whether failures are older than the change, by running the same tests at the commit before it.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::action::Action;
use super::earlier::EarlierVersion;
use super::finding::Finding;
use super::reading::signature;
use super::rerun::Rerun;
use super::session::{Cost, Session};
use crate::runners::Events;

/// Runs in which a failure by chance may show itself before the change: with slow processes, and quick.
const CHANCES: [usize; 2] = [5, 20];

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
    /// The last of the tests in question, up to which an order runs.
    last: usize,
    /// By order: its first run, which serves every test in it.
    shared_runs: HashMap<Vec<usize>, Events>,
}

impl<'s, 'a> Comparison<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>, commit: &str, tests: impl Iterator<Item = usize>) -> Result<Self> {
        let earlier =
            EarlierVersion::open(&session.rig.setup, &session.events, commit, session.started, session.time_left())?;
        Ok(Self { session, earlier, last: tests.max().unwrap_or_default(), shared_runs: HashMap::new() })
    }

    /// It is not enough that the test has the same dependence there: the change may have taken away the help of a
    /// cleaner or a setter. `is_known` spares the proof that the test can pass there.
    pub fn age(&mut self, finding: &Finding, is_known: bool) -> Result<Age> {
        let (test, (wanted, _)) = (finding.case.test, finding.key(self.session));
        let Some(healing) = finding.case.healing() else { return Ok(Age::New) };
        let chances = CHANCES[usize::from(self.earlier.is_quick())];
        let age = if self.fails_in_whole_order(test, &wanted)? {
            Age::Old
        } else if finding.diagnosis.culprit.is_none() && self.fails_within(chances, &healing.before, test, &wanted)? {
            Age::OldByChance
        } else {
            return Ok(Age::New);
        };
        if is_known {
            return Ok(age);
        }
        let has_more_time = healing.action == Action::MoreTime;
        let mut is_old = self.shows_within(chances, &healing.before, test, has_more_time, Rerun::has_passed)?;
        for (before, wanted) in finding.setbacks() {
            is_old = is_old && self.fails_within(if before.is_empty() { chances } else { 2 }, before, test, &wanted)?;
        }
        Ok(if is_old { age } else { Age::New })
    }

    /// The order of its own process, and then that of all, since processes may share files.
    fn fails_in_whole_order(&mut self, test: usize, wanted: &str) -> Result<bool> {
        let (all, tests) = ((0..=self.last).collect_vec(), &self.session.tests);
        let of_process = all.iter().copied().filter(|&other| tests[other].process == tests[test].process).collect();
        for order in [of_process, all] {
            if !self.shared_runs.contains_key(&order) {
                let events = self.run(&order, false)?;
                self.shared_runs.insert(order.clone(), events);
            }
            if fails_with(&self.rerun(test, &self.shared_runs[&order])?, wanted) {
                return Ok(true);
            }
        }
        Ok(false)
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
        self.session.spent += Cost { processes: 1, tests: tests.len(), seconds: self.session.seconds_of(tests) };
        let ids = tests.iter().map(|&at| self.session.tests[at].id.as_str()).collect_vec();
        self.earlier.run(&ids, has_more_time, self.session.limit(tests, self.earlier.is_quick()))
    }
}

fn fails_with(rerun: &Rerun, wanted: &str) -> bool {
    rerun.has_failed() && signature(&rerun.detail) == wanted
}
