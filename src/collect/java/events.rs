//! The events in which a worker tells how tests ended. `jvm/firstfail/run/Reporter.java` writes them.

use super::tsv::TsvRow;

pub struct TestResult<'a> {
    pub unique_id: &'a str,
    pub class: &'a str,
    pub method: &'a str,
    pub name: &'a str,
    pub outcome: Outcome,
    pub nanos: &'a str,
    pub message: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Skipped,
    Failed,
}

/// A class, or another container of tests, that failed outside any of them.
pub struct ContainerFailure<'a> {
    /// The start of its tests' unique ids.
    pub container: &'a str,
    pub message: &'a str,
}

impl<'a> TestResult<'a> {
    /// `None` for an event of another kind.
    pub fn of(event: &'a TsvRow) -> Option<Self> {
        let [kind, unique_id, class, method, name, outcome, nanos, message] =
            std::array::from_fn(|column| event.text(column));
        let outcome = match outcome {
            "passed" => Outcome::Passed,
            "skipped" => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        (kind == "test").then_some(Self { unique_id, class, method, name, outcome, nanos, message })
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }
}

pub fn results(events: &[TsvRow]) -> impl Iterator<Item = TestResult<'_>> {
    events.iter().filter_map(TestResult::of)
}

pub fn container_failures(events: &[TsvRow]) -> impl Iterator<Item = ContainerFailure<'_>> {
    let broken = events.iter().filter(|event| event.text(0) == "broken");
    broken.map(|event| ContainerFailure { container: event.text(1), message: event.text(2) })
}
