//! Ranks methods on one dataset, in one setting, by one metric.

use itertools::Itertools;

use super::paired::{EpisodeValues, SharedEpisodes};
use crate::formats::scores::Metric;
use crate::record::outline::{ComparedMetric, ReportItem};
use crate::report::scored_run::ScoredRun;

pub struct MethodRanking<'a> {
    pub shared: SharedEpisodes<'a>,
    /// The methods that have the metric, from the best down.
    pub methods: Vec<RankedMethod<'a>>,
    pub metric: ComparedMetric,
    /// A sentence that says which episodes the ranking covers.
    pub scope: String,
}

pub struct RankedMethod<'a> {
    pub name: String,
    pub mean: f64,
    pub values: EpisodeValues<'a>,
}

impl ComparedMetric {
    pub fn column(self) -> Metric {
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

impl<'a> MethodRanking<'a> {
    pub fn of<Kind>(item: &ReportItem<Kind>, run: &'a ScoredRun) -> Self {
        let (setting, metric) = (item.setting(), item.metric.unwrap_or_default());
        let shared = run.scores.shared_episodes(setting, item.dataset.as_deref(), &item.all_methods());
        let scored = item.all_methods().into_iter().filter_map(|name| {
            let values = shared.metric(&name, metric.column());
            Some(RankedMethod { name, mean: values.mean()?, values })
        });
        let methods = scored.sorted_by(|a, b| b.mean.total_cmp(&a.mean)).collect_vec();
        let episodes = methods.first().map_or(0, |best| best.values.values().len());
        let projects = methods.first().map_or(0, |best| best.values.by_family().len());
        let dataset = item.dataset.as_deref().unwrap_or("All datasets");
        let why_empty = match metric {
            _ if episodes > 0 => "",
            ComparedMetric::Apfd => " No method was scored on it.",
            ComparedMetric::Apfdc => " No method has an APFDc on it, which needs durations.",
        };
        let scope = format!("{dataset}, {setting}: {episodes} episodes; projects: {projects}.{why_empty}");
        Self { shared, methods, metric, scope }
    }

    pub fn of_method(&self, method: &str) -> EpisodeValues<'a> {
        self.shared.metric(method, self.metric.column())
    }

    /// Every ranked method but this one, from the best down.
    pub fn rivals_of(&self, method: &str) -> impl Iterator<Item = &RankedMethod<'a>> {
        self.methods.iter().filter(move |rival| rival.name != method)
    }
}
