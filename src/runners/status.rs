//! Decides how a run of `test` or `heal` ends, for every runner. Success needs evidence of every test.

use std::collections::HashSet;
use std::process::ExitStatus;

use anyhow::{Result, bail};

use super::{Events, Outcome};

/// How the user's command ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Exit {
    /// Or with the status that its runner always has after a stop.
    Success,
    /// With its status in words.
    Failure(String),
    /// An attempt at healing took its process down.
    Lost,
}

/// Why we asked the runner to start no more tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Budget,
    FailFast,
}

pub struct Evidence<'a> {
    pub events: &'a Events,
    pub exit: Exit,
    pub stop: Option<Stop>,
    pub healed: HashSet<&'a str>,
}

#[derive(Debug, PartialEq)]
pub struct Status {
    pub has_failed_test: bool,
    /// What is wrong with the run apart from its failed tests. Most runners end with an error for those too.
    pub problem: Option<String>,
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        if status.success() { Self::Success } else { Self::Failure(status.to_string()) }
    }
}

impl Status {
    pub fn decide(evidence: &Evidence) -> Self {
        let events = evidence.events;
        let has_unhealed = events.failures().any(|test| !evidence.healed.contains(test.id.as_str()));
        Self { has_failed_test: has_unhealed || events.has_unseen_failure(), problem: problem(evidence) }
    }

    /// Whether the run passes, for status 0 or 1. An error is status 2.
    pub fn passes(&self) -> Result<bool> {
        match &self.problem {
            Some(problem) if !self.has_failed_test => bail!("{problem}"),
            _ => Ok(!self.has_failed_test),
        }
    }
}

fn problem(Evidence { events, exit, stop, .. }: &Evidence) -> Option<String> {
    let not_run = events.not_run();
    let has_run_a_test = events.ended.iter().any(|test| test.outcome != Outcome::Skipped);
    let is_complete = not_run.is_empty() && !events.ended.is_empty();
    Some(match (exit, stop, not_run.first()) {
        (Exit::Lost, ..) => {
            "an attempt hung or ended the process of the first run, so its status is unknown; raise --time, \
            or run the failed tests alone"
                .into()
        }
        (Exit::Failure(status), ..) => {
            format!("the command ended with {status}, and not for a failed test alone; see its output")
        }
        _ if events.is_broken => {
            "some tests could not be loaded, or their process died; see the command's output".into()
        }
        _ if events.has_unseen_failure() => {
            "tests failed that firstfail cannot see, such as TestNG's; see the command's output".into()
        }
        (_, Some(Stop::Budget), _) if has_run_a_test || is_complete => return None,
        (_, Some(Stop::Budget), _) => {
            "the budget ran out before any test had run; raise --budget, or build first".into()
        }
        (_, Some(Stop::FailFast), _) => "the run stopped at its first failure".into(),
        (_, None, Some(id)) => {
            format!("the command ended before {id} had run, and left out {} in all; see its output", not_run.len())
        }
        (Exit::Success, None, None) => return None,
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

    /// What may become of a planned test, with the lines that its runner then writes.
    const FATES: [(&str, &str); 8] = [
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
            let fates = ids.iter().map(|_| {
                let choices = if rng.random_bool(0.5) { &FATES[..3] } else { &FATES[..] };
                *choices.choose(rng).unwrap()
            });
            let fates = fates.collect_vec();
            for (id, (_, lines)) in ids.iter().zip(&fates) {
                streams[rng.random_range(0..2)] += &format!("plan {id}|");
                streams[rng.random_range(0..2)] += &format!("{}|", lines.replace("ID", id));
            }
            let trouble = *["", "", "", "", "broken", "counted 99", "collecting"].choose(rng).unwrap();
            streams[0] += trouble;
            for (name, stream) in ["a", "b"].iter().zip(streams) {
                files::write(&scratch.path().join(name), stream.replace(' ', "\t").replace('|', "\n")).unwrap();
            }
            let exit = [Exit::Success, Exit::Success, Exit::Success, Exit::Failure("1".into()), Exit::Lost]
                .choose(rng)
                .cloned();
            let stop = *[None, None, Some(Stop::Budget), Some(Stop::FailFast)].choose(rng).unwrap();
            let healed: HashSet<&str> = ids.iter().map(String::as_str).filter(|_| rng.random_bool(0.3)).collect();

            let has_run_one = fates.iter().any(|(fate, _)| !["skipped", "unrun"].contains(fate));
            let is_accounted_for = |(id, (fate, _)): (&String, &(&str, &str))| match *fate {
                "failed" | "crashed" => healed.contains(id.as_str()),
                "unrun" => stop == Some(Stop::Budget) && has_run_one,
                _ => true,
            };
            let is_sound = trouble.is_empty() && exit == Some(Exit::Success) && stop != Some(Stop::FailFast);
            let should_pass = is_sound && ids.iter().zip(&fates).all(is_accounted_for);
            let events = &Events::read(scratch.path()).unwrap();
            let status = Status::decide(&Evidence { events, exit: exit.unwrap(), stop, healed: healed.clone() });
            assert_eq!(
                status.passes().unwrap_or(false),
                should_pass,
                "{status:?} {fates:?} {stop:?} {healed:?} {trouble}"
            );
            passing += usize::from(should_pass);
        }
        assert!((300..1500).contains(&passing), "{passing}");
    }
}
