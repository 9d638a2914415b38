//! What earlier runs of `heal` showed: the lasting part of the test graph, and which failures are known to be flaky.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::repository::{History, HistoryEntry};
use crate::runners::Precedence;

/// How many groups of tests that failed together are kept.
const MAX_FAILING_GROUPS: usize = 50;

pub type HealingHistory = History<HealingRecord>;

/// A failure's signature and its culprit's id, which an intermittent failure lacks. Failures are told apart by these
/// because a test that is flaky in one way may still catch a fault in another.
pub type FailureKey = (String, Option<String>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HealingRecord {
    pub seconds: f64,
    pub runs: u32,
    pub flakes: u32,
    pub last_run: u32,
    /// The resources that the test changed, each as `kind:name`.
    pub wrote: BTreeSet<String>,
    /// The resources that it only used.
    pub used: BTreeSet<String>,
    /// The failures that are known to be flaky, because no change caused them.
    pub known: BTreeSet<FailureKey>,
    /// Those of the known failures that the user vouched for with `--accept`.
    pub accepted: BTreeSet<FailureKey>,
    pub culprits: Vec<Culprit>,
    /// For a suspected regression, the commit before the suspected change. Later runs keep comparing with it.
    pub suspected_since: Option<String>,
    /// The same for a failure that no attempt healed, with the number of that run. It expires, since most get fixed.
    pub failing_since: Option<(String, u32)>,
    /// The signatures of the attempts that failed before a known failure was healed.
    #[serde(rename = "seen")]
    pub seen_signatures: BTreeSet<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HealingSuiteRecord {
    /// The flaky tests of each recent run that had several.
    pub failed_together: Vec<Vec<String>>,
    /// A digest of the sources in the first run for which git knew no earlier version.
    #[serde(rename = "first_sources")]
    pub first_source_digest: Option<String>,
}

impl HistoryEntry for HealingRecord {
    type Suite = HealingSuiteRecord;
    const FILE_PREFIX: &str = "heal-";
    const FORMAT_NAME: &str = "healing state";

    fn last_run(&self) -> u32 {
        self.last_run
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CulpritRole {
    /// The test fails after it, and passes alone.
    Polluter,
    /// The test passes after it, and fails alone.
    StateSetter,
}

impl CulpritRole {
    pub const ALL: [Self; 2] = [Self::Polluter, Self::StateSetter];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Culprit {
    pub id: String,
    pub role: CulpritRole,
    /// A test that undoes the pollution.
    pub cleaner: Option<String>,
    /// A shell command that was seen to reproduce the failure.
    pub command: Option<String>,
}

impl HealingHistory {
    pub fn end_run(&mut self, flaky_tests: Vec<String>) {
        self.forget_removed_tests();
        let groups = &mut self.suite.failed_together;
        if flaky_tests.len() > 1 {
            groups.push(flaky_tests);
        }
        groups.drain(..groups.len().saturating_sub(MAX_FAILING_GROUPS));
    }

    /// Replaces the stored history with that of a run which started from `at_start`. Another run may have ended in
    /// between, so the tests that only it ran are kept, and so are the regressions that it suspected.
    pub fn merge_run(&mut self, at_start: &Self, at_end: Self) {
        let stored = std::mem::replace(self, at_end);
        for (id, theirs) in stored.tests {
            let earlier_suspicion = at_start.tests.get(&id).and_then(|record| record.suspected_since.as_ref());
            let new_suspicion = theirs.suspected_since.clone().filter(|commit| Some(commit) != earlier_suspicion);
            let record = self.tests.entry(id).or_insert(theirs);
            record.suspected_since = record.suspected_since.take().or(new_suspicion);
        }
        self.forget_removed_tests();
    }

    pub fn culprits(&self, test: &str, role: CulpritRole) -> impl Iterator<Item = &Culprit> {
        self.tests.get(test).into_iter().flat_map(|record| &record.culprits).filter(move |culprit| culprit.role == role)
    }

    /// Puts each victim before its polluters, and each brittle test after its state-setter. The culprits of suspected
    /// regressions are never recorded, since avoiding them would hide the regression.
    pub fn precedences(&self) -> Vec<Precedence> {
        let of_test = |test: &String| {
            let polluters =
                self.culprits(test, CulpritRole::Polluter).map(|polluter| (test.clone(), polluter.id.clone()));
            let setter = self.culprits(test, CulpritRole::StateSetter).last();
            polluters.chain(setter.map(|setter| (setter.id.clone(), test.clone()))).collect_vec()
        };
        self.tests.keys().flat_map(of_test).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::support::scratch::Scratch;

    fn first_format() -> Value {
        let victim = json!({"seconds": 0.25, "runs": 3, "flakes": 1, "last_run": 3, "wrote": ["env:TZ"],
            "used": ["name:f"], "known": [["busy @ f()", null], ["no @ g()", "t.py::b"]],
            "suspected_since": "0a1b", "failing_since": ["2c3d", 2],
            "culprits": [{"id": "t.py::b", "role": "state-setter", "cleaner": null, "command": "pytest t.py::a"}],
            "seen": ["busy @ f()"]});
        json!({"format_version": 1, "runs": 3, "tests": {"t.py::a": victim},
            "failed_together": [["t.py::a", "t.py::c"]], "commits": ["0a1b", "2c3d"], "first_sources": "4e5f"})
    }

    #[test]
    fn a_stored_history_opens_whole_with_or_without_its_later_fields() {
        for accepted in [None, Some(json!([["busy @ f()", null]]))] {
            let (scratch, mut stored) = (Scratch::new(), first_format());
            if let Some(accepted) = &accepted {
                stored["tests"]["t.py::a"]["accepted"] = accepted.clone();
            }
            let path = scratch.write("heal-pytest.json", stored.to_string());
            HealingHistory::update(scratch.path(), "pytest", |history| {
                assert_eq!(history.precedences(), [("t.py::b".into(), "t.py::a".into())]);
            })
            .unwrap();
            stored["tests"]["t.py::a"]["accepted"] = accepted.unwrap_or(json!([]));
            assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap(), stored);
        }
    }

    #[test]
    fn a_run_keeps_the_suspicions_of_one_that_ended_meanwhile_but_not_those_that_it_cleared() {
        let history = |tests: &[(&str, Option<&str>)]| {
            let mut history = HealingHistory::default();
            for (id, commit) in tests {
                history.tests.entry((*id).into()).or_default().suspected_since = commit.map(String::from);
            }
            history
        };
        let at_start = history(&[("cleared", Some("old")), ("shared", None)]);
        let mut stored = history(&[("cleared", Some("old")), ("shared", Some("new")), ("theirs", None)]);
        stored.merge_run(&at_start, history(&[("cleared", None), ("ours", Some("new")), ("shared", None)]));
        let merged = stored.tests.iter().map(|(id, record)| (id.as_str(), record.suspected_since.as_deref()));
        assert_eq!(
            merged.collect_vec(),
            [("cleared", None), ("ours", Some("new")), ("shared", Some("new")), ("theirs", None)]
        );
    }
}
