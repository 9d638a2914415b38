//! Adds cases to a JUnit report that another tool has written.

use anyhow::{Context, Result};

use super::junit_writer::{TestCase, TestSuite, last_suite, to_xml};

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

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::formats::junit_writer::TestStatus;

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
}
