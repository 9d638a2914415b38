//! Tells a failure that our order caused from a real or an intermittent one, and finds an order that avoids it.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::history::SeenFailure;
use super::plan::{FinishedRun, Plan};
use super::summary::printable;
use crate::heal::base_rerunner::BaseRerunner;
use crate::heal::classifier::signature;
use crate::heal::culprit;
use crate::heal::rerun::{FirstRunTest, Rerun};
use crate::repository::Base;
use crate::runners::{Events, Precedence, RerunRequest, Rerunner, RunSetup};

/// The first recheck runs tests for this long, or for as long as the command takes to start if that is longer.
const SHORT_RUN_SECONDS: f64 = 2.0;
/// The assumed duration of a test that has never been timed.
const UNTIMED_SECONDS: f64 = 0.25;
/// All rechecks together may take this long, plus four times the run itself.
const TIME_LIMIT: Duration = Duration::from_mins(10);
/// Whether each confirming run must fail. With the runs before and after these, a random failure fits the pattern less
/// than once in 1,000 times, and an alternating one never does. Where forks make runs cheap, it is checked twice.
const CONFIRMATIONS: [bool; 6] = [true, false, false, true, true, false];

pub enum Conclusion {
    /// The order is not to blame. This has the failure if it was seen in the default order too.
    FailuresStand(Option<SeenFailure>),
    /// Our order caused every failure.
    OrderDependences(Vec<OrderDependence>),
}

pub struct OrderDependence {
    pub test: String,
    /// An empty list means that the test runs alone.
    pub passes_after: Vec<String>,
    pub fails_after: Vec<String>,
    pub precedences: Vec<Precedence>,
}

struct Recheck<'a> {
    plan: &'a Plan,
    run: &'a FinishedRun,
    rerunner: Rerunner<'a>,
    deadline: Instant,
    /// The culprits of earlier failures, which are the first suspects for the next one.
    culprits: HashSet<&'a str>,
}

/// A test that failed after other tests than those that precede it by default.
struct MovedTest<'a> {
    test: &'a FirstRunTest,
    default_predecessors: Vec<&'a str>,
    our_predecessors: Vec<&'a str>,
}

enum InDefaultOrder<'a> {
    PassesAfter(Vec<&'a str>),
    Fails(SeenFailure),
    /// It fails in a short run that passes at the base commit.
    BrokenByChange,
}

pub fn check(plan: &Plan, run: &FinishedRun, setup: RunSetup) -> Result<Conclusion> {
    let events = &run.events;
    if !plan.line.runner.can_rerun() || events.has_unseen_failure() {
        return Ok(Conclusion::FailuresStand(None));
    }
    let mut tests = FirstRunTest::take_all(&mut Events { results: events.results.clone(), ..Events::default() });
    // This run did not count skipped subtests, so any number is accepted. A run in the default order decides anyway.
    for test in &mut tests {
        test.detail.skipped_subtests = usize::MAX;
    }
    let failed_ids: HashSet<&String> = events.failures().map(|test| &test.id).collect();
    let failed = tests.iter().positions(|test| failed_ids.contains(&test.id)).collect_vec();
    // One failure in its default position decides the status, so nothing needs a recheck.
    if failed.iter().any(|&index| MovedTest::new(&tests, index, events).is_none()) {
        return Ok(Conclusion::FailuresStand(None));
    }

    eprintln!("firstfail: checking that the failure is not due to the order");
    let limit = TIME_LIMIT + Duration::from_secs_f64(4.0 * run.seconds);
    let (deadline, rerunner) = (Instant::now() + limit, Rerunner::for_finished_run(setup, events, limit)?);
    let (mut recheck, mut passing) = (Recheck { plan, run, rerunner, deadline, culprits: HashSet::new() }, Vec::new());
    for moved in failed.iter().filter_map(|&index| MovedTest::new(&tests, index, events)) {
        match recheck.try_default_order(&moved)? {
            InDefaultOrder::PassesAfter(before) => passing.push((moved, before)),
            InDefaultOrder::Fails(failure) => return Ok(Conclusion::FailuresStand(Some(failure))),
            InDefaultOrder::BrokenByChange => return Ok(Conclusion::FailuresStand(None)),
        }
    }

    let runner = plan.line.runner.name();
    eprintln!("firstfail: what failed passes in {runner}'s default order; looking for an order dependence");
    let our_order = tests[..=failed.last().copied().unwrap_or_default()].iter().map(|test| &*test.id).collect_vec();
    let (repeated, mut dependences) = (recheck.run(&our_order)?, Vec::new());
    for (moved, before) in passing {
        let rerun = Rerun::of(moved.test, &repeated);
        ensure!(rerun.outcome.is_some(), "{} did not run again", printable(&moved.test.id));
        let dependence = if rerun.has_failed() { recheck.find_dependence(&moved, before)? } else { None };
        let Some(dependence) = dependence else {
            eprintln!("firstfail: {} fails now and then, whatever the order", printable(&moved.test.id));
            return Ok(Conclusion::FailuresStand(None));
        };
        dependences.push(dependence);
    }
    Ok(Conclusion::OrderDependences(dependences))
}

pub fn report(dependences: &[OrderDependence]) {
    let after = |tests: &[String]| match tests {
        [] => "alone".into(),
        [only] => format!("after {}", printable(only)),
        [.., last] => format!("after {} tests, of which the last is {}", tests.len(), printable(last)),
    };
    for OrderDependence { test, passes_after, fails_after, .. } in dependences {
        let (test, passes, fails) = (printable(test), after(passes_after), after(fails_after));
        eprintln!("firstfail: order dependence: {test} passes {passes}, and fails {fails}");
    }
    eprintln!(
        "firstfail: later orders will avoid this. The command now runs again in its default order, which decides the status."
    );
}

impl<'a> MovedTest<'a> {
    /// `None` if the test had its default position, or if that is unknown.
    fn new(tests: &'a [FirstRunTest], index: usize, events: &'a Events) -> Option<Self> {
        let test = &tests[index];
        let default_position = events.default_order.iter().position(|id| *id == test.id)?;
        let default_predecessors = events.default_order[..default_position].iter().map(String::as_str).collect_vec();
        let our_predecessors = tests[..index].iter().map(|test| test.id.as_str()).collect_vec();
        (default_predecessors != our_predecessors).then_some(Self { test, default_predecessors, our_predecessors })
    }
}

impl<'a> Recheck<'a> {
    /// A test that fails after its nearest predecessors may need an earlier one. Running them all takes long, so that
    /// is skipped if the short run shows that the change broke the test, or if they did not help last time.
    fn try_default_order(&mut self, moved: &MovedTest<'a>) -> Result<InDefaultOrder<'a>> {
        let (test, all) = (moved.test, &moved.default_predecessors);
        let (nearest, rerun) = self.run_after_nearest(all, test)?;
        if rerun.has_passed() {
            return Ok(InDefaultOrder::PassesAfter(nearest.into()));
        }
        let failure = (test.id.clone(), signature(&rerun.detail));
        if nearest.len() == all.len() || self.plan.history.suite.failure_in_default_order.as_ref() == Some(&failure) {
            return Ok(InDefaultOrder::Fails(failure));
        }
        if self.passes_at_base(nearest, test) {
            return Ok(InDefaultOrder::BrokenByChange);
        }
        let count = all.len();
        eprintln!(
            "firstfail: running the {count} tests that usually come before the failed one, in case it needs them"
        );
        let has_passed = self.run_after(all, test)?.has_passed();
        Ok(if has_passed { InDefaultOrder::PassesAfter(all.clone()) } else { InDefaultOrder::Fails(failure) })
    }

    /// Also returns the predecessors that ran. If one that was never timed turns out slow, the test runs alone instead.
    fn run_after_nearest<'p>(
        &mut self,
        predecessors: &'p [&'a str],
        test: &FirstRunTest,
    ) -> Result<(&'p [&'a str], Rerun)> {
        let (nearest, started) = (self.last_that_fit_short_run(predecessors), Instant::now());
        let startup = if self.rerunner.can_fork() { 0.0 } else { self.run.events.startup_seconds(self.run.seconds) };
        let limit = Duration::from_secs_f64(2.0 * (startup + self.short_run_seconds() + test.seconds));
        let tests = &[nearest, &[&test.id]].concat();
        let events =
            self.rerunner.run(RerunRequest { tests, needs_fresh_process: true, has_more_time: false, limit })?;
        Ok(if started.elapsed() < limit {
            (nearest, Rerun::of(test, &events))
        } else {
            (&[], self.run_after(&[], test)?)
        })
    }

    fn short_run_seconds(&self) -> f64 {
        self.run.events.startup_seconds(self.run.seconds).max(SHORT_RUN_SECONDS)
    }

    fn last_that_fit_short_run<'t>(&self, tests: &'t [&'a str]) -> &'t [&'a str] {
        let timed: HashMap<&str, f64> =
            self.run.events.results.iter().map(|test| (&*test.id, test.seconds)).into_grouping_map().sum();
        let mut seconds_left = self.short_run_seconds();
        let fitting = tests.iter().rev().take_while(|id| {
            let seconds = timed.get(*id).copied().or_else(|| self.plan.history.seconds_of(id));
            seconds_left -= seconds.unwrap_or(UNTIMED_SECONDS);
            seconds_left >= 0.0
        });
        &tests[tests.len() - fitting.count()..]
    }

    fn passes_at_base(&self, before: &[&str], test: &FirstRunTest) -> bool {
        let Base::Commit { id, .. } = &self.plan.candidates.base else { return false };
        let base = BaseRerunner::open(&self.rerunner.setup, &self.run.events, id, self.run.started, self.time_left());
        let events = base.and_then(|mut base| base.run(&[before, &[&test.id]].concat(), false, self.time_left()));
        events.is_ok_and(|events| Rerun::of(test, &events).has_passed())
    }

    /// Narrows the passing and the failing order down to the tests that matter. Returns `None` if those do not decide
    /// the outcome every time.
    fn find_dependence(&mut self, moved: &MovedTest<'a>, passing: Vec<&'a str>) -> Result<Option<OrderDependence>> {
        let (passing, failing) = if self.run_after(&[], moved.test)?.has_passed() {
            (Vec::new(), self.narrow_down(&moved.our_predecessors, moved.test, Rerun::has_failed)?)
        } else {
            let setters = self.narrow_down(&passing, moved.test, Rerun::has_passed)?;
            // If the setters did run first in our order, another test undid their work.
            let were_missing = !setters.iter().all(|setter| moved.our_predecessors.contains(setter));
            (setters, if were_missing { Vec::new() } else { moved.our_predecessors.clone() })
        };
        let rounds = if self.rerunner.can_fork() { 2 } else { 1 };
        for must_fail in CONFIRMATIONS.repeat(rounds) {
            let rerun = self.run_after(if must_fail { &failing } else { &passing }, moved.test)?;
            let is_confirmed = if must_fail { rerun.has_failed() } else { rerun.has_passed() };
            if !is_confirmed {
                return Ok(None);
            }
        }
        let test = moved.test.id.as_str();
        let earlier_by_default: HashSet<_> = moved.default_predecessors.iter().collect();
        let polluters = failing.iter().filter(|other| failing.len() == 1 || !earlier_by_default.contains(other));
        let after_setters = passing.iter().copied().chain([test]).tuple_windows();
        let pairs = after_setters.chain(polluters.map(|&polluter| (test, polluter)));
        let owned = |tests: &[&str]| tests.iter().map(|&id| id.into()).collect();
        Ok(Some(OrderDependence {
            test: test.into(),
            precedences: pairs.map(|(first, second): (&str, &str)| (first.into(), second.into())).collect(),
            passes_after: owned(&passing),
            fails_after: owned(&failing),
        }))
    }

    /// Looks for one of the `others` that has the same effect on the test as all of them together. Failing that, it
    /// tries those in the test's file or class, and then returns them all.
    fn narrow_down(
        &mut self,
        others: &[&'a str],
        test: &FirstRunTest,
        has_effect: fn(&Rerun) -> bool,
    ) -> Result<Vec<&'a str>> {
        let file_or_class = |id: &str| id.split(['#', ':']).next().map(String::from);
        let is_near = |other: &&str| file_or_class(other) == file_or_class(&test.id);
        let weight =
            |other: &&str| f32::from(self.culprits.contains(other)) + f32::from(is_near(other)) / others.len() as f32;
        let suspects = others.iter().map(weight).enumerate().collect_vec();
        let changes_outcome = |indices: &[usize]| {
            let before = indices.iter().map(|&index| others[index]).collect_vec();
            Ok(has_effect(&self.run_after(&before, test)?))
        };
        if let Some(index) = culprit::find(&suspects, changes_outcome)? {
            self.culprits.insert(others[index]);
            return Ok(vec![others[index]]);
        }
        let near = others.iter().copied().filter(is_near).collect_vec();
        Ok(if has_effect(&self.run_after(&near, test)?) { near } else { others.into() })
    }

    fn run_after(&mut self, before: &[&str], test: &FirstRunTest) -> Result<Rerun> {
        Ok(Rerun::of(test, &self.run(&[before, &[&test.id]].concat())?))
    }

    fn run(&mut self, tests: &[&str]) -> Result<Events> {
        let limit = self.time_left();
        ensure!(!limit.is_zero(), "the rechecks took too long");
        self.rerunner.run(RerunRequest { tests, needs_fresh_process: true, has_more_time: false, limit })
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }
}
