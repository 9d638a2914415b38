//! Reads a CSV cell that says whether a test passed on a build, a fault or a mutant.

use anyhow::Result;

use super::{CsvReader, is_named, whole_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellOutcome {
    Passed,
    /// On a mutant, this means that the test killed it.
    Failed,
    Skipped,
}

const PASSED: &str = "pass/passed/passing/ok/success/successful/flaky/survived/live/alive/lived/not killed/undetected";
const FAILED: &str =
    "fail/failed/failing/failure/error/errored/broken/timeout/timed out/killed/detected/run error/memory error";
const SKIPPED: &str = "skip/skipped/ignored/disabled/not run/no coverage/not covered/uncovered/non viable/equivalent";

impl CsvReader {
    pub fn outcome(&self, column: usize) -> Result<CellOutcome> {
        let (word, heading) = (self.name(column)?, &self.header[column]);
        let truth = || ["false", "true"].iter().position(|known| word.eq_ignore_ascii_case(known)).map(|at| at as u64);
        // Under another heading, 1 may as well mean success.
        let number = whole_number(word).or_else(truth).filter(|_| self.is_one_a_failure(column));
        let words = [(PASSED, CellOutcome::Passed), (FAILED, CellOutcome::Failed), (SKIPPED, CellOutcome::Skipped)];
        match number {
            Some(0) => Ok(CellOutcome::Passed),
            Some(1) => Ok(CellOutcome::Failed),
            _ => words.into_iter().find(|(names, _)| is_named(word, names)).map(|(_, outcome)| outcome).ok_or_else(|| {
                self.problem(format!(
                    "the {heading} is `{word}`; give `failed`, `passed` or `skipped`, or 1 and 0 in a column named `failed`"
                ))
            }),
        }
    }

    fn is_one_a_failure(&self, column: usize) -> bool {
        is_named(&self.header[column], "verdict/failed/outcome")
    }
}
