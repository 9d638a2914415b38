//! Follows a study from run to run: its history, the gate, and the check of a record.

pub mod gate;
pub mod history;
mod junit;
pub mod pin;
mod provenance;
pub mod speed;
pub mod verify;

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use crate::evaluate::mean;
use crate::formats::scores::Row;

/// A file of scores, with its rows.
type Scores<'a> = (&'a Path, &'a [Row]);

/// A row of a table: dataset, setting and method.
type RowName = (String, String, String);

/// An episode, averaged over its seeds.
struct Pair {
    value: Option<f64>,
    error: Option<String>,
}

/// By project and episode.
type Episodes = BTreeMap<(String, String), Pair>;

/// Of the rows' first metric.
fn by_row(rows: &[Row]) -> BTreeMap<RowName, Episodes> {
    let mut table: BTreeMap<RowName, Episodes> = BTreeMap::new();
    for ((name, setting, method), seeds) in rows.iter().into_group_map_by(|row| (&row.name, &row.setting, &row.method))
    {
        let pair = Pair {
            value: mean(seeds.iter().filter_map(|row| row.values[0])),
            error: seeds.iter().find_map(|row| row.error.clone()),
        };
        let episodes = table.entry((name.dataset.clone(), setting.clone(), method.clone())).or_default();
        episodes.insert((name.project.clone(), name.episode.clone()), pair);
    }
    table
}
