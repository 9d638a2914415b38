//! The gate's checks as JUnit XML, a test case for each row.

use anyhow::Result;
use serde::Serialize;

use super::gate::Check;
use crate::support::text;

#[derive(Serialize)]
#[serde(rename = "testsuites")]
struct Suites {
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    testsuite: Vec<Suite>,
}

#[derive(Serialize)]
struct Suite {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@errors")]
    errors: usize,
    #[serde(rename = "@skipped")]
    skipped: usize,
    testcase: Vec<Case>,
}

#[derive(Serialize)]
struct Case {
    #[serde(rename = "@classname")]
    class: String,
    #[serde(rename = "@name")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Message>,
}

#[derive(Serialize)]
struct Message {
    #[serde(rename = "@message")]
    message: String,
}

pub fn report(groups: &[(&str, &[Check])], is_accepted: bool) -> Result<String> {
    let suite = |&(name, checks): &(&str, &[Check])| {
        let cases: Vec<Case> = checks.iter().map(|check| case(name, check, is_accepted)).collect();
        Suite {
            name: format!("firstfail gate: {name}"),
            tests: cases.len(),
            failures: cases.iter().filter(|case| case.failure.is_some()).count(),
            errors: 0,
            skipped: cases.iter().filter(|case| case.skipped.is_some()).count(),
            testcase: cases,
        }
    };
    let suites: Vec<Suite> = groups.iter().filter(|group| !group.1.is_empty()).map(suite).collect();
    let (tests, failures) =
        (suites.iter().map(|suite| suite.tests).sum(), suites.iter().map(|suite| suite.failures).sum());
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    let mut writer = quick_xml::se::Serializer::new(&mut text);
    writer.indent(' ', 2);
    Suites { tests, failures, testsuite: suites }.serialize(writer)?;
    Ok(text + "\n")
}

fn case(kind: &str, check: &Check, is_accepted: bool) -> Case {
    let message = |text: &str| Message { message: text::legal_in_xml(text) };
    let accepted = check.failure.as_ref().filter(|_| is_accepted).map(|failure| format!("accepted: {failure}"));
    Case {
        class: text::legal_in_xml(&format!("{kind}: {}", check.group)),
        name: text::legal_in_xml(&check.method),
        failure: check.failure.as_deref().filter(|_| !is_accepted).map(message),
        skipped: accepted.as_deref().or(check.is_skipped.then_some(check.result)).map(message),
    }
}
