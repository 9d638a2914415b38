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

/// Another tool's report, with these skipped cases at the end of its last suite. Only the counts change besides.
pub fn with_skipped(report: &str, cases: Vec<TestCase>) -> Result<String> {
    let (count, written) = (cases.len(), to_xml(&[TestSuite { name: String::new(), cases }])?);
    let (ours, theirs) = (roxmltree::Document::parse(&written)?, roxmltree::Document::parse(report)?);
    let parent = last_suite(&theirs).unwrap_or(theirs.root_element());
    let ours = last_suite(&ours)?;
    let added: String = match parent.has_tag_name("testsuite") {
        true => ours.children().map(|child| &written[child.range()]).collect(),
        false => written[ours.range()].into(),
    };
    let (start, end) = (parent.range().start, parent.range().end);
    let mut edits = vec![match report[start..end].ends_with("/>") {
        true => (end - 2..end, format!(">{added}</{}>", parent.tag_name().name())),
        false => {
            let closing = start + report[start..end].rfind("</").context("an element is not closed")?;
            (closing..closing, added)
        }
    }];
    let counts = parent.ancestors().flat_map(|node| node.attributes());
    for attribute in counts.filter(|attribute| ["tests", "skipped"].contains(&attribute.name())) {
        edits.extend(
            attribute.value().parse::<usize>().ok().map(|old| (attribute.range_value(), (old + count).to_string())),
        );
    }
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut report = report.to_owned();
    edits.into_iter().for_each(|(range, text)| report.replace_range(range, &text));
    Ok(report)
}

fn last_suite<'a>(document: &'a roxmltree::Document) -> Result<roxmltree::Node<'a, 'a>> {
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
    fn skipped_cases_join_another_tools_report_and_its_counts() {
        for (report, counts) in [
            (
                r#"<testsuites tests="1"><testsuite tests="1" skipped="0"><testcase name="é"/></testsuite></testsuites>"#,
                "2 2 1",
            ),
            (r#"<testsuite tests="0" skipped="0"/>"#, "1 1"),
            (r#"<testsuites tests="0"></testsuites>"#, "1 1 1"),
        ] {
            let status = TestStatus::Skipped { reason: Some("no <time>".into()) };
            let xml = with_skipped(report, vec![TestCase { name: "b".into(), status, ..TestCase::default() }]).unwrap();
            let document = roxmltree::Document::parse(&xml).unwrap();
            let skipped = document.descendants().find(|node| node.has_tag_name("skipped")).unwrap();
            assert_eq!(skipped.attribute("message"), Some("no <time>"));
            assert!(skipped.parent().unwrap().parent().unwrap().has_tag_name("testsuite"));
            let of_suites = |name| document.descendants().filter_map(move |node| node.attribute(name));
            assert_eq!(of_suites("tests").chain(of_suites("skipped").next_back()).join(" "), counts, "{xml}");
        }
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
