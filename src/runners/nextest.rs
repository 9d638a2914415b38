//! cargo-nextest takes priorities from a tool's configuration, and reports in JUnit XML.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::events::seconds_in;
use super::{Ended, Events, Launch, Outcome};
use crate::files;
use crate::formats::reading::{Step, Xml};

/// Priorities run from this down to its negative, and a test that we do not know has 0.
const HIGHEST: i32 = 100;
const REPORT: &str = "junit.xml";

pub fn command(launch: &Launch, order: &[&str]) -> Result<Command> {
    let mut words = launch.words.iter().enumerate().skip(launch.named_at);
    let (run_at, _) = words.find(|word| word.1 == "run" || word.1 == "r").context("only `nextest run` runs tests")?;
    let bucket = |(priority, tests): (i32, &[&str])| {
        let names = tests.iter().filter(|id| id.chars().all(|c| c.is_alphanumeric() || "_:".contains(c))).join("|");
        format!("[[profile.default.overrides]]\nfilter = 'test(/^({names})($|::)/)'\npriority = {priority}\n")
    };
    let report = toml::Value::from(launch.path(REPORT).to_string_lossy().as_ref());
    let overrides = buckets(order).map(bucket).join("");
    files::write(&launch.path("nextest.toml"), format!("[profile.default.junit]\npath = {report}\n{overrides}"))?;
    let mut config = OsString::from("firstfail:");
    config.push(launch.path("nextest.toml"));
    let has_own_rule = launch
        .words
        .iter()
        .any(|word| word.to_string_lossy().contains("fail-fast") || word.to_string_lossy().starts_with("--max-fail"));
    let fail_fast = (launch.fails_fast && !has_own_rule).then_some(OsStr::new("--fail-fast"));
    Ok(launch.with_words(run_at, &["--tool-config-file".as_ref(), &*config].into_iter().chain(fail_fast).collect_vec()))
}

/// It does so by default, and its report does not say.
pub fn may_fail_fast(launch: &Launch) -> bool {
    !launch.words.iter().any(|word| ["--no-fail-fast", "--nff", "--max-fail=all"].iter().any(|flag| word == flag))
}

/// The first tests have a priority each, and the rest share the negative ones.
fn buckets<'a>(order: &'a [&'a str]) -> impl Iterator<Item = (i32, &'a [&'a str])> {
    let (first, rest) = order.split_at(order.len().min(HIGHEST as usize));
    let rest = rest.chunks(rest.len().div_ceil(HIGHEST as usize).max(1));
    (1..=HIGHEST).rev().zip(first.chunks(1)).chain((-HIGHEST..0).rev().zip(rest))
}

pub fn events(launch: &Launch) -> Result<Events> {
    let Some(report) = report(launch) else { return Ok(Events::default()) };
    let (mut xml, mut cases) = (Xml::open(&report)?.0, Vec::new());
    while let Some(step) = xml.step()? {
        let Step::Open(element) = step else { continue };
        let text = |key: &str| element.get(key).unwrap_or_default();
        match element.name.as_str() {
            "testcase" => cases.push((
                text("timestamp"),
                Ended { id: text("name"), outcome: Outcome::Passed, seconds: seconds_in(&text("time")) },
            )),
            // A test that a stop cut short has no verdict.
            "failure" if text("message").contains("(SIGINT)") => drop(cases.pop()),
            "failure" | "error" => cases.last_mut().into_iter().for_each(|case| case.1.outcome = Outcome::Failed),
            "skipped" => cases.last_mut().into_iter().for_each(|case| case.1.outcome = Outcome::Skipped),
            _ => {}
        }
    }
    Ok(Events {
        ended: cases.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|case| case.1).collect(),
        ..Events::default()
    })
}

/// A project's own path for the report wins over ours, and starts from its profile's folder.
fn report(launch: &Launch) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let stores = here
        .ancestors()
        .take_while(|folder| folder.starts_with(launch.root))
        .map(|folder| folder.join("target/nextest"));
    let theirs = stores.flat_map(walkdir::WalkDir::new).flatten().map(walkdir::DirEntry::into_path);
    let is_new = |path: &PathBuf| files::stamp(path).is_some_and(|stamp| stamp.1 >= launch.started);
    let ours = Some(launch.path(REPORT)).filter(|path| path.exists());
    ours.or_else(|| theirs.filter(|path| path.extension().is_some_and(|ending| ending == "xml")).find(is_new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_tests_fits_the_priorities_in_order() {
        for count in [0, 3, 100, 201, 10_001] {
            let ids = (0..count).map(|test| test.to_string()).collect_vec();
            let order = ids.iter().map(String::as_str).collect_vec();
            assert!(buckets(&order).flat_map(|bucket| bucket.1).eq(&order));
            assert!(buckets(&order).tuple_windows().all(|(a, b)| a.0 > b.0));
        }
    }
}
