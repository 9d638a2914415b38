//! What a table's note says of single columns, where it shows them.

use super::content::TableItem;
use super::headings::{COST, TESTS_TO_FAILURE, TIME_TO_CATCH};
use crate::formats::scores::Metric;
use crate::report::scored_run::ScoredRun;

pub fn of(heading: &str, item: &TableItem, run: &ScoredRun) -> Option<String> {
    let sentence = match heading {
        COST => "Cost is ranking time plus test time up to the first failure.",
        "Training (s)" => "Training is the time for one model, on one thread.",
        "Mutation (s)" => "Mutation is the mean time that a project's sample of mutants took when it was collected.",
        TIME_TO_CATCH => {
            "The time to catch 95% is the share of the suite's time within which that many of the failing builds fail."
        }
        _ if [TESTS_TO_FAILURE, Metric::FirstFailureTimeShare.heading()].contains(&heading) => {
            "A share up to the first failure is of the whole suite, and counts the failing test."
        }
        _ if heading == Metric::MutationScore.heading() => {
            "Mutation score is the share of held-out killable mutants that the first 20% of the order kills."
        }
        // The note on the table's own metric says so already.
        _ if heading == Metric::Napfd.heading() && item.metric() != Metric::Napfd => {
            return Some(format!("NAPFD runs the first {}% of the tests.", run.record.budget_percent));
        }
        _ => return None,
    };
    Some(sentence.into())
}
