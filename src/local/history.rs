//! What earlier runs of `test` showed: each test's duration and failures, and the suite's order dependences.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::confidence::MOST_TIMES_LEFT_OUT;
use crate::episode::{CiHistory, RunningMeans, TestRecord, is_default};
use crate::heal::history::HealingHistory;
use crate::prioritize::build_model::Adaptation;
use crate::record::backtest::ScoredBuild;
use crate::repository::{History, HistoryEntry};
use crate::runners::{Events, Outcome, Precedence, TestResult};
use crate::subject::{Cycle, Run, TestIndex};

pub type TestHistory = History<KnownTest>;

/// A test that has been absent from this many runs counts for no shard and no measurement.
const RUNS_UNTIL_ABSENT: u32 = 50;

/// How many runs `replay` and `--confidence` can look back on.
const KEPT_BUILDS: usize = 1000;

/// A test's id and the signature of its failure.
pub type SeenFailure = (String, String);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KnownTest {
    /// Exponential moving averages over the test's runs.
    pub seconds: f64,
    pub failures: f64,
    pub last_run: u32,
    /// A state that has only those averages gets it with the test's next run.
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<TestRecord>,
    /// The last run that measured what it touches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured_in: Option<u32>,
    /// By `--confidence`, since its last run.
    #[serde(default, skip_serializing_if = "is_default")]
    times_left_out: u32,
}

impl KnownTest {
    fn record(&self) -> TestRecord {
        let running = RunningMeans { failures: self.failures, seconds: Some(self.seconds) };
        let rebuilt = || TestRecord::of_running_means(running, self.last_run as usize);
        self.record.clone().unwrap_or_else(rebuilt).with_running_means(running)
    }

    pub fn of_record(record: &TestRecord) -> Self {
        let (RunningMeans { seconds, failures }, last_run) =
            (record.running, record.last_cycle.map_or(0, |last| last + 1));
        let seconds = seconds.unwrap_or_default();
        Self { seconds, failures, last_run: last_run as u32, record: Some(record.clone()), ..Self::default() }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteRecord {
    /// How many test cases the last complete run had.
    pub cases: usize,
    /// These avoid the order dependences that have been found.
    pub precedences: BTreeSet<Precedence>,
    /// The last failure that was seen in the default order too. It is kept until its test passes.
    #[serde(rename = "failure_in_own_order")]
    pub failure_in_default_order: Option<SeenFailure>,
    /// What the model has learnt from this suite's failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adaptation: Option<Adaptation>,
    /// The latest runs, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<ScoredBuild>,
    /// The seconds that measuring coverage has cost beyond its share.
    #[serde(skip_serializing_if = "is_default")]
    pub coverage_debt: f64,
}

impl SuiteRecord {
    pub fn add_builds(&mut self, builds: impl IntoIterator<Item = ScoredBuild>) {
        self.builds.extend(builds);
        self.builds.drain(..self.builds.len().saturating_sub(KEPT_BUILDS));
    }
}

impl HistoryEntry for KnownTest {
    type Suite = SuiteRecord;
    const FILE_PREFIX: &str = "";
    const FORMAT_NAME: &str = "test state";

    fn last_run(&self) -> u32 {
        self.last_run
    }
}

/// All the results of one run that have the same id.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CombinedResult {
    pub id: String,
    pub has_failed: bool,
    pub seconds: f64,
    /// The run measured what it touches.
    pub is_measured: bool,
}

impl CombinedResult {
    pub fn as_run(&self, test: TestIndex) -> Run {
        Run { test, seconds: Some(self.seconds), failed: self.has_failed }
    }
}

/// Skipped tests are left out.
fn combine_by(events: &Events, id_of: fn(&TestResult) -> Option<&str>) -> Vec<CombinedResult> {
    let ran = events.results.iter().filter(|test| test.outcome != Outcome::Skipped);
    let ran = ran.filter_map(|test| Some((id_of(test)?, test))).sorted_by_key(|&(id, _)| id).collect_vec();
    ran.chunk_by(|a, b| a.0 == b.0)
        .map(|cases| CombinedResult {
            id: cases[0].0.into(),
            has_failed: cases.iter().any(|(_, case)| case.outcome == Outcome::Failed),
            seconds: cases.iter().map(|(_, case)| case.seconds).sum(),
            is_measured: cases.iter().any(|(_, case)| events.coverage.by_test.contains_key(&case.id)),
        })
        .collect()
}

pub fn combine_by_id(events: &Events) -> Vec<CombinedResult> {
    combine_by(events, |test| Some(&test.id))
}

/// A suite class runs as a whole, so it has a result of its own, with the time and the failures of all its members.
pub fn combine_by_suite(events: &Events) -> Vec<CombinedResult> {
    combine_by(events, |test| test.suite.as_deref())
}

impl TestHistory {
    /// The tests are numbered as the ids are.
    pub fn of_tests<'a>(&self, ids: impl Iterator<Item = &'a str>) -> CiHistory {
        let records = ids.map(|id| self.tests.get(id).map(KnownTest::record).unwrap_or_default());
        CiHistory::of_records(self.runs as usize, records.collect())
    }

    /// An id may come more than once, as when a script runs its tests under two versions of Python.
    pub fn record_run(&mut self, results: &[CombinedResult]) {
        let by_id = results.iter().into_group_map_by(|result| result.id.as_str()).into_iter().collect_vec();
        let mut past = self.of_tests(by_id.iter().map(|&(id, _)| id));
        let as_one = |(test, (_, own)): (TestIndex, &(&str, Vec<&CombinedResult>))| Run {
            failed: own.iter().any(|result| result.has_failed),
            ..own[0].as_run(test)
        };
        past.add(&Cycle { id: String::new(), runs: (0..).zip(&by_id).map(as_one).collect() });
        let run = self.begin_run();
        for (test, (id, own)) in (0..).zip(&by_id) {
            let earlier = self.tests.get(*id).and_then(|known| known.measured_in);
            let measured_in =
                own.iter().any(|result| result.is_measured && !result.has_failed).then_some(run).or(earlier);
            self.tests.insert((*id).into(), KnownTest { measured_in, ..KnownTest::of_record(past.of(test)) });
        }
        self.forget_removed_tests();
        self.suite
            .precedences
            .retain(|(first, second)| self.tests.contains_key(first) || self.tests.contains_key(second));
        let has_passed =
            |id: &str| by_id.iter().any(|(own, results)| *own == id && !results.iter().any(|own| own.has_failed));
        self.suite.failure_in_default_order.take_if(|(id, _)| has_passed(id));
    }

    /// Call it once a run has been recorded. A test that is overdue but was not in this run may have been removed, or may
    /// belong to another step of a script. It counts on, and so asks for whole runs only for a while.
    pub fn record_left_out(&mut self, ids: &HashSet<&String>) {
        for (id, known) in &mut self.tests {
            if ids.contains(id) || known.times_left_out >= MOST_TIMES_LEFT_OUT {
                known.times_left_out = known.times_left_out % (2 * MOST_TIMES_LEFT_OUT) + 1;
            }
        }
    }

    pub fn most_times_left_out(&self) -> u32 {
        self.tests.values().map(|known| known.times_left_out).max().unwrap_or_default()
    }

    /// Whether the test has run lately, and so is probably still in the suite.
    pub fn is_current(&self, known: &KnownTest) -> bool {
        self.runs.saturating_sub(known.last_run) < RUNS_UNTIL_ABSENT
    }

    /// The usual duration of a test, or of all the tests of a class.
    pub fn seconds_of(&self, id: &str) -> Option<f64> {
        // The ids of a class's members continue with `#` or `$`, and `%` is the next character after those.
        let members = self.tests.range(format!("{id}#")..format!("{id}%")).map(|(_, known)| known.seconds);
        self.tests.get(id).map(|known| known.seconds).or_else(|| members.sum1())
    }

    /// The precedences that `test` has found, followed by those that `heal` has found.
    pub fn all_precedences(&self, state_folder: &Path, runner_name: &str) -> Result<Vec<Precedence>> {
        let of_healing = HealingHistory::load(state_folder, runner_name)?.precedences();
        Ok(self.suite.precedences.iter().cloned().chain(of_healing).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::support::scratch::Scratch;

    fn saved_again(stored: &Value) -> Value {
        let scratch = Scratch::new();
        let path = scratch.write("pytest.json", stored.to_string());
        TestHistory::update(scratch.path(), "pytest", |_| {}).unwrap();
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
    }

    fn run_of(id: &str, outcome: Outcome, seconds: f64) -> [CombinedResult; 1] {
        [CombinedResult { id: id.into(), has_failed: outcome == Outcome::Failed, seconds, is_measured: false }]
    }

    #[test]
    fn a_stored_history_opens_whole_with_or_without_its_later_fields() {
        let tests = json!({"t.py::a": {"seconds": 0.5, "failures": 0.65, "last_run": 7}});
        assert_eq!(
            saved_again(&json!({"format_version": 1, "runs": 7, "tests": tests})),
            json!({"format_version": 1, "runs": 7, "tests": tests, "commits": [], "cases": 0, "precedences": [],
                "failure_in_own_order": null})
        );
        let full = json!({"format_version": 1, "runs": 7, "tests": tests, "commits": ["0a1b", "2c3d"], "cases": 9,
            "precedences": [["t.py::a", "t.py::b"]], "failure_in_own_order": ["t.py::a", "assert @ f()"]});
        assert_eq!(saved_again(&full), full);
    }

    #[test]
    fn a_state_with_averages_alone_gives_the_record_of_a_test_that_failed_once() {
        for passes in 0..4 {
            let mut history = TestHistory::default();
            let outcomes = [Outcome::Passed, Outcome::Failed].into_iter().chain(vec![Outcome::Passed; passes]);
            outcomes.for_each(|outcome| history.record_run(&run_of("a", outcome, 1.0)));
            let known = &history.tests["a"];
            let [whole, rebuilt] = [known.record(), KnownTest { record: None, ..known.clone() }.record()];
            let read = |own: TestRecord| {
                (own.cycles, own.last_failure, own.passes_since_failure, own.transitions, own.decayed)
            };
            assert_eq!(read(rebuilt), read(whole));
        }
    }

    #[test]
    fn a_test_is_forgotten_after_500_runs_without_it() {
        let mut history = TestHistory::default();
        history.record_run(&run_of("removed", Outcome::Failed, 2.0));
        (0..499).for_each(|_| history.record_run(&run_of("kept", Outcome::Passed, 1.0)));
        assert_eq!(history.seconds_of("removed"), Some(2.0));
        history.record_run(&run_of("kept", Outcome::Passed, 1.0));
        assert_eq!(history.tests.keys().collect_vec(), ["kept"]);
    }
}
