//! Finds the tests, times them, and leaves out those that do not pass reliably.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use statrs::statistics::{Data, Median};

use super::events::{Outcome, TestResult, container_failures, results};
use super::project::Project;
use super::tsv::{self, TsvRow};
use super::worker::Worker;
use crate::support::progress::Progress;
use crate::support::seed;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Suite {
    /// By JUnit's unique id.
    pub tests: BTreeMap<String, MeasuredTest>,
    /// Unique ids that must not run again, since they hang or end the JVM.
    #[serde(rename = "banned")]
    pub never_run: BTreeSet<String>,
    /// Classes that could not run at all, and why.
    pub broken: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MeasuredTest {
    /// The class through which the test is run.
    pub root: String,
    pub class: String,
    pub method: String,
    pub name: String,
    nanos: Vec<f64>,
    pub left_out: Option<String>,
}

impl MeasuredTest {
    pub fn seconds(&self) -> f64 {
        (Data::new(self.nanos.clone()).median() / 1e3).round() / 1e6
    }
}

impl Suite {
    pub fn kept(&self) -> impl Iterator<Item = (&String, &MeasuredTest)> {
        self.tests.iter().filter(|(_, test)| test.left_out.is_none())
    }

    pub fn roots(&self) -> Vec<String> {
        self.kept().map(|(_, test)| test.root.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The first reason given is the one kept.
    pub fn leave_out(&mut self, unique_id: &str, reason: &str) {
        if let Some(test) = self.tests.get_mut(unique_id) {
            test.left_out.get_or_insert_with(|| reason.into());
        }
    }

    pub fn worker<'a>(&self, project: &'a Project, classes: &[String], jvm_args: &[String]) -> Result<Worker<'a>> {
        let mut worker = Worker::new(project, jvm_args);
        worker.send_to_every_jvm("classes", classes)?;
        worker.send_to_every_jvm("skip", &self.never_run.iter().cloned().collect::<Vec<_>>())?;
        worker.load(None)?;
        Ok(worker)
    }

    /// Runs a class, again without any test that hangs. Tests that do not pass are left out for `reason`.
    pub fn run_class(
        &mut self,
        worker: &mut Worker,
        command: &str,
        root: &str,
        limit: Duration,
        reason: &str,
    ) -> Result<Vec<TsvRow>> {
        let events = loop {
            let reply = worker.ask(command, &[root.into()], |_| limit)?;
            if reply.complete {
                break reply.events;
            }
            let stuck = format!("ran over {} s or ended the JVM", limit.as_secs());
            match reply.running_test {
                Some(running_test) if self.never_run.insert(method_of(&running_test).into()) => {
                    let method = method_of(&running_test);
                    worker.send_to_every_jvm("skip", &[method.into()])?;
                    self.tests.entry(running_test.clone()).or_insert_with(|| MeasuredTest {
                        root: root.into(),
                        name: last_segment(method),
                        ..MeasuredTest::default()
                    });
                    let affected: Vec<_> = self.tests.keys().filter(|id| id.starts_with(method)).cloned().collect();
                    affected.iter().for_each(|id| self.leave_out(id, &stuck));
                }
                _ => {
                    self.broken.insert(root.into(), stuck);
                    break Vec::new();
                }
            }
        };
        let passed: BTreeSet<&str> =
            results(&events).filter(TestResult::has_passed).map(|result| result.unique_id).collect();
        let broken: Vec<&str> = container_failures(&events).map(|broken| broken.container).collect();
        for (id, test) in self.tests.iter_mut().filter(|(_, test)| test.root == root) {
            if !passed.contains(id.as_str()) || broken.iter().any(|container| id.starts_with(container)) {
                test.left_out.get_or_insert_with(|| reason.into());
            }
        }
        Ok(events)
    }

    fn discover(&mut self, root: &str, events: &[TsvRow]) {
        for TestResult { unique_id, class, method, name, outcome, message, .. } in results(events) {
            let left_out = match outcome {
                Outcome::Passed => None,
                Outcome::Skipped => Some("skipped".into()),
                Outcome::Failed => Some(format!("fails on the unchanged program: {}", exception_name(message))),
            };
            let [root, class, method, name] = [root, class, method, name].map(String::from);
            self.tests.entry(unique_id.into()).or_insert(MeasuredTest {
                root,
                class,
                method,
                name,
                nanos: Vec::new(),
                left_out,
            });
        }
        for broken in container_failures(events) {
            self.broken.insert(root.into(), format!("its set-up fails: {}", exception_name(broken.message)));
        }
    }
}

/// One run to warm up, then timed runs with the classes shuffled, all without instrumentation.
pub fn measure(project: &Project, classes: &[String]) -> Result<Suite> {
    let options = project.options;
    let limit = Duration::from_secs(options.test_timeout.into());
    let progress = Progress::new(&project.label("durations"), classes.len() * (1 + options.repeats as usize));
    let mut suite = Suite::default();
    let mut worker = suite.worker(project, classes, &[])?;
    for root in classes {
        let events = suite.run_class(&mut worker, "run", root, limit, "")?;
        suite.discover(root, &events);
        progress.step();
    }
    let mut random = seed::stream(options.seed, &["class order"]);
    for _ in 0..options.repeats {
        let mut roots = suite.roots();
        (roots.len()..classes.len()).for_each(|_| progress.step());
        roots.shuffle(&mut random);
        for root in &roots {
            let events = suite.run_class(&mut worker, "run", root, limit, "flaky: does not pass when repeated")?;
            for result in results(&events) {
                if let Some(test) = suite.tests.get_mut(result.unique_id).filter(|test| test.root == *root) {
                    test.nanos.push(tsv::number(result.nanos)?);
                }
            }
            progress.step();
        }
    }
    ensure!(
        suite.kept().next().is_some(),
        "none of the {} tests found in {} passes; check that the project's own build passes them, with JUnit 3, 4 or 5",
        suite.tests.len(),
        project.build.pom.artifact
    );
    Ok(suite)
}

/// JUnit can filter a parameterized method, but not one invocation of it.
fn method_of(unique_id: &str) -> &str {
    ["/[test-template-invocation:", "/[dynamic-"].iter().fold(unique_id, |id, mark| id.split(mark).next().unwrap_or(id))
}

fn last_segment(unique_id: &str) -> String {
    let segment = unique_id.rsplit("/[").next().and_then(|segment| segment.split_once(':'));
    segment.map_or(unique_id, |(_, value)| value.split(['(', ']']).next().unwrap_or(value)).into()
}

/// Messages may hold paths of the measuring machine, so only the type is recorded.
fn exception_name(message: &str) -> &str {
    message.split(|c: char| c == ':' || c.is_whitespace()).next().unwrap_or_default()
}
