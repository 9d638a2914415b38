//! The `testcase` elements of one report.

use std::rc::Rc;

use anyhow::Result;

use crate::formats::reading::{Element, Notation, Number, Step, Xml};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Skipped,
    Passed,
    Flaky,
    Failed,
    Error,
}

pub struct Case {
    /// `class#name`, or as much of it as there is.
    pub name: String,
    /// Where the `name` attribute starts in `name`.
    pub class_length: usize,
    pub timestamp: Option<String>,
    pub failure_message: Option<String>,
    pub origin: Origin,
    /// Its class has a package, and so is not named by a title that another suite may have too.
    pub is_in_package: bool,
    pub time: Option<Number>,
    pub outcome: Outcome,
}

/// What can tell two tests of one name apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The enclosing suites from the outermost in, each followed by ` > `.
    pub suites: Rc<str>,
    pub file: String,
}

/// Gives the earliest `timestamp` of a suite.
pub fn each(
    mut xml: Xml,
    root: Element,
    notation: &mut Notation,
    mut take: impl FnMut(Case),
) -> Result<Option<String>> {
    let (mut open, mut next): (Vec<Case>, _) = (Vec::new(), Some(Step::Open(root)));
    let (mut suites, mut started): (Vec<Origin>, _) = (Vec::new(), None);
    while let Some(step) = next {
        match step {
            Step::Open(element) if element.name == "testcase" => {
                open.push(case(&element, suites.last(), notation, &xml)?)
            }
            Step::Open(element) if element.name == "testsuite" || element.name == "testsuites" => {
                started = started.into_iter().chain(element.get("timestamp").filter(|time| !time.is_empty())).min();
                suites.push(suite(&element, suites.last().cloned().unwrap_or_default()));
            }
            Step::Open(element) => {
                if let Some(case) = open.last_mut() {
                    case.outcome = marked(case.outcome, &element.name);
                    if element.name == "failure" {
                        case.failure_message = element.get("message");
                    }
                }
            }
            Step::Close(name) if name == "testcase" => open.pop().into_iter().for_each(&mut take),
            Step::Close(name) if name == "testsuite" || name == "testsuites" => drop(suites.pop()),
            Step::Close(_) => {}
        }
        next = xml.step()?;
    }
    Ok(started)
}

fn marked(outcome: Outcome, mark: &str) -> Outcome {
    match mark {
        "error" => Outcome::Error,
        "failure" => outcome.max(Outcome::Failed),
        "skipped" if outcome < Outcome::Failed => Outcome::Skipped,
        "flakyFailure" | "flakyError" if outcome == Outcome::Passed => Outcome::Flaky,
        _ => outcome,
    }
}

fn suite(element: &Element, outer: Origin) -> Origin {
    // The name of `testsuites` is the whole run's, and may hold its number.
    let name = element.value("name").filter(|name| element.name == "testsuite" && !name.trim().is_empty());
    let suites = name.map_or(outer.suites.clone(), |name| format!("{}{} > ", outer.suites, name.trim()).into());
    Origin { suites, file: element.get("file").unwrap_or(outer.file) }
}

fn case(element: &Element, suite: Option<&Origin>, notation: &mut Notation, xml: &Xml) -> Result<Case> {
    let [class, name, status, time] =
        ["classname", "name", "status", "time"].map(|key| element.value(key).unwrap_or_default());
    let full_name: String = match (class.trim(), name.trim()) {
        ("", "") => "(unnamed)".into(),
        ("", only) | (only, "") => only.into(),
        (class, name) if class == name => name.into(),
        (class, name) => [class, "#", name].concat(),
    };
    let not_run = ["disabled", "notrun"].iter().any(|word| status.eq_ignore_ascii_case(word));
    // A clock that was set back gives a negative time, which tells nothing.
    let time = notation.read(&time, || xml.place())?.filter(|time| !time.is_negative());
    let suite = suite.cloned().unwrap_or_default();
    Ok(Case {
        class_length: full_name.len() - name.trim().len(),
        name: full_name,
        timestamp: element.get("timestamp"),
        failure_message: None,
        origin: Origin { file: element.get("file").unwrap_or(suite.file), suites: suite.suites },
        is_in_package: class.contains('.') && crate::formats::test_name::is_class(class.trim()),
        time,
        outcome: if not_run { Outcome::Skipped } else { Outcome::Passed },
    })
}
