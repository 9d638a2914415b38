//! Methods on one dataset, in one setting, by one metric.

use itertools::Itertools;

use super::Run;
use super::analysis::{Arena, Series};
use crate::formats::scores::Metric;
use crate::record::outline::{ComparedMetric, ReportItem};

pub struct Contest<'a> {
    pub arena: Arena<'a>,
    /// Those that have the metric, from the best down.
    pub standings: Vec<(String, Series<'a>)>,
    pub measure: ComparedMetric,
    /// Says what it covers.
    pub scope: String,
}

impl ComparedMetric {
    pub fn metric(self) -> Metric {
        match self {
            Self::Apfd => Metric::Apfd,
            Self::Apfdc => Metric::Apfdc,
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::Apfd => "APFD (%)",
            Self::Apfdc => "APFDc (%)",
        }
    }
}

impl<'a> Contest<'a> {
    pub fn of<Kind>(item: &ReportItem<Kind>, run: &'a Run) -> Self {
        let (setting, measure) = (item.setting(), item.metric.unwrap_or_default());
        let arena = run.scores.arena(setting, item.dataset.as_deref(), &item.all_methods());
        let scored = item.all_methods().into_iter().filter_map(|method| {
            let series = arena.metric(&method, measure.metric());
            Some((series.mean()?, (method, series)))
        });
        let standings = scored.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|scored| scored.1).collect_vec();
        let (episodes, projects) =
            standings.first().map_or((0, 0), |best| (best.1.values().len(), best.1.by_family().len()));
        let dataset = item.dataset.as_deref().unwrap_or("All datasets");
        let why = match measure {
            _ if episodes > 0 => "",
            ComparedMetric::Apfd => " No method was scored on it.",
            ComparedMetric::Apfdc => " No method has an APFDc on it, which needs durations.",
        };
        Self {
            arena,
            standings,
            measure,
            scope: format!("{dataset}, {setting}: {episodes} episodes; projects: {projects}.{why}"),
        }
    }

    pub fn of_method(&self, method: &str) -> Series<'a> {
        self.arena.metric(method, self.measure.metric())
    }
}
