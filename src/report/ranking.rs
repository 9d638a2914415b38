//! Ranks methods on one dataset, in one setting, by one metric.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::grammar::listed;
use super::paired::{EpisodeValues, SharedEpisodes};
use crate::formats::scores::Metric;
use crate::record::outline::ReportItem;
use crate::report::scored_run::ScoredRun;

pub struct MethodRanking<'a> {
    pub shared: SharedEpisodes<'a>,
    /// The methods that have the metric, from the best down.
    pub methods: Vec<RankedMethod<'a>>,
    pub metric: Metric,
    /// A sentence that says which episodes the ranking covers.
    pub scope: String,
}

pub struct RankedMethod<'a> {
    pub name: String,
    pub mean: f64,
    pub values: EpisodeValues<'a>,
}

impl<'a> MethodRanking<'a> {
    pub fn of<Kind>(item: &ReportItem<Kind>, run: &'a ScoredRun) -> Self {
        let (setting, metric) = (item.setting(), item.metric());
        let shared = run.episodes_of(item, &item.all_methods());
        let scored = item.all_methods().into_iter().filter_map(|name| {
            let values = shared.metric(&name, metric);
            Some(RankedMethod { name, mean: values.mean()?, values })
        });
        let methods = scored.sorted_by(|a, b| metric.best_first(a.mean, b.mean)).collect_vec();
        let episodes = methods.first().map_or(0, |best| best.values.values().len());
        let projects = methods.first().map_or(0, |best| best.values.by_family().len());
        let scored = Some(listed(shared.datasets().into_iter().map(String::from))).filter(|names| !names.is_empty());
        let dataset = item.dataset.clone().or(scored).unwrap_or_else(|| "All datasets".into());
        let why_empty = if shared.episodes.is_empty() { " No method was scored on it." } else { "" };
        let scope = format!("{dataset}, {setting}: {episodes} episodes; projects: {projects}.{why_empty}");
        Self { shared, methods, metric, scope }
    }

    pub fn of_method(&self, method: &str) -> EpisodeValues<'a> {
        self.shared.metric(method, self.metric)
    }

    /// For each method, its mean in each family that all of them have, signed so that higher is better. The tests of many
    /// methods take these as their samples, because one family's episodes are not independent.
    pub fn family_scores(&self) -> Vec<Vec<f64>> {
        let means = self.methods.iter().map(|method| method.values.by_family()).collect_vec();
        let is_shared = |family: &str| means.iter().all(|own| own.contains_key(family));
        let signed = |own: &BTreeMap<&str, f64>| {
            own.iter().filter(|(family, _)| is_shared(family)).map(|(_, mean)| self.metric.sign() * mean).collect()
        };
        means.iter().map(signed).collect()
    }

    /// Every ranked method but this one, from the best down.
    pub fn rivals_of(&self, method: &str) -> impl Iterator<Item = &RankedMethod<'a>> {
        self.methods.iter().filter(move |rival| rival.name != method)
    }
}
