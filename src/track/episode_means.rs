//! A method's scores on one dataset, averaged over seeds.

use itertools::Itertools;

use crate::evaluate::mean;
use crate::formats::scores::{EpisodeName, ScoreTable, SeriesName};

/// A row of the gate's table.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RowName {
    pub dataset: String,
    pub series: SeriesName,
}

pub struct EpisodeMean<'a> {
    pub name: &'a EpisodeName,
    pub value: Option<f64>,
    /// How many of its seeds have a value.
    pub scored_seeds: usize,
    pub error: Option<&'a str>,
}

/// The rows that have scores, sorted.
pub fn row_names(table: &ScoreTable) -> Vec<RowName> {
    let all = table.datasets().into_iter().cartesian_product(table.series().collect_vec());
    let scored = all.filter(|(dataset, series)| table.episodes(series, Some(dataset)).next().is_some());
    scored.map(|(dataset, series)| RowName { dataset, series: series.clone() }).collect()
}

/// The means of the table's first metric, sorted by episode.
pub fn episode_means<'a>(table: &'a ScoreTable, row: &RowName) -> Vec<EpisodeMean<'a>> {
    let mut values = Vec::new();
    let means = table.episodes(&row.series, Some(&row.dataset)).map(|(name, seeds)| {
        let mut error = None;
        values.clear();
        for score in seeds {
            values.extend(score.value(0));
            error = error.or(score.error);
        }
        EpisodeMean { name, value: mean(values.iter().copied()), scored_seeds: values.len(), error }
    });
    means.collect()
}
