//! Says which of a table's values can be the best: the higher or the lower, and in which rows.

use super::content::TableItem;
use super::headings::{self, ABLATIONS, COST, LOCKBOX, MEAN_RANK, TESTS_TO_FAILURE, TIME_TO_CATCH};
use crate::formats::scores::{Better, Metric};
use crate::record::outline::TableKind;
use crate::report::scored_run::ScoredRun;
use crate::report::table::Table;

pub fn with_directions(mut table: Table, item: &TableItem, run: &ScoredRun) -> Table {
    table.reference_methods = item.all_methods().into_iter().filter(|method| run.is_reference(method)).collect();
    let is_of_own_metric = |heading: &str| {
        [LOCKBOX, headings::lockbox(item.metric())].contains(&heading)
            || ABLATIONS.iter().any(|[ours, ..]| *ours == heading)
    };
    // The trials of different methods are scored on different episodes.
    for column in table.columns.iter_mut().filter(|_| item.kind != TableKind::Sweep) {
        column.better = match column.heading {
            heading if is_of_own_metric(heading) => item.metric().better(),
            COST | MEAN_RANK | TESTS_TO_FAILURE | TIME_TO_CATCH => Some(Better::Lower),
            heading => Metric::comparable().find(|metric| metric.heading() == heading).and_then(Metric::better),
        };
    }
    table
}
