//! A test's result in the first run, and its result in a rerun.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::runners::{Events, Outcome, TestDetail};

#[derive(Default)]
pub struct FirstRunTest {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// How many of its cases were not skipped. On the JVM, the cases of a parameterized method share its id.
    pub cases: usize,
    pub process: usize,
    pub detail: TestDetail,
}

pub struct Rerun {
    /// `None` if the test did not run.
    pub outcome: Option<Outcome>,
    pub detail: TestDetail,
    /// This and `first_test` show whether the runner followed the order, which it may refuse to do.
    pub ran_last: bool,
    pub first_test: Option<String>,
}

impl FirstRunTest {
    /// The tests in the order in which they ran. Their details are moved out of the events.
    pub fn take_all(events: &mut Events) -> Vec<Self> {
        let mut tests: IndexMap<&str, Self> = IndexMap::new();
        for result in &events.results {
            let test = tests.entry(&result.id).or_insert_with(|| {
                let detail = events.details.remove(&result.id).unwrap_or_default();
                Self { id: result.id.clone(), process: result.process, detail, ..Self::default() }
            });
            test.seconds += result.seconds;
            test.cases += usize::from(result.outcome != Outcome::Skipped);
            if test.outcome != Outcome::Failed && result.outcome != Outcome::Skipped {
                test.outcome = result.outcome;
            }
        }
        tests.into_values().collect()
    }
}

/// A JVM class whose set-up or tear-down fails is reported under the id of the class.
fn is_class_of(class: &str, test: &str) -> bool {
    !class.contains("::") && test.strip_prefix(class).is_some_and(|rest| rest.starts_with('#'))
}

impl Rerun {
    /// A failure of its class counts as the test's. If fewer cases or subtests ran than at first, it counts as skipped.
    pub fn of(test: &FirstRunTest, events: &Events) -> Self {
        let belongs_to_test = |id: &str| id == test.id || is_class_of(&test.id, id);
        let results = events.results.iter().filter(|result| belongs_to_test(&result.id)).collect_vec();
        let detail = events.details.get(&test.id).cloned().unwrap_or_default();
        let has_failed =
            events.failures().any(|result| belongs_to_test(&result.id) || is_class_of(&result.id, &test.id));
        let passed = results.iter().filter(|result| result.outcome == Outcome::Passed).count();
        let is_complete = passed >= test.cases.max(1) && detail.skipped_subtests <= test.detail.skipped_subtests;
        let outcome = match (has_failed, is_complete) {
            (true, _) => Some(Outcome::Failed),
            (false, true) => Some(Outcome::Passed),
            (false, false) => (!results.is_empty()).then_some(Outcome::Skipped),
        };
        let ran_last = events.results.last().is_some_and(|result| belongs_to_test(&result.id));
        Self { outcome, ran_last, first_test: events.results.first().map(|result| result.id.clone()), detail }
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Some(Outcome::Passed)
    }

    pub fn has_failed(&self) -> bool {
        self.outcome == Some(Outcome::Failed)
    }
}
