//! The three shapes of table in the paper, with ours beside the printed figures.

use itertools::Itertools;

use super::content::{MetricCells, TableContent, TableItem, scope};
use super::headings::{ABLATIONS, COST};
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::record::claims::{BEST_BASELINE, PrintedRow};
use crate::record::outline::{ReportItem, with_ablations};
use crate::report::paired::{Comparison, SharedEpisodes};
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

fn printed(run: &ScoredRun, setting: Setting, dataset: Option<&str>, method: &str) -> PrintedRow {
    run.printed(setting, dataset, method).cloned().unwrap_or_default()
}

fn metric_cells(
    shared: &SharedEpisodes,
    method: &str,
    paper: &PrintedRow,
    item: &TableItem,
    run: &ScoredRun,
) -> TableRow {
    let metric = item.metric();
    let mut row = vec![("Method", Cell::text(method))];
    row.extend(MetricCells::of(item).overall_and_lockbox(&shared.metric(method, metric), run));
    row.push(("Paper APFD (%)", Cell::number(paper.apfd.filter(|_| metric == Metric::Apfd), 1)));
    if metric != Metric::MutationScore {
        row.push(("Mutation score (%)", Cell::estimate(shared.metric(method, Metric::MutationScore).percent(), 1)));
    }
    row.extend([
        ("Paper mutation score (%)", Cell::number(paper.mutation_score, 1)),
        (COST, Cell::estimate(shared.cost(method).estimate(), 2)),
        ("Paper cost (s)", Cell::number(paper.cost, 1)),
    ]);
    row
}

pub fn methods(item: &TableItem, run: &ScoredRun) -> TableContent {
    let methods = item.all_methods();
    let shared = run.episodes_of(item, &methods);
    let row = |method: &String| {
        metric_cells(&shared, method, &printed(run, item.setting(), item.dataset.as_deref(), method), item, run)
    };
    TableContent {
        rows: methods.iter().map(row).collect(),
        note: format!("{}, {} episodes.", scope(item), shared.episodes.len()),
    }
}

/// A method against a dataset's best baseline.
pub struct AgainstBestBaseline<'a> {
    pub dataset: &'a str,
    pub shared: SharedEpisodes<'a>,
    pub method: &'a str,
    pub baseline: &'a str,
    pub comparison: Comparison,
}

/// On each dataset, each method against the baseline that is the best there.
pub fn against_best<'a, Kind>(item: &'a ReportItem<Kind>, run: &'a ScoredRun) -> Vec<AgainstBestBaseline<'a>> {
    let (mut compared, mut pairs) = (Vec::new(), Vec::new());
    let (metric, datasets) = (item.metric(), run.record.datasets.iter().filter(|name| item.shows_dataset(name)));
    for (dataset, method) in datasets.cartesian_product(&item.methods) {
        let shared = run.scores.shared_episodes(item.setting(), Some(dataset), &item.all_methods());
        if let Some(baseline) = shared.best(&item.baselines, metric).filter(|baseline| *baseline != method) {
            pairs.push((shared.metric(method, metric), shared.metric(baseline, metric)));
            compared.push((dataset.as_str(), shared, method.as_str(), baseline.as_str()));
        }
    }
    let tested = compared.into_iter().zip(Comparison::holm_corrected(&pairs));
    tested
        .filter_map(|((dataset, shared, method, baseline), comparison)| {
            Some(AgainstBestBaseline { dataset, shared, method, baseline, comparison: comparison? })
        })
        .collect()
}

pub fn datasets(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (setting, metric, cells, mut rows) = (item.setting(), item.metric(), MetricCells::of(item), Vec::new());
    for AgainstBestBaseline { dataset, shared, method, baseline, comparison } in against_best(item, run) {
        let paper = printed(run, setting, Some(dataset), method);
        let differences = shared.metric(method, metric).minus(&shared.metric(baseline, metric));
        let test = vec![
            ("Difference", cells.difference(&comparison)),
            ("Lockbox difference", cells.estimate(&run.lockbox_only(&differences))),
            comparison.p_cell(),
            ("Paper p", Cell::number(paper.p_of(metric), 3)),
        ];
        let start = vec![("Dataset", Cell::text(dataset))];
        rows.push(
            [start.clone(), metric_cells(&shared, method, &paper, item, run), test, comparison.result_cells(metric)]
                .concat(),
        );
        rows.push(
            [start, metric_cells(&shared, baseline, &printed(run, setting, Some(dataset), BEST_BASELINE), item, run)]
                .concat(),
        );
    }
    TableContent {
        rows,
        note: format!(
            "Setting {setting}. The row below each method is the dataset's best baseline among {}.",
            item.baselines.join(", ")
        ),
    }
}

pub fn ablation(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (setting, dataset, cells) = (item.setting(), item.dataset.as_deref(), MetricCells::of(item));
    let shared = run.episodes_of(item, &item.methods.iter().flat_map(|method| with_ablations(method)).collect_vec());
    let row = |method: &String| {
        let mut row = vec![("Method", Cell::text(method))];
        for (variant, [ours, lockbox, paper]) in with_ablations(method).iter().zip(ABLATIONS) {
            let values = shared.metric(variant, cells.metric);
            row.push((ours, cells.estimate(&values)));
            row.push((lockbox, cells.mean(&run.lockbox_only(&values))));
            row.push((paper, Cell::number(printed(run, setting, dataset, variant).score(cells.metric), 1)));
        }
        row.push((COST, Cell::estimate(shared.cost(method).estimate(), 2)));
        row.push(("Paper cost (s)", Cell::number(printed(run, setting, dataset, method).cost, 1)));
        row
    };
    let note = format!(
        "{}: {}. An ablation withholds that evidence from the features, the graph, the loss and the ranker.",
        scope(item),
        cells.metric.heading()
    );
    TableContent { rows: item.methods.iter().map(row).collect(), note }
}
