//! What a runner reports about its run.
//!
//! Each process of the runner appends lines of tab-separated fields to a file of its own. A simple helper needs only
//! these lines, and the two `read_line` functions below and `coverage_events.rs` have the rest:
//!
//! ```text
//! plan   ID                                  the runner means to run this test or class
//! start  ID                                  if no `end` follows, the test has killed its process
//! end    ID  passed|failed|skipped  SECONDS  [MILLISECONDS SINCE 1970]  [SUITE CLASS]
//! ```

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::coverage_events::CoverageEvents;
use crate::support::files;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Skipped,
    Passed,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct TestResult {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// Tests that ran in the same process have the same number.
    pub process: usize,
    /// The suite class that the test ran in, if that is not its own class.
    pub suite: Option<String>,
}

/// What a runner reports about a test besides its outcome.
#[derive(Clone, Debug, Default)]
pub struct TestDetail {
    pub failures: Vec<FailureMessage>,
    /// pytest blamed the test for the failed teardown of a fixture that it does not use.
    pub is_blamed_for_teardown: bool,
    pub skipped_subtests: usize,
    pub log: String,
    /// The resources that the test changed, each as `kind:name`.
    pub wrote: Vec<String>,
    /// The resources that it only used.
    pub used: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FailureMessage {
    pub message: String,
    /// The line of Python or the Java method that failed.
    pub location: String,
}

#[derive(Debug, Default)]
pub struct Events {
    /// The tests, or classes of tests, that the runner meant to run.
    pub planned: Vec<String>,
    /// The planned classes that ran to their end.
    pub completed_classes: HashSet<String>,
    /// In the order in which they ended. On the JVM, every case of a parameterized method has that method's id.
    pub results: Vec<TestResult>,
    /// Sentences for the user.
    pub notes: Vec<String>,
    /// A file of tests could not be loaded, or a process died outside any test.
    pub has_error_outside_tests: bool,
    /// The order that the tests have without firstfail. A class that did not start stands for its tests.
    pub default_order: Vec<String>,
    /// The classes that a selection left out before they got a position in the default order.
    pub unselected: Vec<String>,
    /// The tests or classes that the runner left out because it was told that they need not run.
    pub left_out: Vec<String>,
    /// The runner's own JUnit report of the whole run.
    pub report_file: Option<PathBuf>,
    /// For a runner that writes a report of each class, the folder of that.
    pub report_folders: HashMap<String, PathBuf>,
    /// pytest's root folder, from the repository's.
    pub root_folder: String,
    pub coverage: CoverageEvents,
    pub details: HashMap<String, TestDetail>,
    /// The runner's own count of failures, where it gives one.
    pub runner_failure_count: usize,
    /// The words of pytest's command that are options, and not paths of tests.
    pub options: Vec<String>,
    /// The folders from which pytest imported the project.
    pub import_folders: Vec<String>,
    /// A plug-in shuffles the tests.
    pub is_shuffled: bool,
    /// The tests ran in a copy of an earlier commit, but imported code from the working tree.
    pub has_imported_working_tree: bool,
}

/// The part of the events that belongs to one process.
#[derive(Default)]
struct ProcessEvents {
    results: Vec<TimedResult>,
    running: Vec<String>,
    is_collecting: bool,
}

struct TimedResult {
    end_millis: u64,
    result: TestResult,
}

impl TestDetail {
    /// The message of the first failure.
    pub fn message(&self) -> &str {
        self.failures.first().map_or("", |failure| &failure.message)
    }
}

impl Events {
    /// Reads every file in the folder. A process that was killed may have left half a line, which is ignored.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let (mut events, mut results_by_process, mut passed_on_retry) = (Self::default(), Vec::new(), Vec::new());
        for (number, file) in files::entries(folder)?.iter().enumerate() {
            let (mut process, mut place_numbers) = (ProcessEvents::default(), HashMap::new());
            for line in files::read_lossy(file)?.lines() {
                match line.split('\t').collect_vec()[..] {
                    ["overturned", id] => passed_on_retry.push(id.to_owned()),
                    ref fields => {
                        process.read_line(fields);
                        events.read_line(fields);
                        events.coverage.read_line(fields, &mut place_numbers);
                    }
                }
            }
            events.has_error_outside_tests |= process.is_collecting;
            results_by_process.push(process.into_results(number));
        }
        let merged = results_by_process.into_iter().kmerge_by(|a, b| a.end_millis < b.end_millis);
        events.results = merged.map(|timed| timed.result).collect();
        // The project's own retry made these pass, and is reported as a result of its own.
        for id in passed_on_retry {
            if let Some(index) = events.results.iter().position(|test| test.id == id && test.outcome == Outcome::Failed)
            {
                events.results.remove(index);
            }
        }
        // Every worker of a parallel run reports these.
        for ids in [&mut events.planned, &mut events.default_order, &mut events.left_out] {
            *ids = std::mem::take(ids).into_iter().unique().collect();
        }
        Ok(events)
    }

    fn read_line(&mut self, fields: &[&str]) {
        match *fields {
            ["plan", id] => self.planned.push(id.into()),
            ["ran", class] => drop(self.completed_classes.insert(class.into())),
            ["own", id] => self.default_order.push(id.into()),
            ["unselected", class] => self.unselected.push(class.into()),
            ["left-out", id] => self.left_out.push(id.into()),
            ["report", file, root] => (self.report_file, self.root_folder) = (Some(file.into()), root.into()),
            ["class-report", folder, class] => drop(self.report_folders.insert(class.into(), folder.into())),
            ["note", text] => self.notes.push(text.into()),
            ["broken"] => self.has_error_outside_tests = true,
            ["counted", count] => self.runner_failure_count += count.parse().unwrap_or(0),
            ["word", word] => self.options.push(word.into()),
            ["home", folder] => self.import_folders.push(folder.into()),
            ["foreign"] => self.has_imported_working_tree = true,
            ["shuffled"] => self.is_shuffled = true,
            ["why", id, message, location, log] => {
                let detail = self.detail(id);
                detail.failures.push(FailureMessage { message: unescaped(message), location: unescaped(location) });
                detail.log += &(unescaped(log) + "\n");
            }
            ["blamed-for-teardown", id] => self.detail(id).is_blamed_for_teardown = true,
            ["skipped-subtest", id] => self.detail(id).skipped_subtests += 1,
            ["wrote", id, ref names @ ..] => self.detail(id).wrote.extend(names.iter().map(|name| unescaped(name))),
            ["used", id, ref names @ ..] => self.detail(id).used.extend(names.iter().map(|name| unescaped(name))),
            _ => {}
        }
    }

    fn detail(&mut self, id: &str) -> &mut TestDetail {
        self.details.entry(id.into()).or_default()
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.results.iter().filter(|test| test.outcome == Outcome::Failed)
    }

    /// A skipped test does not count.
    pub fn has_run_a_test(&self) -> bool {
        self.results.iter().any(|test| test.outcome != Outcome::Skipped)
    }

    pub fn has_failure(&self) -> bool {
        self.failures().next().is_some()
    }

    /// Whether the runner counted more failures than our helper saw.
    pub fn has_unseen_failure(&self) -> bool {
        self.runner_failure_count > self.failures().count()
    }

    /// The part of the run's duration that was not spent in tests. In a parallel run, the busiest process counts.
    pub fn startup_seconds(&self, wall_seconds: f64) -> f64 {
        let by_process = self.results.iter().map(|test| (test.process, test.seconds)).into_grouping_map().sum();
        let (all, busiest) = (by_process.values().sum::<f64>(), by_process.values().copied().fold(0.0, f64::max));
        wall_seconds - if all < wall_seconds { all } else { busiest.min(wall_seconds) }
    }

    /// The planned tests that have no result, and the planned classes that were not completed.
    pub fn not_run(&self) -> Vec<&str> {
        let done: HashSet<&String> = self.results.iter().map(|test| &test.id).chain(&self.completed_classes).collect();
        self.planned.iter().filter(|id| !done.contains(id)).map(String::as_str).collect()
    }
}

impl ProcessEvents {
    fn read_line(&mut self, fields: &[&str]) {
        match *fields {
            ["collecting"] => self.is_collecting = true,
            ["collected"] => self.is_collecting = false,
            ["start", id] => self.running.push(id.into()),
            ["done"] => (self.running, self.is_collecting) = (Vec::new(), false),
            ["end", id, outcome, seconds, ref rest @ ..] => {
                if let Some(index) = self.running.iter().position(|started| started == id) {
                    self.running.swap_remove(index);
                }
                let outcome = match outcome {
                    "passed" => Outcome::Passed,
                    "skipped" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                let end_millis = rest.first().and_then(|millis| millis.parse().ok()).unwrap_or(0);
                let suite = rest.get(1).filter(|suite| !suite.is_empty()).map(|suite| (*suite).into());
                let result = TestResult { id: id.into(), outcome, seconds: parse_seconds(seconds), suite, process: 0 };
                self.results.push(TimedResult { end_millis, result });
            }
            _ => {}
        }
    }

    /// A test that is still running has killed its process, and so has failed.
    fn into_results(mut self, process: usize) -> Vec<TimedResult> {
        let end_millis = self.results.last().map_or(0, |last| last.end_millis);
        for id in self.running {
            let result = TestResult { id, outcome: Outcome::Failed, ..TestResult::default() };
            self.results.push(TimedResult { end_millis, result });
        }
        self.results.iter_mut().for_each(|timed| timed.result.process = process);
        self.results
    }
}

fn unescaped(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\n", "\n")).join("\\")
}

fn parse_seconds(text: &str) -> f64 {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0).unwrap_or(0.0)
}
