//! The gate's checks as JUnit XML, a test case for each row.

use anyhow::Result;

use super::check::RowCheck;
use crate::formats::junit_writer::{self, TestCase, TestFailure, TestStatus, TestSuite};

/// Each kind of check that has any rows becomes a test suite.
pub fn report(kinds: &[(&str, &[RowCheck])], is_accepted: bool) -> Result<String> {
    let suites = kinds.iter().filter(|(_, checks)| !checks.is_empty()).map(|&(kind, checks)| TestSuite {
        name: format!("firstfail gate: {kind}"),
        cases: checks.iter().map(|check| test_case(kind, check, is_accepted)).collect(),
    });
    junit_writer::to_xml(&suites.collect::<Vec<_>>())
}

fn test_case(kind: &str, check: &RowCheck, is_accepted: bool) -> TestCase {
    let status = match &check.failure {
        Some(why) if is_accepted => TestStatus::Skipped { reason: Some(format!("accepted: {why}")) },
        Some(why) => {
            TestStatus::Failed { first: TestFailure { message: why.clone(), log: String::new() }, reruns: Vec::new() }
        }
        None if check.is_skipped => TestStatus::Skipped { reason: Some(check.result.into()) },
        None => TestStatus::Passed,
    };
    TestCase { class: format!("{kind}: {}", check.group), name: check.method.clone(), status, ..TestCase::default() }
}
