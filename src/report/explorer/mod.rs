//! Computes every figure that a reader can ask the page for, so that its script needs no statistics of its own.

mod comparisons;
mod data;

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::grammar::counted;
use super::scored_run::ScoredRun;
use super::selection::Selection;
use super::table::OVER_EPISODES_P;
use crate::formats::scores::{EpisodeName, Metric};
use comparisons::ResampledMethod;
pub use data::Explorer;
use data::{Baseline, ExploredMetric, ExploredSelection, MethodRow, Units};

/// A study that would have more offers fewer baselines, which keeps its page small and quick to write.
const MOST_COMPARISONS: usize = 30_000;
const FEWEST_BASELINES: usize = 4;
const WORST_EPISODES: usize = 10;
const NOTE: &str = "A row's difference is its score minus the baseline's, with a 95% interval, and its result is that \
    of the row's method. A12 is the chance that its score is the higher. Holm's correction covers the rows that you see, and not \
    the other metrics and baselines that you may try, so a win that you find by searching needs a new run to confirm it.";

/// `None` if the run has no scores.
pub fn of(selections: &[Selection], run: &ScoredRun, caveats: impl Fn(&Selection) -> Vec<String>) -> Option<Explorer> {
    let is_covered = |at: usize| {
        let own = &selections[at];
        let has_its_methods = |other: &Selection| own.methods.iter().all(|method| other.methods.contains(method));
        selections[..at].iter().any(|other| other.has_setting_and_datasets_of(own) && has_its_methods(other))
    };
    let distinct = (0..selections.len()).filter(|&at| !is_covered(at)).map(|at| &selections[at]).collect_vec();
    let rows: usize = distinct.iter().map(|selection| selection.methods.len() * metrics(selection).len()).sum();
    let most_baselines = MOST_COMPARISONS.checked_div(rows)?.max(FEWEST_BASELINES);
    let mut explored: Vec<_> = distinct.par_iter().map(|selection| explore(selection, run, most_baselines)).collect();
    let mut labels = HashSet::new();
    for (own, selection) in explored.iter_mut().zip(distinct) {
        let titled = format!("{}: {}", own.label, selection.title);
        let numbered = (2..).map(|number| format!("{titled} ({number})"));
        own.label = chain!([own.label.clone(), titled.clone()], numbered).find(|label| labels.insert(label.clone()))?;
        own.caveats = caveats(selection);
    }
    Some(Explorer { selections: explored, results: data::results(), p_heading: OVER_EPISODES_P, note: NOTE.into() })
}

/// Not the ranking time, which decides no win, nor the tenths of the order unless the study asks for one.
fn metrics(selection: &Selection) -> Vec<Metric> {
    let is_offered =
        |metric: &Metric| *metric == selection.metric || !matches!(metric, Metric::RankSeconds | Metric::FoundBy(_));
    let is_measured =
        |metric: &Metric| selection.methods.iter().any(|own| selection.shared.metric(own, *metric).mean().is_some());
    Metric::comparable().filter(is_offered).filter(is_measured).collect()
}

fn explore(selection: &Selection, run: &ScoredRun, most_baselines: usize) -> ExploredSelection {
    let references = selection.methods.iter().positions(|method| run.is_reference(method)).collect_vec();
    let lockbox = selection.shared.episodes.iter().copied().filter(|name| run.is_withheld(name)).collect();
    let mut builder =
        MetricBuilder { selection, references: &references, most_baselines, lockbox, listed: IndexSet::new() };
    let metrics = metrics(selection).into_iter().filter_map(|metric| builder.metric(metric)).collect_vec();
    let episode = |name: &&EpisodeName| [&name.dataset, &name.project, &name.episode].map(String::clone);
    ExploredSelection {
        label: format!("{}, {}", selection.dataset_name(), selection.setting),
        methods: selection.methods.clone(),
        episodes: builder.listed.iter().map(episode).collect(),
        metric: metrics.iter().position(|metric| metric.heading == selection.metric.heading()).unwrap_or(0),
        metrics,
        references,
        caveats: Vec::new(),
    }
}

/// Computes one selection's figures, a metric at a time.
struct MetricBuilder<'a> {
    selection: &'a Selection<'a>,
    references: &'a [usize],
    most_baselines: usize,
    lockbox: HashSet<&'a EpisodeName>,
    /// The episodes that are among some method's worst.
    listed: IndexSet<&'a EpisodeName>,
}

impl<'a> MetricBuilder<'a> {
    /// `None` if no method has the metric.
    fn metric(&mut self, metric: Metric) -> Option<ExploredMetric> {
        let (selection, units) = (self.selection, self.units(metric));
        let methods = selection.methods.iter().enumerate().filter_map(|(method, name)| {
            let values = selection.shared.metric(name, metric);
            Some(ResampledMethod { method, resampled: values.resampled()?, values })
        });
        let methods = methods.sorted_by(|a, b| metric.best_first(a.resampled.mean, b.resampled.mean)).collect_vec();
        let baselines = self.baselines(&methods);
        let scope = self.scope(methods.first()?, metric, baselines.len() < methods.len());
        let rows = methods.iter().map(|own| self.row(own, metric)).collect_vec();
        let tables = baselines.iter().zip(comparisons::against_each(&methods, &baselines));
        let baselines = tables.map(|(&at, table)| Baseline {
            method: methods[at].method,
            comparisons: table.iter().map(|own| Some(units.comparison(own.as_ref()?))).collect(),
        });
        Some(ExploredMetric {
            heading: metric.heading(),
            decimals: units.decimals,
            scope,
            best: self.best_by_episode(&methods, &rows, metric),
            baselines: baselines.collect(),
            rows,
        })
    }

    fn units(&self, metric: Metric) -> Units {
        Units { metric, decimals: self.selection.decimals(metric) }
    }

    /// As positions in `methods`: the study's own choice, `random`, and then from the best down.
    fn baselines(&self, methods: &[ResampledMethod]) -> Vec<usize> {
        let Selection { main_method, baseline, methods: names, .. } = self.selection;
        let position = |name: &str| methods.iter().position(|own| names[own.method] == name);
        let chosen = baseline.iter().chain(main_method).filter_map(|name| position(name));
        let best_rival = methods.iter().position(|own| !self.references.contains(&own.method));
        chain!(chosen, best_rival, position("random"), 0..methods.len()).unique().take(self.most_baselines).collect()
    }

    fn scope(&self, best: &ResampledMethod, metric: Metric, lacks_baselines: bool) -> String {
        format!(
            "{} from {} of projects. {} is better.{}",
            counted(best.values.values().len(), "episode", "episodes"),
            counted(best.resampled.families, "family", "families"),
            if metric.sign() < 0.0 { "Lower" } else { "Higher" },
            if lacks_baselines {
                " To keep the page small, only the leading methods are offered as baselines."
            } else {
                ""
            }
        )
    }

    fn row(&mut self, own: &ResampledMethod<'a>, metric: Metric) -> MethodRow {
        let units = self.units(metric);
        let development = own.values.by_episode().filter(|(name, _)| !self.lockbox.contains(name));
        let worst = development.sorted_by(|(_, a), (_, b)| metric.best_first(*b, *a)).take(WORST_EPISODES);
        let in_lockbox = own.values.of_episodes(|name| self.lockbox.contains(name)).mean();
        MethodRow {
            method: own.method,
            score: units.estimate(own.resampled.estimate()),
            lockbox: in_lockbox.map(|mean| units.value(mean)),
            worst: worst.map(|(name, score)| (self.listed.insert_full(name).0, units.value(score))).collect(),
        }
    }

    fn best_by_episode(
        &self,
        methods: &[ResampledMethod<'a>],
        rows: &[MethodRow],
        metric: Metric,
    ) -> BTreeMap<usize, (usize, i64)> {
        let units = self.units(metric);
        let listed = rows.iter().flat_map(|row| &row.worst).map(|&(episode, _)| (self.listed[episode], episode));
        let listed: HashMap<&EpisodeName, usize> = listed.collect();
        let rivals = methods.iter().filter(|own| !self.references.contains(&own.method));
        let scores = rivals.flat_map(|own| own.values.by_episode().map(|(name, score)| (name, (own.method, score))));
        let scores = scores.filter_map(|(name, scored)| Some((*listed.get(name)?, scored)));
        let best = scores.into_grouping_map().min_by(|_, (_, a), (_, b)| metric.best_first(*a, *b));
        best.into_iter().map(|(episode, (method, score))| (episode, (method, units.value(score)))).collect()
    }
}
