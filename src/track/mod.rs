//! Follows a study from run to run: its history, the gate, and the check of a record.

pub mod gate;
pub mod history;
mod junit;
pub mod pin;
mod provenance;
pub mod speed;
pub mod verify;

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::evaluate::mean;
use crate::formats::scores::{EpisodeName, ScoreTable, SeriesName};

/// A row of the gate's table.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowName {
    dataset: String,
    series: SeriesName,
}

/// An episode, averaged over its seeds.
struct Pair<'a> {
    value: Option<f64>,
    /// How many of its seeds have a value.
    scored_seeds: usize,
    error: Option<&'a str>,
}

type Episodes<'a> = BTreeMap<&'a EpisodeName, Pair<'a>>;

/// In order.
fn row_names(table: &ScoreTable) -> Vec<RowName> {
    let all = table.datasets().into_iter().cartesian_product(table.series().collect_vec());
    let scored = all.filter(|(dataset, series)| table.episodes(series, Some(dataset)).next().is_some());
    scored.map(|(dataset, series)| RowName { dataset, series: series.clone() }).collect()
}

/// Of the table's first metric.
fn episodes<'a>(table: &'a ScoreTable, row: &RowName) -> Episodes<'a> {
    let all = table.episodes(&row.series, Some(&row.dataset)).map(|(name, mut seeds)| {
        let values = seeds.clone().filter_map(|score| score.value(0));
        let (value, scored_seeds) = (mean(values.clone()), values.count());
        (name, Pair { value, scored_seeds, error: seeds.find_map(|score| score.error) })
    });
    all.collect()
}
