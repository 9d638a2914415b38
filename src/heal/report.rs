//! The result of each test, as the JSON of `--report` and as a summary for the terminal.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::action::Action;
use super::classifier::FailureClass;
use super::failed_test::Attempt;
use super::finding::Finding;
use super::history::CulpritRole;
use super::rerun::FirstRunTest;
use super::session::Session;
use crate::runners::Outcome;
use crate::support::shell;

const FORMAT_VERSION: u32 = 1;
const LOG_LINES_IN_SUMMARY: usize = 30;

#[derive(Serialize)]
pub struct HealingReport {
    format_version: u32,
    pub tests: Vec<TestReport>,
    /// A reason for the run to fail, other than its failed tests.
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct TestReport {
    pub id: String,
    pub result: ReportedResult,
    pub seconds: f64,
    pub culprit: Option<String>,
    #[serde(flatten)]
    pub failure: Option<FailureReport>,
}

#[derive(Serialize)]
pub struct FailureReport {
    pub message: String,
    pub log: String,
    class: FailureClass,
    #[serde(rename = "classed_by")]
    classified_by: String,
    pub attempts: Vec<AttemptReport>,
    pub suspected_regression: Option<String>,
    /// The test passed again, but was not checked at the base commit, since the run fails anyway.
    is_unchecked: bool,
    role: Option<CulpritRole>,
    cleaner: Option<String>,
    command: Option<String>,
}

#[derive(Serialize)]
pub struct AttemptReport {
    pub action: Action,
    pub result: ReportedResult,
    pub message: String,
    pub log: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReportedResult {
    Passed,
    Healed,
    Failed,
    Skipped,
    NotRun,
}

impl ReportedResult {
    fn of(outcome: Option<Outcome>) -> Self {
        match outcome {
            Some(Outcome::Passed) => Self::Passed,
            Some(Outcome::Failed) => Self::Failed,
            Some(Outcome::Skipped) => Self::Skipped,
            None => Self::NotRun,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Healed => "healed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::NotRun => "did not run",
        }
    }
}

impl Serialize for ReportedResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl AttemptReport {
    fn new(Attempt { action, rerun, .. }: &Attempt) -> Self {
        let (message, log) = (rerun.detail.message().to_owned(), rerun.detail.log.clone());
        Self { action: *action, result: ReportedResult::of(rerun.outcome), message, log }
    }
}

impl TestReport {
    fn new(test: &FirstRunTest, finding: Option<&Finding>) -> Self {
        let culprit = finding.and_then(|finding| finding.diagnosis.culprit.as_ref());
        let failure = finding.map(|finding| FailureReport {
            message: test.detail.message().to_owned(),
            log: test.detail.log.clone(),
            class: finding.failure.state.class,
            classified_by: finding.failure.classified_by.clone(),
            attempts: finding.failure.attempts.iter().map(AttemptReport::new).collect(),
            suspected_regression: finding.suspicion.clone(),
            is_unchecked: finding.is_unchecked,
            role: culprit.map(|culprit| culprit.role),
            cleaner: culprit.and_then(|culprit| culprit.cleaner.clone()),
            command: culprit.and_then(|culprit| culprit.command.clone()),
        });
        let is_healed = finding.is_some_and(Finding::is_healed);
        let result = if is_healed { ReportedResult::Healed } else { ReportedResult::of(Some(test.outcome)) };
        let culprit = culprit.map(|culprit| culprit.id.clone());
        Self { id: test.id.clone(), result, seconds: test.seconds, culprit, failure }
    }

    /// Lines that describe the failure and what was done about it, without its log.
    pub fn explanation(&self) -> Vec<String> {
        let Some(failure) = &self.failure else { return Vec::new() };
        let mut lines = vec![match failure.message.as_str() {
            "" => "it left no message, as when a test ends its process".into(),
            message => format!("{}: {message}", failure.class.name()),
        }];
        let described =
            |attempt: &AttemptReport| format!("{} ({})", attempt.action.description(), attempt.result.name());
        lines.push(match failure.attempts.is_empty() {
            true => "tried: nothing: the time was up, or another test's fixture failed".into(),
            false => format!("tried: {}", failure.attempts.iter().map(described).join(", ")),
        });
        let role = if failure.role == Some(CulpritRole::Polluter) { "polluter" } else { "state-setter" };
        lines.extend(self.culprit.as_ref().map(|id| format!("{role}: {id}")));
        lines.extend(failure.cleaner.as_ref().map(|id| format!("cleaner: {id}")));
        lines.extend(failure.command.as_ref().map(|command| format!("to see it fail: {command}")));
        if let Some(reason) = &failure.suspected_regression {
            let id = shell::word(&self.id);
            lines.push(format!("it passed, but {reason}. If it is only flaky, give --accept {id}"));
        }
        if failure.is_unchecked {
            lines.push("it passed, and may be flaky; that is checked once no other test fails".into());
        }
        lines
    }

    /// The part of the log that the summary shows, for a test that still fails.
    fn log_excerpt(&self, failure: &FailureReport) -> Vec<String> {
        if self.result != ReportedResult::Failed || failure.is_unchecked {
            return Vec::new();
        }
        // A Java trace starts with its cause, and a Python trace ends with it.
        let is_python = self.id.contains("::");
        let skipped = if is_python { failure.log.lines().count().saturating_sub(LOG_LINES_IN_SUMMARY) } else { 0 };
        failure.log.lines().skip(skipped).take(LOG_LINES_IN_SUMMARY).map(|line| format!("| {line}")).collect()
    }
}

impl HealingReport {
    pub fn new(session: &Session, findings: &[Finding], problem: Option<String>) -> Self {
        let finding_of = |index| findings.iter().find(|finding| finding.failure.test == index);
        let tests = session.tests.iter().enumerate().map(|(index, test)| TestReport::new(test, finding_of(index)));
        Self { format_version: FORMAT_VERSION, tests: tests.collect(), problem }
    }

    pub fn count(&self, result: ReportedResult) -> usize {
        self.tests.iter().filter(|test| test.result == result).count()
    }

    pub fn summary(&self) -> String {
        use ReportedResult::{Failed, Healed, Passed, Skipped};
        let mut text = String::new();
        for test in self.tests.iter().sorted_by_key(|test| test.result != Healed) {
            let Some(failure) = &test.failure else { continue };
            let heading =
                if failure.suspected_regression.is_some() { "suspected regression" } else { test.result.name() };
            text += &format!("{} {}\n", heading.to_uppercase(), test.id);
            text.extend(
                test.explanation().into_iter().chain(test.log_excerpt(failure)).map(|line| format!("  {line}\n")),
            );
        }
        let counts =
            [Passed, Healed, Failed, Skipped].map(|result| format!("{} {}", self.count(result), result.name()));
        // Control characters in a test's output must not reach the terminal.
        format!("{text}firstfail: {}\n", counts.join(", ")).replace(|c: char| c.is_control() && c != '\n', " ")
    }
}
