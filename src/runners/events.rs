//! What a runner says of its run.

use std::collections::HashSet;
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

#[derive(Debug, Default)]
pub struct Events {
    /// The tests, or classes of them, that it meant to run.
    pub planned: Vec<String>,
    /// On the JVM, each case of a parameterized method ends under that method's id.
    pub ended: Vec<Ended>,
    pub notes: Vec<String>,
    /// A file of tests could not be loaded.
    pub is_broken: bool,
}

impl Events {
    /// A process that was killed may have left half a line, which is passed over.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let mut events = Self::default();
        for file in files::entries(folder)? {
            let mut under_way = None;
            for line in String::from_utf8_lossy(&files::read(&file)?).lines() {
                match line.split('\t').collect_vec()[..] {
                    ["plan", id] => events.planned.push(id.into()),
                    ["note", text] => events.notes.push(text.into()),
                    ["broken"] => events.is_broken = true,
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

pub(super) fn seconds_in(text: &str) -> f64 {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0).unwrap_or(0.0)
}
