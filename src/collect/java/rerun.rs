//! Runs a measured suite again on a changed program: an edit, a mutant or a buggy version.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::events::{Outcome, container_failures, results};
use super::project::Project;
use super::suite::Suite;
use super::tsv::TsvRow;
use super::worker::Worker;

/// Messages by the unique id of the failing test.
pub type Failures = BTreeMap<String, String>;

/// Classes are loaded anew for each change, too often for the optimizing compiler to pay.
pub fn worker<'a>(project: &'a Project, suite: &Suite, classes: &[String]) -> Result<Worker<'a>> {
    suite.worker(project, classes, &["-XX:TieredStopAtLevel=1".into(), "-XX:ReservedCodeCacheSize=256m".into()])
}

/// One that compiles edits of the source too.
pub fn compiling_worker<'a>(project: &'a Project, suite: &Suite, classes: &[String]) -> Result<Worker<'a>> {
    let mut worker = worker(project, suite, classes)?;
    worker.send_to_every_jvm("compiler", &[vec![project.build.encoding()], project.build.javac_options()?].concat())?;
    Ok(worker)
}

/// `None` when a test hangs or ends the JVM.
pub fn run_class(worker: &mut Worker, project: &Project, suite: &Suite, root: &str) -> Result<Option<Failures>> {
    let reply = worker.ask("run", &[root.into()], |id| time_limit(project, suite, id))?;
    Ok(reply.complete.then(|| failures_in(&reply.events, suite, root)))
}

/// How long a test may take before it is taken to hang.
pub fn time_limit(project: &Project, suite: &Suite, id: &str) -> Duration {
    let known = suite.tests.get(id).filter(|test| test.left_out.is_none());
    Duration::from_secs_f64(3.0 + known.map_or(project.options.test_timeout.into(), |test| 10.0 * test.seconds()))
}

/// The kept tests of a class that failed in a run of it.
pub fn failures_in(events: &[TsvRow], suite: &Suite, root: &str) -> Failures {
    let by_id: BTreeMap<&str, _> = results(events).map(|result| (result.unique_id, result)).collect();
    // JUnit 4 reports a class that cannot start as one failing test of a new name.
    let unknown_failure =
        by_id.values().find(|result| result.outcome == Outcome::Failed && !suite.tests.contains_key(result.unique_id));
    let failure = |(id, _): (&String, _)| {
        let failed = by_id.get(id.as_str()).or(unknown_failure).filter(|result| result.outcome == Outcome::Failed);
        let broken = || container_failures(events).find(|broken| id.starts_with(broken.container));
        let message = failed.map(|result| result.message).or_else(|| broken().map(|broken| broken.message))?;
        Some((id.clone(), message.to_owned()))
    };
    suite.kept().filter(|(_, test)| test.root == root).filter_map(failure).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(events: &[&str]) -> Vec<String> {
        let mut suite = Suite::default();
        for id in ["A/x", "A/y", "A/z"] {
            suite.tests.entry(id.into()).or_default().root = "A".into();
        }
        suite.leave_out("A/z", "flaky");
        let events: Vec<TsvRow> = events.iter().map(|event| TsvRow::parse(&event.replace(',', "\t"))).collect();
        failures_in(&events, &suite, "A").into_iter().map(|(id, message)| format!("{id} {message}")).collect()
    }

    #[test]
    fn a_test_fails_by_itself_or_with_its_class() {
        let passes = "test,A/x,A,x,x,passed,1,";
        assert_eq!(failures(&[passes, "test,A/y,A,y,y,failed,1,own", "test,A/z,A,z,z,failed,1,own"]), ["A/y own"]);
        assert_eq!(failures(&[passes, "test,A/start,A,,,failed,1,unknown"]), ["A/y unknown"]);
        assert_eq!(failures(&[passes, "broken,A,teardown"]), ["A/x teardown", "A/y teardown"]);
    }
}
