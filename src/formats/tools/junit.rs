//! JUnit XML, in the dialects of Surefire, Gradle, pytest, Jest and Bazel.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{files_in, some_files_in};
use crate::files;
use crate::formats::measurements::Measurements;
use crate::formats::reading::{Element, Notation, Number, Step, Xml};

pub const ROOTS: [&str; 4] = ["testsuites", "testsuite", "testcase", "testrun"];
/// The fault that the failing tests of one run reveal together.
pub const FAILURES: &str = "failures";

/// Of several marks on one test, the later here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    Flaky,
    Skipped,
    Failed,
    Error,
}

struct Case {
    name: String,
    time: Option<Number>,
    outcome: Outcome,
}

pub fn read(path: &Path, into: &mut Measurements) -> Result<()> {
    let (mut notation, mut times, mut total) = (Notation::default(), Vec::new(), Number::default());
    let (mut outcomes, mut untimed) = ([0_usize; 5], 0);
    for file in some_files_in(path, &[".xml"])? {
        let (xml, root) = Xml::open(&file)?;
        if !ROOTS.contains(&root.name.as_str()) {
            ensure!(path.is_dir(), xml.wrong_root(&root, "a JUnit report"));
            into.warnings.push(format!("{} is not a JUnit report, and is passed over", file.display()));
            continue;
        }
        cases(xml, root, &mut notation, |case| {
            outcomes[case.outcome as usize] += 1;
            untimed += usize::from(case.time.is_none());
            total += case.time.unwrap_or_default();
            match case.outcome {
                _ if into.counting => {}
                Outcome::Skipped => into.skipped.push(case.name),
                outcome => {
                    let test = into.another_test(&case.name)?;
                    times.extend(case.time.map(|time| (test, time)));
                    if outcome >= Outcome::Failed {
                        into.faults.entry(FAILURES.into()).or_default().push(test);
                    }
                }
            }
            Ok(())
        })?;
    }
    let value = notation.settle()?;
    times.into_iter().for_each(|(test, time)| into.tests[test as usize].seconds = Some(value(time)));
    into.lists_suite = true;
    let [passed, flaky, skipped, failed, errors] = outcomes;
    into.fact("tests", outcomes.iter().sum::<usize>());
    for (name, count) in
        [("passed", passed + flaky), ("failed", failed), ("errors", errors), ("skipped", skipped), ("flaky", flaky)]
    {
        into.fact(name, count);
    }
    into.fact("seconds", (value(total) * 1e9).round() / 1e9);
    into.fact("without_seconds", untimed);
    Ok(())
}

fn cases(mut xml: Xml, root: Element, notation: &mut Notation, mut each: impl FnMut(Case) -> Result<()>) -> Result<()> {
    let (mut open, mut next): (Vec<Case>, _) = (Vec::new(), Some(Step::Open(root)));
    while let Some(step) = next {
        match step {
            Step::Open(element) if element.name == "testcase" => open.push(case(&element, notation, &xml)?),
            Step::Open(element) => {
                let mark = match element.name.as_str() {
                    "error" => Outcome::Error,
                    "failure" => Outcome::Failed,
                    "skipped" => Outcome::Skipped,
                    "flakyFailure" | "flakyError" => Outcome::Flaky,
                    _ => Outcome::Passed,
                };
                open.last_mut().into_iter().for_each(|case| case.outcome = case.outcome.max(mark));
            }
            Step::Close(name) if name == "testcase" => open.pop().map_or(Ok(()), &mut each)?,
            Step::Close(_) => {}
        }
        next = xml.step()?;
    }
    Ok(())
}

fn case(element: &Element, notation: &mut Notation, xml: &Xml) -> Result<Case> {
    let [class, name, status, time] =
        ["classname", "name", "status", "time"].map(|key| element.value(key).unwrap_or_default());
    let name = match (class.trim(), name.trim()) {
        ("", "") => "(unnamed)".into(),
        ("", only) | (only, "") => only.into(),
        (class, name) if class == name => name.into(),
        (class, name) => [class, "#", name].concat(),
    };
    let not_run = ["disabled", "notrun"].iter().any(|word| status.eq_ignore_ascii_case(word));
    // A clock that was set back gives a negative time, which tells nothing.
    let time = notation.read(&time, || xml.place())?.filter(|time| !time.is_negative());
    Ok(Case { name, time, outcome: if not_run { Outcome::Skipped } else { Outcome::Passed } })
}

/// The folder's reports and folders of reports, each taken for one build, in the order of their names.
pub fn builds(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut builds = Vec::new();
    for entry in files::entries(folder)? {
        let is_report = files::plain_name(&entry).to_lowercase().ends_with(".xml");
        if is_report || (entry.is_dir() && !files_in(&entry, &[".xml"])?.is_empty()) {
            builds.push(entry);
        }
    }
    Ok(builds)
}

/// One build's reports each have other tests, and successive builds have mostly the same.
pub fn holds_builds(folder: &Path) -> Result<bool> {
    let (mut seen, mut runs) = (HashSet::new(), 0);
    for build in if folder.is_dir() { builds(folder)? } else { Vec::new() }.iter().take(10) {
        let mut measurements = Measurements::default();
        if read(build, &mut measurements).is_ok() {
            runs += measurements.tests.len();
            seen.extend(measurements.tests.into_keys());
        }
    }
    Ok(2 * runs > 3 * seen.len())
}
