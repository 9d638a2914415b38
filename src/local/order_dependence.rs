//! Tells a failure that our order brought from a real or an intermittent one, and finds the order that avoids it.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::memory::Failure;
use super::plan::{FinishedRun, Plan};
use super::summary::shown;
use crate::heal::culprit;
use crate::heal::earlier::EarlierVersion;
use crate::heal::reading::signature;
use crate::heal::rerun::{Rerun, Test};
use crate::repository::Base;
use crate::runners::rig::{Request, Rig, Setup};
use crate::runners::{Events, Precedence};

/// The first recheck runs tests for this long, or for as long as the command takes to start.
const SHORT_SECONDS: f64 = 2.0;
/// What a test counts for that has never been timed.
const UNTIMED_SECONDS: f64 = 0.25;
/// For all rechecks, beside four times the run itself.
const TIME_LIMIT: Duration = Duration::from_mins(10);
/// Whether each confirming run must fail. With the runs before and after these, a failure by chance meets the pattern
/// less than once in 1,000 times, and one that comes and goes by turns never does. Forks go through it twice.
const CONFIRMATIONS: [bool; 6] = [true, false, false, true, true, false];

pub enum Conclusion {
    /// With the failure, if it was seen in the runner's own order too.
    FailuresStand(Option<Failure>),
    /// Every failure came of our order.
    OrderDependences(Vec<Dependence>),
}

pub struct Dependence {
    pub test: String,
    /// It passes after the first, and fails after the second. Either may be no test at all.
    pub passes_after: Vec<String>,
    pub fails_after: Vec<String>,
    pub precedences: Vec<Precedence>,
}

struct Recheck<'a> {
    plan: &'a Plan,
    run: &'a FinishedRun,
    rig: Rig<'a>,
    deadline: Instant,
    /// Those of earlier failures, which are the first suspects for the next.
    culprits: HashSet<&'a str>,
}

/// A failed test with those that come before it, in the runner's own order and in ours.
struct Case<'a> {
    test: &'a Test,
    own: Vec<&'a str>,
    ours: Vec<&'a str>,
}

pub fn check(plan: &Plan, run: &FinishedRun, setup: Setup) -> Result<Conclusion> {
    let events = &run.events;
    if !plan.line.runner.can_rerun() || events.has_unseen_failure() {
        return Ok(Conclusion::FailuresStand(None));
    }
    let mut tests = Test::all_of(&mut Events { ended: events.ended.clone(), ..Events::default() });
    // This run did not count them, and the run in the runner's own order has the last word anyway.
    for test in &mut tests {
        test.detail.skipped_subtests = usize::MAX;
    }
    let failed: HashSet<&String> = events.failures().map(|test| &test.id).collect();
    let failed = tests.iter().positions(|test| failed.contains(&test.id)).collect_vec();
    let case = |at: usize| {
        let (test, earlier) = (&tests[at], &tests[..at]);
        let own = &events.own_order[..events.own_order.iter().position(|id| *id == test.id)?];
        let case = Case {
            test,
            own: own.iter().map(String::as_str).collect(),
            ours: earlier.iter().map(|test| &*test.id).collect(),
        };
        Some(case).filter(|case| case.own != case.ours)
    };
    // One failure that had its usual place decides the status, and so needs no recheck.
    if failed.iter().any(|&at| case(at).is_none()) {
        return Ok(Conclusion::FailuresStand(None));
    }
    eprintln!("firstfail: checking that the failure is not due to the order");
    let limit = TIME_LIMIT + Duration::from_secs_f64(4.0 * run.seconds);
    let (deadline, rig) = (Instant::now() + limit, Rig::after(setup, events, limit)?);
    let (mut recheck, mut passing) = (Recheck { plan, run, rig, deadline, culprits: HashSet::new() }, Vec::new());
    for case in failed.iter().filter_map(|&at| case(at)) {
        match recheck.in_own_order(&case)? {
            Ok(before) => passing.push((case, before)),
            Err(failure) => return Ok(Conclusion::FailuresStand(failure)),
        }
    }
    eprintln!(
        "firstfail: what failed passes in {}'s own order; looking for an order dependence",
        plan.line.runner.name()
    );
    let our_order = tests[..=failed.last().copied().unwrap_or_default()].iter().map(|test| &*test.id).collect_vec();
    let (again, mut dependences) = (recheck.run(&our_order)?, Vec::new());
    for (case, before) in passing {
        let rerun = Rerun::of(case.test, &again);
        ensure!(rerun.outcome.is_some(), "{} did not run again", shown(&case.test.id));
        let recurs = rerun.has_failed();
        let Some(dependence) = recurs.then(|| recheck.dependence(&case, before)).transpose()?.flatten() else {
            eprintln!("firstfail: {} fails now and then, whatever the order", shown(&case.test.id));
            return Ok(Conclusion::FailuresStand(None));
        };
        dependences.push(dependence);
    }
    Ok(Conclusion::OrderDependences(dependences))
}

pub fn report(dependences: &[Dependence]) {
    let after = |tests: &[String]| match tests {
        [] => "alone".into(),
        [only] => format!("after {}", shown(only)),
        [.., last] => format!("after {} tests, of which the last is {}", tests.len(), shown(last)),
    };
    for Dependence { test, passes_after, fails_after, .. } in dependences {
        eprintln!(
            "firstfail: order dependence: {} passes {}, and fails {}",
            shown(test),
            after(passes_after),
            after(fails_after)
        );
    }
    eprintln!(
        "firstfail: later orders will allow for that. The command now runs again in its own order, which decides the status."
    );
}

impl<'a> Recheck<'a> {
    /// The tests of the runner's own order after which it passes; or else that the failure stands.
    ///
    /// A test that fails after its nearest forerunners may need an earlier one. Running them all takes long, so that is
    /// left out if the same short run shows that the change broke the test, or if they did not help the last time.
    fn in_own_order(&mut self, case: &Case<'a>) -> Result<Result<Vec<&'a str>, Option<Failure>>> {
        let (nearest, rerun) = self.after_nearest(case)?;
        if rerun.has_passed() {
            return Ok(Ok(nearest.into()));
        }
        let failure = (case.test.id.clone(), signature(&rerun.detail));
        if nearest.len() == case.own.len() || self.plan.memory.failure_in_own_order.as_ref() == Some(&failure) {
            return Ok(Err(Some(failure)));
        }
        if self.is_of_change(nearest, case.test) {
            return Ok(Err(None));
        }
        eprintln!(
            "firstfail: running the {} tests that usually come before the failed one, in case it needs them",
            case.own.len()
        );
        Ok(if self.after(&case.own, case.test)?.has_passed() { Ok(case.own.clone()) } else { Err(Some(failure)) })
    }

    /// A test that was never timed may turn out to be slow. The failed test then runs alone.
    fn after_nearest<'c>(&mut self, case: &'c Case<'a>) -> Result<(&'c [&'a str], Rerun)> {
        let (nearest, started) = (self.nearest(&case.own), Instant::now());
        let startup = if self.rig.is_quick() { 0.0 } else { self.run.events.startup_seconds(self.run.seconds) };
        let limit = Duration::from_secs_f64(2.0 * (startup + self.short_seconds() + case.test.seconds));
        let tests = &[nearest, &[&case.test.id]].concat();
        let events = self.rig.run(Request { tests, is_fresh: true, has_more_time: false, limit })?;
        Ok(if started.elapsed() < limit {
            (nearest, Rerun::of(case.test, &events))
        } else {
            (&[], self.after(&[], case.test)?)
        })
    }

    fn short_seconds(&self) -> f64 {
        self.run.events.startup_seconds(self.run.seconds).max(SHORT_SECONDS)
    }

    /// The last of these tests that fit into a short run.
    fn nearest<'t>(&self, tests: &'t [&'a str]) -> &'t [&'a str] {
        let timed: HashMap<&str, f64> =
            self.run.events.ended.iter().map(|test| (&*test.id, test.seconds)).into_grouping_map().sum();
        let mut left = self.short_seconds();
        let fitting = tests.iter().rev().take_while(|id| {
            left -= timed.get(*id).copied().or_else(|| self.plan.memory.seconds_of(id)).unwrap_or(UNTIMED_SECONDS);
            left >= 0.0
        });
        &tests[tests.len() - fitting.count()..]
    }

    /// Whether before the change the test passes after these.
    fn is_of_change(&self, before: &[&str], test: &Test) -> bool {
        let Base::Commit { id, .. } = &self.plan.lineup.base else { return false };
        let earlier = EarlierVersion::open(&self.rig.setup, &self.run.events, id, self.run.started, self.time_left());
        let events =
            earlier.and_then(|mut earlier| earlier.run(&[before, &[&test.id]].concat(), false, self.time_left()));
        events.is_ok_and(|events| Rerun::of(test, &events).has_passed())
    }

    /// Narrows both orders down to what matters. `None` if they do not decide the outcome every time.
    fn dependence(&mut self, case: &Case<'a>, passing: Vec<&'a str>) -> Result<Option<Dependence>> {
        let (passing, failing) = if self.after(&[], case.test)?.has_passed() {
            (Vec::new(), self.narrowed(&case.ours, case.test, Rerun::has_failed)?)
        } else {
            let setters = self.narrowed(&passing, case.test, Rerun::has_passed)?;
            // If they did run first, another test undid their work.
            let were_missing = !setters.iter().all(|setter| case.ours.contains(setter));
            (setters, if were_missing { Vec::new() } else { case.ours.clone() })
        };
        let rounds = if self.rig.is_quick() { 2 } else { 1 };
        for must_fail in CONFIRMATIONS.repeat(rounds) {
            let rerun = self.after(if must_fail { &failing } else { &passing }, case.test)?;
            if !if must_fail { rerun.has_failed() } else { rerun.has_passed() } {
                return Ok(None);
            }
        }
        let (test, own): (&str, HashSet<_>) = (&case.test.id, case.own.iter().collect());
        let intruders =
            failing.iter().filter(|other| failing.len() == 1 || !own.contains(other)).map(|&other| (test, other));
        let pairs = passing.iter().copied().chain([test]).tuple_windows().chain(intruders);
        let owned = |tests: &[&str]| tests.iter().map(|&id| id.into()).collect();
        Ok(Some(Dependence {
            test: test.into(),
            precedences: pairs.map(|(first, second): (&str, &str)| (first.into(), second.into())).collect(),
            passes_after: owned(&passing),
            fails_after: owned(&failing),
        }))
    }

    /// The one of these after which the test ends as it does after all; or else those of its file or class; or else all.
    fn narrowed(&mut self, tests: &[&'a str], test: &Test, is_shown: fn(&Rerun) -> bool) -> Result<Vec<&'a str>> {
        let home = |id: &str| id.split(['#', ':']).next().map(String::from);
        let is_near = |other: &&str| home(other) == home(&test.id);
        let chance =
            |other: &&str| f32::from(self.culprits.contains(other)) + f32::from(is_near(other)) / tests.len() as f32;
        let suspects = tests.iter().map(chance).enumerate().collect_vec();
        let turns =
            |places: &[usize]| Ok(is_shown(&self.after(&places.iter().map(|&at| tests[at]).collect_vec(), test)?));
        if let Some(at) = culprit::find(&suspects, turns)? {
            self.culprits.insert(tests[at]);
            return Ok(vec![tests[at]]);
        }
        let near = tests.iter().copied().filter(is_near).collect_vec();
        Ok(if is_shown(&self.after(&near, test)?) { near } else { tests.into() })
    }

    fn after(&mut self, before: &[&str], test: &Test) -> Result<Rerun> {
        Ok(Rerun::of(test, &self.run(&[before, &[&test.id]].concat())?))
    }

    fn run(&mut self, tests: &[&str]) -> Result<Events> {
        ensure!(!self.time_left().is_zero(), "the rechecks took too long");
        self.rig.run(Request { tests, is_fresh: true, has_more_time: false, limit: self.time_left() })
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}
