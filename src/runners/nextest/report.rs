//! Reads each test's result from nextest's JUnit report.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::config::ProjectConfig;
use crate::formats::tools::junit::{self, ReportedTest};
use crate::runners::events::{Outcome, TestResult};
use crate::runners::launch::Launch;
use crate::support::files;

/// The name of the report that we ask for, in the launch's folder.
pub const FILE: &str = "junit.xml";
const SETUP_SCRIPT: &str = "@setup-script:";

/// The results in the order in which the tests started.
pub fn read(launch: &Launch) -> Result<Vec<TestResult>> {
    let Some(report) = find(launch) else { return Ok(Vec::new()) };
    let is_result = |test: &ReportedTest| !test.full_name.starts_with(SETUP_SCRIPT) && !was_interrupted(test, launch);
    let tests = junit::reported_tests(&report)?.into_iter().filter(is_result);
    Ok(tests.sorted_by(|a, b| a.timestamp.cmp(&b.timestamp)).map(result).collect())
}

/// nextest reports a test as failed when Ctrl-C or our stop has killed it.
fn was_interrupted(test: &ReportedTest, launch: &Launch) -> bool {
    let message = test.failure_message.as_deref().unwrap_or_default();
    message.contains("(SIGINT)") || (message.contains("(SIGTERM)") && launch.is_stopped())
}

fn result(test: ReportedTest) -> TestResult {
    let outcome = match test.outcome {
        junit::Outcome::Skipped => Outcome::Skipped,
        junit::Outcome::Passed | junit::Outcome::Flaky => Outcome::Passed,
        junit::Outcome::Failed | junit::Outcome::Error => Outcome::Failed,
    };
    TestResult { id: test.name, outcome, seconds: test.seconds.unwrap_or(0.0), ..TestResult::default() }
}

/// If the project configures a path for the report, nextest uses that one and ignores ours.
pub fn find(launch: &Launch) -> Option<PathBuf> {
    let is_new = |path: &PathBuf| files::stamp(path).is_some_and(|(_, written)| written >= launch.started);
    let ours = Some(launch.path(FILE)).filter(|path| path.exists());
    ours.or_else(|| ProjectConfig::candidates(launch).iter().flat_map(ProjectConfig::report_paths).find(is_new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setup_scripts_and_interrupted_tests_have_no_result() {
        let xml = r#"<testsuites><testsuite name="shop">
            <testcase name="db" classname="@setup-script:db" timestamp="0" time="1"/>
            <testcase name="cart::adds" classname="shop" timestamp="2" time="0.5"><flakyFailure/></testcase>
            <testcase name="cart::pays" classname="shop" timestamp="1" time="2"><failure message="panicked"/></testcase>
            <testcase name="ctrl_c" classname="shop" timestamp="3"><failure message="signal 2 (SIGINT)"/></testcase>
            <testcase name="killed" classname="shop" timestamp="4"><failure message="signal 15 (SIGTERM)"/></testcase>
            </testsuite></testsuites>"#;
        let launch = Launch::new(&["nextest".into()], &[], ".".as_ref(), ".".as_ref()).unwrap();
        files::write(&launch.path(FILE), xml).unwrap();
        let results = || {
            let described = |test: TestResult| format!("{} {:?} {}", test.id, test.outcome, test.seconds);
            read(&launch).unwrap().into_iter().map(described).collect_vec()
        };
        assert_eq!(results(), ["cart::pays Failed 2", "cart::adds Passed 0.5", "killed Failed 0"]);
        launch.mark_stopped().unwrap();
        assert_eq!(results(), ["cart::pays Failed 2", "cart::adds Passed 0.5"]);
    }
}
