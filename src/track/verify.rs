//! Whether a rerun gives the recorded scores.

use std::collections::{BTreeMap, HashMap};

use crate::formats::scores::{METRICS, Metric, ScoreRow};
use crate::report::{Cell, Table};

/// The rows of one method in one setting.
#[derive(Default)]
struct RowCounts {
    rows: usize,
    differing: usize,
    missing: usize,
    added: usize,
    /// The largest difference in APFD or, if there is none, in another column.
    worst: Option<Difference>,
}

#[derive(Clone, Copy)]
struct Difference {
    size: f64,
    column: &'static str,
}

/// Compares every column but `rank_seconds`. Returns a table with a row for each setting and method, and whether all match.
pub fn compare(recorded: &[ScoreRow], again: &[ScoreRow], tolerance: f64) -> (Table, bool) {
    let mut unmatched: HashMap<_, &ScoreRow> = again.iter().map(|row| (row.keys(), row)).collect();
    let mut by_method: BTreeMap<(&str, &str), RowCounts> = BTreeMap::new();
    for old in recorded {
        let counts = by_method.entry((&old.setting, &old.method)).or_default();
        counts.rows += 1;
        let Some(new) = unmatched.remove(&old.keys()) else {
            counts.missing += 1;
            continue;
        };
        let gap = |(old, new): (&Option<f64>, &Option<f64>)| match (old, new) {
            (Some(old), Some(new)) => (old - new).abs(),
            _ => f64::from(old.is_some() != new.is_some()),
        };
        let mut gaps =
            old.values.iter().zip(&new.values).map(gap).zip(METRICS).map(|(size, column)| Difference { size, column });
        // APFD is the first column, and so the one that is named if it differs.
        let worst = gaps.find(|gap| gap.size > tolerance && gap.column != Metric::RankSeconds.name());
        counts.differing += usize::from(worst.is_some() || old.error.is_some() != new.error.is_some());
        counts.worst = counts
            .worst
            .into_iter()
            .chain(worst)
            .max_by(|a, b| (a.column == "apfd").cmp(&(b.column == "apfd")).then(a.size.total_cmp(&b.size)));
    }
    unmatched.values().for_each(|row| by_method.entry((&row.setting, &row.method)).or_default().added += 1);
    let matches = |counts: &RowCounts| counts.differing + counts.missing + counts.added == 0;
    let row = |((setting, method), counts): (&(&str, &str), &RowCounts)| {
        vec![
            ("Setting", Cell::text(setting)),
            ("Method", Cell::text(method)),
            ("Recorded rows", Cell::count(counts.rows)),
            ("Differ", Cell::count_if_any(counts.differing)),
            ("Not in the rerun", Cell::count_if_any(counts.missing)),
            ("Not in the record", Cell::count_if_any(counts.added)),
            (
                "By up to",
                counts
                    .worst
                    .map_or(Cell::Empty, |Difference { size, column }| Cell::Text(format!("{size:.2e} in {column}"))),
            ),
            ("Result", Cell::Badge(if matches(counts) { "match" } else { "miss" })),
        ]
    };
    let all_match = by_method.values().all(matches);
    let title = if all_match { "The rerun matches the record" } else { "The rerun does not match the record" };
    let note = format!("Every score but the measured time is compared, to within {tolerance:e}.");
    (Table::new("", title, note, by_method.iter().map(row).collect()), all_match)
}
