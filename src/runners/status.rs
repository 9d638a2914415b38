//! Decides how a run of `test` or `heal` ends, for every runner. A run passes only if every test is accounted for.

use std::collections::HashSet;
use std::process::ExitStatus;

use anyhow::{Result, bail};

use super::events::Events;

pub const BUDGET_RAN_NO_TEST: &str = "the budget ran out before any test had run; raise --budget, or build first";

/// How the user's command ended.
#[derive(Clone, Debug, PartialEq)]
pub enum CommandExit {
    /// This includes the status that the runner always has after it was asked to stop.
    Success,
    /// The text describes the status.
    Failure(String),
    /// The status is unknown, because a rerun hung or killed the process.
    Lost,
}

/// Why we asked the runner to start no more tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StopReason {
    Budget,
    FailFast,
}

/// Everything that decides the status.
pub struct RunFacts<'a> {
    pub events: &'a Events,
    pub exit: CommandExit,
    pub stop: Option<StopReason>,
    pub healed: HashSet<&'a str>,
}

#[derive(Debug, PartialEq)]
pub struct RunStatus {
    pub has_failed_test: bool,
    /// What is wrong with the run apart from its failed tests. Most runners end with an error for those too.
    pub problem: Option<String>,
}

impl From<ExitStatus> for CommandExit {
    fn from(status: ExitStatus) -> Self {
        if status.success() { Self::Success } else { Self::Failure(status.to_string()) }
    }
}

impl RunStatus {
    pub fn decide(facts: &RunFacts) -> Self {
        let events = facts.events;
        let has_unhealed = events.failures().any(|test| !facts.healed.contains(test.id.as_str()));
        Self { has_failed_test: has_unhealed || events.has_unseen_failure(), problem: problem(facts) }
    }

    /// `true` is exit status 0, `false` is 1, and an error is 2.
    pub fn passes(&self) -> Result<bool> {
        match &self.problem {
            Some(problem) if !self.has_failed_test => bail!("{problem}"),
            _ => Ok(!self.has_failed_test),
        }
    }
}

fn problem(RunFacts { events, exit, stop, .. }: &RunFacts) -> Option<String> {
    let not_run = events.not_run();
    let is_complete = not_run.is_empty() && !events.results.is_empty();
    Some(match (exit, stop, not_run.first()) {
        (CommandExit::Lost, ..) => {
            "an attempt hung or ended the process of the first run, so its status is unknown; raise --time, \
            or run the failed tests alone"
                .into()
        }
        (CommandExit::Failure(status), ..) => {
            format!("the command ended with {status}, and not for a failed test alone; see its output")
        }
        _ if events.has_error_outside_tests => {
            "some tests could not be loaded, or their process died; see the command's output".into()
        }
        _ if events.has_unseen_failure() => {
            "tests failed that firstfail cannot see, such as TestNG's; see the command's output".into()
        }
        (_, Some(StopReason::Budget), _) if events.has_run_a_test() || is_complete => return None,
        (_, Some(StopReason::Budget), _) => BUDGET_RAN_NO_TEST.into(),
        (_, Some(StopReason::FailFast), _) => "the run stopped at its first failure".into(),
        (_, None, Some(id)) => {
            format!("the command ended before {id} had run, and left out {} in all; see its output", not_run.len())
        }
        (CommandExit::Success, None, None) => return None,
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::RngExt;
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::support::scratch::Scratch;
    use crate::support::{files, seed};

    /// The ways in which a planned test may end, with the lines that its runner then writes.
    const ENDINGS: [(&str, &str); 8] = [
        ("passed", "start ID|end ID passed 1"),
        ("skipped", "end ID skipped 0"),
        ("flaked", "start ID|end ID failed 1|start ID|end ID passed 1|overturned ID"),
        ("failed", "start ID|end ID failed 1"),
        ("failed", "start ID|end ID failed 1|start ID|end ID passed 1"),
        ("failed", "start ID|end ID failed 1|start ID|end ID failed 1|overturned ID"),
        ("crashed", "start ID"),
        ("unrun", ""),
    ];

    #[test]
    fn a_run_passes_exactly_when_every_test_is_accounted_for() {
        let (rng, mut passing) = (&mut seed::stream(1, &["status"]), 0);
        for _ in 0..3000 {
            let (scratch, mut streams) = (Scratch::new(), [String::new(), String::new()]);
            let ids = (0..rng.random_range(1..5)).map(|test| format!("t.py::test[{test}]")).collect_vec();
            let endings = ids.iter().map(|_| {
                let choices = if rng.random_bool(0.5) { &ENDINGS[..3] } else { &ENDINGS[..] };
                *choices.choose(rng).unwrap()
            });
            let endings = endings.collect_vec();
            for (id, (_, lines)) in ids.iter().zip(&endings) {
                streams[rng.random_range(0..2)] += &format!("plan {id}|");
                streams[rng.random_range(0..2)] += &format!("{}|", lines.replace("ID", id));
            }
            let run_error = *["", "", "", "", "broken", "counted 99", "collecting"].choose(rng).unwrap();
            streams[0] += run_error;
            for (name, stream) in ["a", "b"].iter().zip(streams) {
                files::write(&scratch.path().join(name), stream.replace(' ', "\t").replace('|', "\n")).unwrap();
            }
            let exit = [
                CommandExit::Success,
                CommandExit::Success,
                CommandExit::Success,
                CommandExit::Failure("1".into()),
                CommandExit::Lost,
            ]
            .choose(rng)
            .cloned();
            let stop = *[None, None, Some(StopReason::Budget), Some(StopReason::FailFast)].choose(rng).unwrap();
            let healed: HashSet<&str> = ids.iter().map(String::as_str).filter(|_| rng.random_bool(0.3)).collect();

            let has_run_one = endings.iter().any(|(ending, _)| !["skipped", "unrun"].contains(ending));
            let is_accounted_for = |(id, (ending, _)): (&String, &(&str, &str))| match *ending {
                "failed" | "crashed" => healed.contains(id.as_str()),
                "unrun" => stop == Some(StopReason::Budget) && has_run_one,
                _ => true,
            };
            let is_sound =
                run_error.is_empty() && exit == Some(CommandExit::Success) && stop != Some(StopReason::FailFast);
            let should_pass = is_sound && ids.iter().zip(&endings).all(is_accounted_for);
            let events = &Events::read(scratch.path()).unwrap();
            let status = RunStatus::decide(&RunFacts { events, exit: exit.unwrap(), stop, healed: healed.clone() });
            assert_eq!(
                status.passes().unwrap_or(false),
                should_pass,
                "{status:?} {endings:?} {stop:?} {healed:?} {run_error}"
            );
            passing += usize::from(should_pass);
        }
        assert!((300..1500).contains(&passing), "{passing}");
    }
}
