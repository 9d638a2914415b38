//! Compares the measured failures with the collection's own list. That list is used for this report only.

use itertools::Itertools;

use super::Bug;
use crate::subject::Subject;

impl Bug {
    /// A line on the failing tests, then one for each difference from the collection's list.
    pub fn report(&self, subject: &Subject) -> String {
        let fault = subject.edits.iter().filter(|edit| edit.whole_diff).flat_map(|edit| &edit.failing);
        let failing = fault.map(|&test| subject.tests[test as usize].id.as_str()).collect_vec();
        let (listed, origin) = (self.layout.listed_failures(), self.layout.origin());
        let head = format!("{}: {} of {} tests detect it", self.name, failing.len(), subject.tests.len());
        if listed.is_empty() {
            return head + "\n";
        }
        let differences = differences(&listed, &failing, subject);
        if differences.is_empty() {
            format!("{head}, as {origin} lists\n")
        } else {
            format!("{head}, which differs from the list of {origin}\n  {}\n", differences.join("\n  "))
        }
    }
}

fn differences(listed: &[String], failing: &[&str], subject: &Subject) -> Vec<String> {
    let missed = listed.iter().filter(|entry| !failing.iter().any(|id| matches_entry(entry, id))).map(|entry| {
        // A whole class may be left out, and one that does not compile goes by its file's name.
        let left_out = subject
            .left_out
            .iter()
            .find(|test| matches_entry(entry, &test.id) || matches_entry(test.id.trim_end_matches(".java"), entry));
        match left_out {
            Some(test) => format!("listed, but left out ({}): {entry}", test.reason),
            None if subject.tests.iter().any(|test| matches_entry(entry, &test.id)) => {
                format!("listed, but passes: {entry}")
            }
            None => format!("listed, but not in the suite: {entry}"),
        }
    });
    let extra = failing.iter().filter(|id| !listed.iter().any(|entry| matches_entry(entry, id)));
    missed.chain(extra.map(|id| format!("fails, but not listed: {id}"))).collect()
}

/// An entry may lack the package, the method or the case of a parameterized test.
fn matches_entry(entry: &str, id: &str) -> bool {
    let (listed_class, listed_method) = entry.split_once('#').unwrap_or((entry, ""));
    let (class, method) = id.split_once('#').unwrap_or((id, ""));
    let same_class = class.strip_suffix(listed_class).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let same_method =
        method.strip_prefix(listed_method).is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '~']));
    same_class && (listed_method.is_empty() || same_method)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::{LeftOut, Test};

    #[test]
    fn each_difference_comes_with_its_cause() {
        let subject = Subject {
            tests: vec![Test { id: "p.ATest#calm".into(), ..Test::default() }],
            left_out: vec![
                LeftOut { id: "p.ATest#shaky".into(), reason: "flaky".into() },
                LeftOut { id: "CTest.java".into(), reason: "does not compile".into() },
            ],
            ..Subject::default()
        };
        let listed =
            ["ATest#one", "p.BTest", "p.ATest#calm", "p.ATest#shaky", "p.CTest#any", "Test#one"].map(String::from);
        let expected = [
            "listed, but passes: p.ATest#calm",
            "listed, but left out (flaky): p.ATest#shaky",
            "listed, but left out (does not compile): p.CTest#any",
            "listed, but not in the suite: Test#one",
            "fails, but not listed: p.ATest#oneMore",
        ];
        assert_eq!(differences(&listed, &["p.ATest#one[2]", "p.ATest#oneMore", "p.BTest#any"], &subject), expected);
    }
}
