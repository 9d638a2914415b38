//! Whether a rerun gives the recorded scores.

use std::collections::{BTreeMap, HashMap};

use crate::formats::scores::{METRICS, Metric, Row};
use crate::report::{Cell, Table};

#[derive(Default)]
struct Tally {
    rows: usize,
    differing: usize,
    missing: usize,
    added: usize,
    /// The largest difference, with its column.
    worst: Option<(f64, &'static str)>,
}

/// Every column of the record but `rank_seconds` counts. Gives a line for each setting and method, and whether all match.
pub fn compare(recorded: &[Row], again: &[Row], tolerance: f64) -> (Table, bool) {
    let mut left: HashMap<_, &Row> = again.iter().map(|row| (row.keys(), row)).collect();
    let mut tallies: BTreeMap<(&str, &str), Tally> = BTreeMap::new();
    for old in recorded {
        let tally = tallies.entry((&old.setting, &old.method)).or_default();
        tally.rows += 1;
        let Some(new) = left.remove(&old.keys()) else {
            tally.missing += 1;
            continue;
        };
        let gap = |(old, new): (&Option<f64>, &Option<f64>)| match (old, new) {
            (Some(old), Some(new)) => (old - new).abs(),
            _ => f64::from(old.is_some() != new.is_some()),
        };
        let mut gaps = old.values.iter().zip(&new.values).map(gap).zip(METRICS);
        // APFD is the first column, and so the one that is named if it differs.
        let worst = gaps.find(|gap| gap.0 > tolerance && gap.1 != Metric::RankSeconds.name());
        tally.differing += usize::from(worst.is_some() || old.error.is_some() != new.error.is_some());
        tally.worst = tally
            .worst
            .into_iter()
            .chain(worst)
            .max_by(|a, b| (a.1 == "apfd").cmp(&(b.1 == "apfd")).then(a.0.total_cmp(&b.0)));
    }
    left.values().for_each(|row| tallies.entry((&row.setting, &row.method)).or_default().added += 1);
    let matches = |tally: &Tally| tally.differing + tally.missing + tally.added == 0;
    let line = |((setting, method), tally): (&(&str, &str), &Tally)| {
        vec![
            ("Setting", Cell::text(setting)),
            ("Method", Cell::text(method)),
            ("Recorded rows", Cell::count(tally.rows)),
            ("Differ", Cell::count_if_any(tally.differing)),
            ("Not in the rerun", Cell::count_if_any(tally.missing)),
            ("Not in the record", Cell::count_if_any(tally.added)),
            ("By up to", tally.worst.map_or(Cell::Empty, |(gap, column)| Cell::Text(format!("{gap:.2e} in {column}")))),
            ("Result", Cell::Badge(if matches(tally) { "match" } else { "miss" })),
        ]
    };
    let all_match = tallies.values().all(matches);
    let title = if all_match { "The rerun matches the record" } else { "The rerun does not match the record" };
    let note = format!("Every score but the measured time is compared, to within {tolerance:e}.");
    (Table::new("", title, note, tallies.iter().map(line).collect()), all_match)
}
