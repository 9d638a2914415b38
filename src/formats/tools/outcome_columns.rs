//! The columns of a CSV matrix that give the outcome of each pair.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::formats::reading::{CellOutcome, CsvReader, whole_number};

/// The columns that say whether a row's test touched its unit, mutant or fault. It did only if none denies it.
pub struct OutcomeColumns {
    /// Whole numbers, and 1 if empty.
    counts: Vec<usize>,
    /// Yes or no, and no if empty.
    covered: Vec<usize>,
    failures: Vec<usize>,
    misses: Vec<usize>,
    verdicts: Vec<usize>,
}

impl OutcomeColumns {
    pub fn of(csv: &CsvReader, item: &str) -> Result<Self> {
        let find =
            |names: &[&str]| -> Result<Vec<usize>> { names.iter().map(|name| csv.column(name)).flatten_ok().collect() };
        // Whether a test passed says nothing of what it covers.
        let of_failures = |names: &[&str]| if item == "unit" { Ok(Vec::new()) } else { find(names) };
        Ok(Self {
            counts: find(&["count", "hits"])?,
            covered: find(&["covered"])?,
            failures: of_failures(&["killed", "detected", "failed"])?,
            misses: of_failures(&["survived", "passed", "alive"])?,
            verdicts: of_failures(&["status", "verdict", "result", "outcome"])?,
        })
    }

    pub fn columns(&self) -> Vec<usize> {
        [&self.counts[..], &self.covered, &self.failures, &self.misses, &self.verdicts].concat()
    }

    /// How often the current row says that its test touched the item; 0 if it did not.
    pub fn count(&self, csv: &CsvReader, has_test: bool) -> Result<u32> {
        let number = |at: usize| {
            let (heading, cell) = (&csv.header[at], csv.cell(at));
            count(cell).ok_or_else(|| csv.problem(format!("the {heading} is `{cell}`; give a whole number")))
        };
        let (mut first_number, mut is_denied) = (None, false);
        for &at in self.counts.iter().filter(|&&at| !csv.cell(at).is_empty()).chain(&self.covered) {
            let count = number(at)?;
            is_denied |= count == 0;
            first_number.get_or_insert(count);
        }
        // A column that says that the test failed, and one that says that it did not.
        let (mut failed, mut passed) = (None, None);
        for &at in &self.failures {
            *(if number(at)? > 0 { &mut failed } else { &mut passed }) = Some(at);
        }
        for &at in &self.misses {
            passed = if number(at)? > 0 { Some(at) } else { passed };
        }
        for &at in self.verdicts.iter().filter(|&&at| has_test || !csv.cell(at).is_empty()) {
            let is_failure = csv.outcome(at)? == CellOutcome::Failed;
            ensure!(
                has_test || !is_failure,
                csv.problem(format!(
                    "the row says `{}`, and names no test; fill it in, or remove the row",
                    csv.cell(at)
                ))
            );
            *(if is_failure { &mut failed } else { &mut passed }) = Some(at);
        }
        if let Some((failed, passed)) = failed.zip(passed) {
            let [failed, passed] = [failed, passed].map(|at| &csv.header[at]);
            return Err(csv.problem(format!("`{failed}` and `{passed}` disagree; remove or rename one of the columns")));
        }
        Ok(if is_denied || passed.is_some() { 0 } else { first_number.unwrap_or(1) })
    }
}

pub fn count(cell: &str) -> Option<u32> {
    let word = || match cell.to_lowercase().as_str() {
        "" | "false" | "no" => Some(0),
        "true" | "yes" | "x" => Some(1),
        _ => None,
    };
    whole_number(cell).map(|count| count.try_into().unwrap_or(u32::MAX)).or_else(word)
}
