//! What a runner says of its run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::support::files;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Skipped,
    Passed,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct Ended {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// Tests of one process have the same number.
    pub process: usize,
    /// The suite class that it ran in, apart from its own class.
    pub suite: Option<String>,
}

/// What a runner tells of a test when it is being healed.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// Each with its message, and the line of Python or the Java method that failed.
    pub failures: Vec<[String; 2]>,
    /// It is blamed for the teardown of a fixture that it does not use.
    pub is_blamed_for_teardown: bool,
    pub skipped_subtests: usize,
    pub log: String,
    /// Resources, each as `kind:name`.
    pub wrote: Vec<String>,
    pub used: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Events {
    /// The tests, or classes of them, that it meant to run.
    pub planned: Vec<String>,
    /// The planned classes that it went through to their end.
    pub completed: HashSet<String>,
    /// In the order of their ends. On the JVM, each case of a parameterized method ends under that method's id.
    pub ended: Vec<Ended>,
    pub notes: Vec<String>,
    /// A file of tests could not be loaded, or a process died outside any test.
    pub is_broken: bool,
    /// The order that the tests have without us. A class that did not start stands for its tests.
    pub own_order: Vec<String>,
    /// Classes that a selection left out before they had a place in that order.
    pub unselected: Vec<String>,
    pub details: HashMap<String, Detail>,
    /// The failures by the runner's own count, where it gives one.
    pub counted: usize,
    /// pytest's options, the folders that it imports the project from, and whether a plug-in shuffles its tests.
    pub options: Vec<String>,
    pub import_folders: Vec<String>,
    pub is_shuffled: bool,
    /// An earlier version was to run, and code of the working tree got in.
    pub is_foreign: bool,
}

/// The part of the events that belongs to one process.
#[derive(Default)]
struct Process {
    /// Each with the time of its end.
    ended: Vec<(u64, Ended)>,
    under_way: Vec<String>,
    is_collecting: bool,
}

impl Detail {
    pub fn message(&self) -> &str {
        self.failures.first().map_or("", |own| &own[0])
    }
}

impl Events {
    /// Each process has a file. One that was killed may have left half a line, which is passed over.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let (mut events, mut by_process, mut overturned) = (Self::default(), Vec::new(), Vec::new());
        for (number, file) in files::entries(folder)?.iter().enumerate() {
            let mut process = Process::default();
            for line in files::read_lossy(file)?.lines() {
                match line.split('\t').collect_vec()[..] {
                    ["overturned", id] => overturned.push(id.to_owned()),
                    ref fields => {
                        process.take(fields);
                        events.take(fields);
                    }
                }
            }
            events.is_broken |= process.is_collecting;
            by_process.push(process.into_ended(number));
        }
        events.ended = by_process.into_iter().kmerge_by(|a, b| a.0 < b.0).map(|(_, test)| test).collect();
        // The project's own rerun made it pass, and has an end of its own.
        for id in overturned {
            if let Some(at) = events.ended.iter().position(|test| test.id == id && test.outcome == Outcome::Failed) {
                events.ended.remove(at);
            }
        }
        // Every worker of a parallel run tells these.
        for ids in [&mut events.planned, &mut events.own_order] {
            *ids = std::mem::take(ids).into_iter().unique().collect();
        }
        Ok(events)
    }

    fn take(&mut self, fields: &[&str]) {
        match *fields {
            ["plan", id] => self.planned.push(id.into()),
            ["ran", class] => drop(self.completed.insert(class.into())),
            ["own", id] => self.own_order.push(id.into()),
            ["unselected", class] => self.unselected.push(class.into()),
            ["note", text] => self.notes.push(text.into()),
            ["broken"] => self.is_broken = true,
            ["counted", count] => self.counted += count.parse().unwrap_or(0),
            ["word", word] => self.options.push(word.into()),
            ["home", folder] => self.import_folders.push(folder.into()),
            ["foreign"] => self.is_foreign = true,
            ["shuffled"] => self.is_shuffled = true,
            ["why", id, message, place, log] => {
                let detail = self.detail(id);
                detail.failures.push([message, place].map(unescaped));
                detail.log += &(unescaped(log) + "\n");
            }
            ["blamed-for-teardown", id] => self.detail(id).is_blamed_for_teardown = true,
            ["skipped-subtest", id] => self.detail(id).skipped_subtests += 1,
            ["wrote", id, ref names @ ..] => self.detail(id).wrote.extend(names.iter().map(|name| unescaped(name))),
            ["used", id, ref names @ ..] => self.detail(id).used.extend(names.iter().map(|name| unescaped(name))),
            _ => {}
        }
    }

    fn detail(&mut self, id: &str) -> &mut Detail {
        self.details.entry(id.into()).or_default()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Ended> {
        self.ended.iter().filter(|test| test.outcome == Outcome::Failed)
    }

    pub fn has_failure(&self) -> bool {
        self.failures().next().is_some()
    }

    pub fn has_unseen_failure(&self) -> bool {
        self.counted > self.failures().count()
    }

    /// What a run of this length spent on other things than the tests of its busiest process.
    pub fn startup_seconds(&self, wall_seconds: f64) -> f64 {
        let by_process = self.ended.iter().map(|test| (test.process, test.seconds)).into_grouping_map().sum();
        let (all, busiest) = (by_process.values().sum::<f64>(), by_process.values().copied().fold(0.0, f64::max));
        wall_seconds - if all < wall_seconds { all } else { busiest.min(wall_seconds) }
    }

    /// The planned tests that did not end, and the planned classes that were not completed.
    pub fn not_run(&self) -> Vec<&str> {
        let ended: HashSet<&String> = self.ended.iter().map(|test| &test.id).chain(&self.completed).collect();
        self.planned.iter().filter(|id| !ended.contains(id)).map(String::as_str).collect()
    }
}

impl Process {
    fn take(&mut self, fields: &[&str]) {
        match *fields {
            ["collecting"] => self.is_collecting = true,
            ["collected"] => self.is_collecting = false,
            ["start", id] => self.under_way.push(id.into()),
            ["done"] => (self.under_way, self.is_collecting) = (Vec::new(), false),
            ["end", id, outcome, seconds, ref rest @ ..] => {
                if let Some(at) = self.under_way.iter().position(|started| started == id) {
                    self.under_way.swap_remove(at);
                }
                let outcome = match outcome {
                    "passed" => Outcome::Passed,
                    "skipped" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                let time = rest.first().and_then(|millis| millis.parse().ok()).unwrap_or(0);
                let suite = rest.get(1).filter(|suite| !suite.is_empty()).map(|suite| (*suite).into());
                self.ended
                    .push((time, Ended { id: id.into(), outcome, seconds: seconds_in(seconds), suite, process: 0 }));
            }
            _ => {}
        }
    }

    /// A test that is still under way took the process with it.
    fn into_ended(self, process: usize) -> impl Iterator<Item = (u64, Ended)> {
        let last = self.ended.last().map_or(0, |(time, _)| *time);
        let crashed = self
            .under_way
            .into_iter()
            .map(move |id| (last, Ended { id, outcome: Outcome::Failed, ..Ended::default() }));
        self.ended.into_iter().chain(crashed).map(move |(time, test)| (time, Ended { process, ..test }))
    }
}

fn unescaped(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\n", "\n")).join("\\")
}

pub(super) fn seconds_in(text: &str) -> f64 {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0).unwrap_or(0.0)
}
