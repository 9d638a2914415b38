//! Which `testcase` elements are one test. Their position never counts, so a test has the same id in every build.

use std::collections::HashMap;

use itertools::Itertools;

use super::cases::Case;

/// What an id must hold besides the class and the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Suites,
    SuitesAndFile,
}

/// The names that stand for several tests in some build.
#[derive(Default)]
pub struct SharedNames(HashMap<String, Detail>);

impl SharedNames {
    /// Takes one build's cases, each with the number of its report, and whether one report sums up the others.
    pub fn learn(&mut self, cases: &[(usize, Case)], has_summary: bool) {
        for (name, same) in cases.iter().into_group_map_by(|(_, case)| &case.name) {
            if let Some(detail) = detail_needed(&same, has_summary) {
                self.0.entry(name.clone()).and_modify(|known| *known = detail.max(*known)).or_insert(detail);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn id(&self, Case { name, origin, .. }: &Case) -> String {
        match self.0.get(name) {
            None => name.clone(),
            Some(Detail::SuitesAndFile) if !origin.file.is_empty() => {
                format!("{} > {}{name}", origin.file, origin.suites)
            }
            Some(_) => format!("{}{name}", origin.suites),
        }
    }
}

fn detail_needed(same: &[&(usize, Case)], has_summary: bool) -> Option<Detail> {
    if same.len() == 1 {
        return None;
    }
    let filed = same.iter().map(|(_, case)| &case.origin).filter(|origin| !origin.file.is_empty());
    if !filed.clone().unique().map(|origin| &origin.suites).all_unique() {
        return Some(Detail::SuitesAndFile);
    }
    // Ant and TestNG write a class's tests again in other reports, under suites of other names.
    let scopes =
        same.iter().map(|(report, case)| ((has_summary || case.is_in_package).then_some(report), &case.origin.suites));
    let is_in_several_suites = !scopes.unique().map(|(scope, _)| scope).all_unique();
    (is_in_several_suites || !filed.map(|origin| &origin.file).all_equal()).then_some(Detail::Suites)
}
