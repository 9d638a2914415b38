//! The scores that a table or a figure shows: some methods, on the episodes that they share in one setting.

use itertools::{Itertools, iproduct};

use super::paired::SharedEpisodes;
use super::scored_run::{ScoredRun, is_ablation};
use super::tables::content::decimals;
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::record::outline::{FigureKind, ReportItem, TableKind, with_ablations};

pub struct Selection<'a> {
    /// That of the table or figure.
    pub title: &'a str,
    pub setting: Setting,
    /// Those of the shared episodes.
    pub datasets: Vec<&'a str>,
    /// The one asked for, or APFD if that one is missing or is a measured time, which decides no win.
    pub metric: Metric,
    /// Those that have scores.
    pub methods: Vec<String>,
    /// The method that the study sets against the others, or else its only entrant.
    pub main_method: Option<String>,
    /// The baseline, if the study names just one.
    pub baseline: Option<String>,
    pub shared: SharedEpisodes<'a>,
    /// Whether some method has episodes that are left out because another lacks them.
    pub leaves_out_episodes: bool,
}

impl<'a> Selection<'a> {
    /// Those in which the study compares methods, in the order of its report.
    pub fn all_of(run: &'a ScoredRun) -> Vec<Self> {
        let outline = &run.record.outline;
        let comparing = outline.tables.iter().filter(|item| !is_of_references(item.kind));
        let of_figures = outline.figures.iter().flat_map(|item| Self::of_figure(item, run));
        let shown = comparing.flat_map(|item| Self::of_table(item, run)).chain(of_figures).collect_vec();
        match outline.tables.first() {
            // Even a table that shows no scores lists the methods of a setting.
            Some(first) if shown.is_empty() => Self::of_item(first, false, first.all_methods(), run),
            _ => shown,
        }
    }

    pub fn of_table(item: &'a ReportItem<TableKind>, run: &'a ScoredRun) -> Vec<Self> {
        match item.kind {
            kind if is_of_references(kind) => {
                let columns = run.record.outline.references.iter().flat_map(|references| &references.columns);
                let selections = columns.filter_map(|column| {
                    Self::new(item, column.setting, Some(&column.dataset), std::slice::from_ref(&column.method), run)
                });
                selections.collect()
            }
            kind if !kind.shows_scores() => Vec::new(),
            TableKind::Ablation => Self::of_item(item, false, all_ablations(item), run),
            kind => {
                let is_by_dataset = matches!(kind, TableKind::Overview | TableKind::Datasets);
                Self::of_item(item, is_by_dataset, item.all_methods(), run)
            }
        }
    }

    pub fn of_figure(item: &'a ReportItem<FigureKind>, run: &'a ScoredRun) -> Vec<Self> {
        let methods = if item.kind == FigureKind::Ablation { all_ablations(item) } else { item.all_methods() };
        Self::of_item(item, matches!(item.kind, FigureKind::Boxplots | FigureKind::PValues), methods, run)
    }

    fn of_item<Kind>(
        item: &'a ReportItem<Kind>,
        is_by_dataset: bool,
        methods: Vec<String>,
        run: &'a ScoredRun,
    ) -> Vec<Self> {
        let datasets = match &item.dataset {
            None if is_by_dataset => run.record.datasets.iter().map(|name| Some(name.as_str())).collect(),
            only => vec![only.as_deref()],
        };
        let scopes = iproduct!(datasets, &item.settings);
        scopes.filter_map(|(dataset, &setting)| Self::new(item, setting, dataset, &methods, run)).collect()
    }

    /// `None` if the methods share no episode.
    fn new<Kind>(
        item: &'a ReportItem<Kind>,
        setting: Setting,
        dataset: Option<&str>,
        methods: &[String],
        run: &'a ScoredRun,
    ) -> Option<Self> {
        let own_episodes =
            |method: &String| run.scores.shared_episodes(setting, dataset, std::slice::from_ref(method)).episodes.len();
        let (methods, counts): (Vec<String>, Vec<usize>) =
            methods.iter().map(|method| (method.clone(), own_episodes(method))).filter(|&(_, count)| count > 0).unzip();
        let shared = run.scores.shared_episodes(setting, dataset, &methods);
        let (first, asked) = (methods.first()?, item.metric());
        let can_decide = asked != Metric::RankSeconds && shared.metric(first, asked).mean().is_some();
        let named = item.methods.iter().exactly_one().ok().filter(|_| !item.baselines.is_empty());
        let entrant = methods.iter().filter(|name| run.is_external(name) && !is_ablation(name, &methods)).exactly_one();
        let main_method = named.or(entrant.ok()).filter(|name| methods.contains(name)).cloned();
        let selection = Self {
            title: item.title(),
            setting,
            datasets: shared.datasets(),
            metric: if can_decide { asked } else { Metric::Apfd },
            main_method,
            baseline: item.baselines.iter().exactly_one().ok().cloned(),
            leaves_out_episodes: counts.iter().any(|&count| count > shared.episodes.len()),
            methods,
            shared,
        };
        (!selection.datasets.is_empty()).then_some(selection)
    }

    pub fn decimals(&self, metric: Metric) -> usize {
        metric.decimals(decimals(self.setting))
    }

    pub fn has_setting_and_datasets_of(&self, other: &Self) -> bool {
        self.setting == other.setting && self.datasets == other.datasets
    }

    /// For a cell or a label.
    pub fn dataset_name(&self) -> String {
        match self.datasets[..] {
            [only] => only.into(),
            _ => format!("{} datasets", self.datasets.len()),
        }
    }
}

fn is_of_references(kind: TableKind) -> bool {
    matches!(kind, TableKind::Agreement | TableKind::Misses | TableKind::References)
}

fn all_ablations<Kind>(item: &ReportItem<Kind>) -> Vec<String> {
    item.methods.iter().flat_map(|method| with_ablations(method)).collect()
}
