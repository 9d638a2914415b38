//! Which `testcase` elements are one test. Their position never counts, so a test has the same id in every build.

use std::collections::HashMap;

use itertools::Itertools;

use super::cases::TestCaseElement;

/// What an id must hold besides the class and the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum IdDetail {
    Suites,
    SuitesAndFile,
}

/// The names that stand for several tests in some build.
#[derive(Default)]
pub struct AmbiguousNames(HashMap<String, IdDetail>);

impl AmbiguousNames {
    /// Takes one build's cases, and whether one report sums up the others.
    pub fn add_build(&mut self, cases: &[TestCaseElement], has_summary: bool) {
        for (name, same) in cases.iter().into_group_map_by(|case| &case.name) {
            if let Some(detail) = detail_needed(&same, has_summary) {
                self.0.entry(name.clone()).and_modify(|known| *known = detail.max(*known)).or_insert(detail);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn id(&self, TestCaseElement { name, context, .. }: &TestCaseElement) -> String {
        match self.0.get(name) {
            None => name.clone(),
            Some(IdDetail::SuitesAndFile) if !context.file.is_empty() => {
                format!("{} > {}{name}", context.file, context.suites)
            }
            Some(_) => format!("{}{name}", context.suites),
        }
    }
}

fn detail_needed(same: &[&TestCaseElement], has_summary: bool) -> Option<IdDetail> {
    if same.len() == 1 {
        return None;
    }
    let filed = same.iter().map(|case| &case.context).filter(|context| !context.file.is_empty());
    if !filed.clone().unique().map(|context| &context.suites).all_unique() {
        return Some(IdDetail::SuitesAndFile);
    }
    // Ant and TestNG write a class's tests again in other reports, under suites of other names.
    let scopes =
        same.iter().map(|case| ((has_summary || case.is_in_package).then_some(case.report), &case.context.suites));
    let is_in_several_suites = !scopes.unique().map(|(scope, _)| scope).all_unique();
    (is_in_several_suites || !filed.map(|context| &context.file).all_equal()).then_some(IdDetail::Suites)
}
