//! Reads how each test ended from nextest's JUnit report.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::REPORT;
use super::project::Project;
use crate::formats::reading::{Step, Xml};
use crate::runners::events::seconds_in;
use crate::runners::{Ended, Launch, Outcome};
use crate::support::files;

const SETUP_SCRIPT: &str = "@setup-script:";

struct Case {
    timestamp: String,
    /// A setup script is none, and nor is a test that our stop cut short, which has no verdict.
    is_verdict: bool,
    ended: Ended,
}

pub fn read(launch: &Launch) -> Result<Vec<Ended>> {
    let Some(report) = find(launch) else { return Ok(Vec::new()) };
    let (mut xml, mut cases) = (Xml::open(&report)?.0, Vec::<Case>::new());
    while let Some(step) = xml.step()? {
        let Step::Open(element) = step else { continue };
        let text = |key: &str| element.get(key).unwrap_or_default();
        match (element.name.as_str(), cases.last_mut()) {
            ("testcase", _) => cases.push(Case {
                timestamp: text("timestamp"),
                is_verdict: !text("classname").starts_with(SETUP_SCRIPT),
                ended: Ended {
                    id: text("name"),
                    outcome: Outcome::Passed,
                    seconds: seconds_in(&text("time")),
                    ..Ended::default()
                },
            }),
            ("failure", Some(case)) if launch.is_stopped() && text("message").contains("(SIGTERM)") => {
                case.is_verdict = false
            }
            ("failure", Some(case)) if text("message").contains("(SIGINT)") => case.is_verdict = false,
            ("failure" | "error", Some(case)) => case.ended.outcome = Outcome::Failed,
            ("skipped", Some(case)) => case.ended.outcome = Outcome::Skipped,
            _ => {}
        }
    }
    let verdicts = cases.into_iter().filter(|case| case.is_verdict);
    Ok(verdicts.sorted_by(|a, b| a.timestamp.cmp(&b.timestamp)).map(|case| case.ended).collect())
}

/// A project's own path for the report wins over ours.
fn find(launch: &Launch) -> Option<PathBuf> {
    let is_new = |path: &PathBuf| files::stamp(path).is_some_and(|(_, written)| written >= launch.started);
    let ours = Some(launch.path(REPORT)).filter(|path| path.exists());
    ours.or_else(|| Project::candidates(launch).iter().flat_map(Project::reports).find(is_new))
}
