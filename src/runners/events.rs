//! What a runner says of its run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::files;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Skipped,
    Passed,
    Failed,
}

#[derive(Debug)]
pub struct Ended {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
}

/// What a runner tells of a test when it is being healed.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// Each with its message, and the line of Python or the Java method that failed.
    pub failures: Vec<[String; 2]>,
    /// It is blamed for the teardown of a fixture that it does not use.
    pub is_scapegoat: bool,
    pub log: String,
    /// Resources, each as `kind:name`.
    pub wrote: Vec<String>,
    pub used: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Events {
    /// The tests, or classes of them, that it meant to run.
    pub planned: Vec<String>,
    /// On the JVM, each case of a parameterized method ends under that method's id.
    pub ended: Vec<Ended>,
    pub notes: Vec<String>,
    /// A file of tests could not be loaded.
    pub is_broken: bool,
    /// In the order of their sources.
    pub listed: Vec<String>,
    pub details: HashMap<String, Detail>,
    /// The failures by the runner's own count, where it gives one.
    pub counted: usize,
    /// pytest's options, the folders that it imports the project from, and whether a plug-in shuffles its tests.
    pub words: Vec<String>,
    pub homes: Vec<String>,
    pub is_shuffled: bool,
    /// An earlier version was to run, and code of the working tree got in.
    pub is_foreign: bool,
}

impl Detail {
    pub fn message(&self) -> &str {
        self.failures.first().map_or("", |own| &own[0])
    }
}

impl Events {
    /// A process that was killed may have left half a line, which is passed over.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let mut events = Self::default();
        for file in files::entries(folder)? {
            let mut under_way = None;
            for line in files::read_lossy(&file)?.lines() {
                match line.split('\t').collect_vec()[..] {
                    ["plan", id] => events.planned.push(id.into()),
                    ["note", text] => events.notes.push(text.into()),
                    ["broken"] => events.is_broken = true,
                    ["counted", count] => events.counted += count.parse().unwrap_or(0),
                    ["word", word] => events.words.push(word.into()),
                    ["home", folder] => events.homes.push(folder.into()),
                    ["foreign"] => events.is_foreign = true,
                    ["listed", ref ids @ ..] => events.listed.extend(ids.iter().map(|id| (*id).into())),
                    ["shuffled"] => events.is_shuffled = true,
                    ["why", id, message, place, log] => {
                        let detail = events.details.entry(id.into()).or_default();
                        detail.failures.push([message, place].map(unescaped));
                        detail.log += &(unescaped(log) + "\n");
                    }
                    ["scapegoat", id] => events.details.entry(id.into()).or_default().is_scapegoat = true,
                    [kind @ ("wrote" | "used"), id, ref names @ ..] => {
                        let Detail { wrote, used, .. } = events.details.entry(id.into()).or_default();
                        if kind == "wrote" { wrote } else { used }.extend(names.iter().map(|name| unescaped(name)));
                    }
                    ["start", id] => under_way = Some(id.to_owned()),
                    ["done"] => under_way = None,
                    ["end", id, outcome, seconds] => {
                        under_way = None;
                        let outcome = match outcome {
                            "passed" => Outcome::Passed,
                            "failed" => Outcome::Failed,
                            _ => Outcome::Skipped,
                        };
                        events.ended.push(Ended { id: id.into(), outcome, seconds: seconds_in(seconds) });
                    }
                    _ => {}
                }
            }
            // It took the process with it.
            events.ended.extend(under_way.map(|id| Ended { id, outcome: Outcome::Failed, seconds: 0.0 }));
        }
        Ok(events)
    }

    pub fn has_failure(&self) -> bool {
        self.ended.iter().any(|test| test.outcome == Outcome::Failed)
    }

    /// Those of the ids of which nothing ended.
    pub fn not_run<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut begun = HashSet::new();
        for Ended { id, .. } in &self.ended {
            begun.extend(id.match_indices(['#', '$', ':']).map(|(end, _)| &id[..end]).chain([id.as_str()]));
        }
        ids.filter(|id| !begun.contains(id)).unique().collect()
    }
}

fn unescaped(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\n", "\n")).join("\\")
}

pub(super) fn seconds_in(text: &str) -> f64 {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0).unwrap_or(0.0)
}
