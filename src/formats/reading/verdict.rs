//! What a cell says of a test's run on a build, a fault or a mutant.

use anyhow::Result;

use super::{Sheet, is_named, whole_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// On a mutant, it killed it.
    Failed,
    Skipped,
}

const PASSED: &str = "pass/passed/passing/ok/success/successful/flaky/survived/live/alive/lived/not killed/undetected";
const FAILED: &str =
    "fail/failed/failing/failure/error/errored/broken/timeout/timed out/killed/detected/run error/memory error";
const SKIPPED: &str = "skip/skipped/ignored/disabled/not run/no coverage/not covered/uncovered/non viable/equivalent";

impl Sheet {
    pub fn verdict(&self, column: usize) -> Result<Verdict> {
        let (word, heading) = (self.name(column)?, &self.header[column]);
        let truth = || ["false", "true"].iter().position(|own| word.eq_ignore_ascii_case(own)).map(|at| at as u64);
        // Under another heading, 1 may as well mean success.
        let number = whole_number(word).or_else(truth).filter(|_| self.is_one_a_failure(column));
        let words = [(PASSED, Verdict::Passed), (FAILED, Verdict::Failed), (SKIPPED, Verdict::Skipped)];
        match number {
            Some(0) => Ok(Verdict::Passed),
            Some(1) => Ok(Verdict::Failed),
            _ => words.into_iter().find(|(names, _)| is_named(word, names)).map(|(_, verdict)| verdict).ok_or_else(|| {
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
