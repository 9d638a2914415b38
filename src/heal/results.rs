//! What became of each test: for `--report`, and for people.

use itertools::Itertools;
use serde::Serialize;

use super::action::Action;
use super::finding::Finding;
use super::memory::Role;
use super::reading::Class;
use super::session::Session;
use crate::runners::Outcome;
use crate::support::shell;

const FORMAT_VERSION: u32 = 1;
const LOG_LINES: usize = 30;

#[derive(Serialize)]
pub struct Results {
    format_version: u32,
    pub tests: Vec<Entry>,
    /// Why the run fails, whatever became of its tests.
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct Entry {
    pub id: String,
    pub result: &'static str,
    pub seconds: f64,
    pub culprit: Option<String>,
    #[serde(flatten)]
    pub failure: Option<Failure>,
}

#[derive(Serialize)]
pub struct Failure {
    pub message: String,
    pub log: String,
    class: Class,
    classed_by: String,
    pub attempts: Vec<Tried>,
    pub suspected_regression: Option<String>,
    /// It passed again, and was not tried before the change, since the run fails anyway.
    is_unchecked: bool,
    role: Option<Role>,
    cleaner: Option<String>,
    command: Option<String>,
}

#[derive(Serialize)]
pub struct Tried {
    pub action: Action,
    pub result: &'static str,
    pub message: String,
    pub log: String,
}

fn word(outcome: Option<Outcome>) -> &'static str {
    match outcome {
        None => "did not run",
        Some(Outcome::Skipped) => "skipped",
        Some(Outcome::Passed) => "passed",
        Some(Outcome::Failed) => "failed",
    }
}

/// A test's own text must not steer the terminal.
fn shown(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl Entry {
    fn new(session: &Session, at: usize, finding: Option<&Finding>) -> Self {
        let (test, culprit) = (&session.tests[at], finding.and_then(|own| own.diagnosis.culprit.clone()));
        let failure = finding.map(|Finding { case, suspicion, is_unchecked, .. }| Failure {
            message: test.detail.message().to_owned(),
            log: test.detail.log.clone(),
            class: case.state.class,
            classed_by: case.reader.clone(),
            attempts: { case.attempts.iter() }
                .map(|own| {
                    let (message, log) = (own.rerun.detail.message().to_owned(), own.rerun.detail.log.clone());
                    Tried { action: own.action, result: word(own.rerun.outcome), message, log }
                })
                .collect(),
            suspected_regression: suspicion.clone(),
            is_unchecked: *is_unchecked,
            role: culprit.as_ref().map(|own| own.role),
            cleaner: culprit.as_ref().and_then(|own| own.cleaner.clone()),
            command: culprit.as_ref().and_then(|own| own.command.clone()),
        });
        let result = if finding.is_some_and(Finding::is_healed) { "healed" } else { word(Some(test.outcome)) };
        Self { id: test.id.clone(), result, seconds: test.seconds, culprit: culprit.map(|own| own.id), failure }
    }

    /// All but the log.
    pub fn account(&self) -> Vec<String> {
        let Some(failure) = &self.failure else { return Vec::new() };
        let tried = failure.attempts.iter().map(|own| format!("{} ({})", own.action.words(), own.result)).join(", ");
        let role = if failure.role == Some(Role::Polluter) { "polluter" } else { "state-setter" };
        let id = shell::word(&self.id);
        let lines = [
            Some(match failure.message.as_str() {
                "" => "it left no message, as when a test ends its process".into(),
                message => format!("{}: {message}", failure.class.name()),
            }),
            Some(format!(
                "tried: {}",
                if tried.is_empty() { "nothing: the time was up, or another test's fixture failed" } else { &tried }
            )),
            self.culprit.as_ref().map(|id| format!("{role}: {id}")),
            failure.cleaner.as_ref().map(|id| format!("cleaner: {id}")),
            failure.command.as_ref().map(|line| format!("to see it fail: {line}")),
            failure
                .suspected_regression
                .as_ref()
                .map(|reason| format!("it passed, but {reason}. If it is only flaky, give --accept {id}")),
            failure
                .is_unchecked
                .then(|| "it passed, and may be flaky; that is checked once no other test fails".into()),
        ];
        lines.into_iter().flatten().collect()
    }
}

impl Results {
    pub fn new(session: &Session, findings: &[Finding], problem: Option<String>) -> Self {
        let entry = |at| Entry::new(session, at, findings.iter().find(|own| own.case.test == at));
        Self { format_version: FORMAT_VERSION, tests: (0..session.tests.len()).map(entry).collect(), problem }
    }

    pub fn count(&self, result: &str) -> usize {
        self.tests.iter().filter(|test| test.result == result).count()
    }

    pub fn summary(&self) -> String {
        let mut text = String::new();
        for test in self.tests.iter().sorted_by_key(|test| test.result != "healed") {
            let Some(failure) = &test.failure else { continue };
            let heading = failure.suspected_regression.as_ref().map_or(test.result, |_| "suspected regression");
            // A Java trace starts with its cause, and Python's ends with it.
            let earlier =
                if test.id.contains("::") { failure.log.lines().count().saturating_sub(LOG_LINES) } else { 0 };
            let log = failure.log.lines().skip(earlier).take(if test.result == "failed" && !failure.is_unchecked {
                LOG_LINES
            } else {
                0
            });
            let log = log.map(|line| format!("| {line}"));
            text += &format!("{} {}\n", heading.to_uppercase(), test.id);
            text.extend(test.account().into_iter().chain(log).map(|line| format!("  {line}\n")));
        }
        let counts = ["passed", "healed", "failed", "skipped"].map(|result| format!("{} {result}", self.count(result)));
        shown(&format!("{text}firstfail: {}\n", counts.join(", ")))
    }

    pub fn junit(&self, is_strict: bool) -> anyhow::Result<String> {
        super::junit::report(self, is_strict)
    }
}
