//! A test as it first ran, and how it did when it ran again.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::runners::{Detail, Events, Outcome};

#[derive(Default)]
pub struct Test {
    pub id: String,
    pub outcome: Outcome,
    pub seconds: f64,
    /// Those that were not skipped. On the JVM, a method's cases share its id.
    pub cases: usize,
    pub process: usize,
    pub detail: Detail,
}

pub struct Rerun {
    /// `None` if it did not run.
    pub outcome: Option<Outcome>,
    pub detail: Detail,
    /// A runner may refuse an order.
    pub is_last: bool,
    pub first: Option<String>,
}

impl Test {
    /// In the order in which they ran. It takes their details out of the events.
    pub fn all_of(events: &mut Events) -> Vec<Self> {
        let mut tests: IndexMap<&str, Self> = IndexMap::new();
        for ended in &events.ended {
            let test = tests.entry(&ended.id).or_insert_with(|| {
                let detail = events.details.remove(&ended.id).unwrap_or_default();
                Self { id: ended.id.clone(), process: ended.process, detail, ..Self::default() }
            });
            test.seconds += ended.seconds;
            test.cases += usize::from(ended.outcome != Outcome::Skipped);
            if test.outcome != Outcome::Failed && ended.outcome != Outcome::Skipped {
                test.outcome = ended.outcome;
            }
        }
        tests.into_values().collect()
    }
}

/// A JVM class whose set-up or tear-down fails ends under its own id.
fn is_class_of(class: &str, test: &str) -> bool {
    !class.contains("::") && test.strip_prefix(class).is_some_and(|rest| rest.starts_with('#'))
}

impl Rerun {
    /// A class that failed stands for its tests. If fewer cases or subtests ran than at first, the test was skipped.
    pub fn of(test: &Test, events: &Events) -> Self {
        let is_own = |id: &str| id == test.id || is_class_of(&test.id, id);
        let own = events.ended.iter().filter(|ended| is_own(&ended.id)).collect_vec();
        let detail = events.details.get(&test.id).cloned().unwrap_or_default();
        let has_failed = events.failures().any(|ended| is_own(&ended.id) || is_class_of(&ended.id, &test.id));
        let passed = own.iter().filter(|ended| ended.outcome == Outcome::Passed).count();
        let is_whole = passed >= test.cases.max(1) && detail.skipped_subtests <= test.detail.skipped_subtests;
        let outcome = match (has_failed, is_whole) {
            (true, _) => Some(Outcome::Failed),
            (false, true) => Some(Outcome::Passed),
            (false, false) => (!own.is_empty()).then_some(Outcome::Skipped),
        };
        let is_last = events.ended.last().is_some_and(|ended| is_own(&ended.id));
        Self { outcome, is_last, first: events.ended.first().map(|ended| ended.id.clone()), detail }
    }

    pub fn has_passed(&self) -> bool {
        self.outcome == Some(Outcome::Passed)
    }

    pub fn has_failed(&self) -> bool {
        self.outcome == Some(Outcome::Failed)
    }
}
