//! Writes JUnit XML. Every name, message and log may be a user's text, and is made legal in XML here.

use std::time::Duration;

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, Report, TestCaseStatus, TestRerun, XmlString};

use crate::support::text;

pub struct TestSuite {
    pub name: String,
    pub cases: Vec<TestCase>,
}

#[derive(Default)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    pub seconds: Option<f64>,
    pub status: TestStatus,
    /// Written as `system-out`.
    pub output: Option<String>,
}

#[derive(Default)]
pub enum TestStatus {
    #[default]
    Passed,
    Skipped {
        reason: Option<String>,
    },
    /// The test passed in the end. Each failure is written as a `flakyFailure`, as in Surefire's reports.
    Flaky {
        failures: Vec<TestFailure>,
    },
    /// Written as a `failure`, and a `rerunFailure` for each rerun.
    Failed {
        first: TestFailure,
        reruns: Vec<TestFailure>,
    },
    Error(TestFailure),
}

#[derive(Default)]
pub struct TestFailure {
    pub message: String,
    pub log: String,
}

/// The whole document, with the counts of tests, failures, errors and skips filled in.
pub fn to_xml(suites: &[TestSuite]) -> Result<String> {
    let mut report = Report::unnamed();
    for suite in suites {
        let mut written = quick_junit::TestSuite::new(xml_text(&suite.name));
        written.add_test_cases(suite.cases.iter().map(test_case));
        report.add_test_suite(written);
    }
    Ok(report.to_string()?)
}

/// A document whose root is the suite, as each of Surefire's and Gradle's reports is.
pub fn suite_to_xml(suite: TestSuite) -> Result<String> {
    let xml = to_xml(&[suite])?;
    let range = last_suite(&roxmltree::Document::parse(&xml)?)?.range();
    Ok(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", &xml[range]))
}

pub(super) fn last_suite<'a>(document: &'a roxmltree::Document) -> Result<roxmltree::Node<'a, 'a>> {
    document.descendants().rfind(|node| node.has_tag_name("testsuite")).context("it has no suite")
}

fn test_case(case: &TestCase) -> quick_junit::TestCase {
    let mut written = quick_junit::TestCase::new(xml_text(&case.name), status(&case.status));
    written.classname = Some(xml_text(&case.class));
    written.time = case.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    written.system_out = case.output.as_deref().map(xml_text);
    written
}

fn status(status: &TestStatus) -> TestCaseStatus {
    match status {
        TestStatus::Passed => TestCaseStatus::success(),
        TestStatus::Skipped { reason } => {
            TestCaseStatus::Skipped { message: reason.as_deref().map(xml_text), ty: None, description: None }
        }
        TestStatus::Flaky { failures } => TestCaseStatus::Success { flaky_runs: failures.iter().map(rerun).collect() },
        TestStatus::Failed { first, reruns } => non_success(NonSuccessKind::Failure, first, reruns),
        TestStatus::Error(failure) => non_success(NonSuccessKind::Error, failure, &[]),
    }
}

fn non_success(kind: NonSuccessKind, first: &TestFailure, reruns: &[TestFailure]) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(xml_text(&first.message)).add_reruns(reruns.iter().map(rerun));
    if !first.log.is_empty() {
        status.set_description(xml_text(&first.log));
    }
    status
}

fn rerun(failure: &TestFailure) -> TestRerun {
    let mut rerun = TestRerun::new(NonSuccessKind::Failure);
    rerun.set_message(xml_text(&failure.message)).set_stack_trace(xml_text(&failure.log));
    rerun
}

/// quick-junit deletes tabs, carriage returns and all that follows an unfinished terminal escape, and keeps U+FFFE,
/// which XML forbids. So these are replaced first.
fn xml_text(raw: &str) -> XmlString {
    text::legal_in_xml(raw).replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ").into()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn report(cases: Vec<TestCase>) -> String {
        to_xml(&[TestSuite { name: "suite".into(), cases }]).unwrap()
    }

    #[test]
    fn each_status_has_its_elements_and_is_counted() {
        let failure = TestFailure::default;
        let statuses = [
            TestStatus::Passed,
            TestStatus::Skipped { reason: None },
            TestStatus::Flaky { failures: vec![failure()] },
            TestStatus::Failed { first: failure(), reruns: vec![failure()] },
            TestStatus::Error(failure()),
        ];
        let xml = report(statuses.map(|status| TestCase { status, ..TestCase::default() }).into());
        let document = roxmltree::Document::parse(&xml).unwrap();
        let counts = ["tests", "skipped", "failures", "errors"].map(|name| document.root_element().attribute(name));
        assert_eq!(counts, ["5", "1", "1", "1"].map(Some));
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        let children = cases.map(|case| case.children().map(|child| child.tag_name().name()).join(""));
        assert_eq!(children.collect_vec(), ["", "skipped", "flakyFailure", "failurererunFailure", "error"]);
    }

    #[test]
    fn markup_and_control_characters_stay_text() {
        let raw = "</failure><a b=\"&\">]]>\tx\u{0}\u{fffe}\u{1b}]y é";
        let status = TestStatus::Failed { first: TestFailure { message: raw.into(), log: raw.into() }, reruns: vec![] };
        let xml = report(vec![TestCase { name: raw.into(), status, ..TestCase::default() }]);
        let document = roxmltree::Document::parse(&xml).unwrap();
        let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
        let texts = [failure.parent().unwrap().attribute("name"), failure.attribute("message"), failure.text()];
        assert_eq!(texts, [Some("</failure><a b=\"&\">]]>    x   ]y é"); 3]);
    }
}
