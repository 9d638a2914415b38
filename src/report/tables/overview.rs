//! One method against its best rival, on every dataset and in several settings.

use itertools::{iproduct, izip};

use super::content::{MetricCells, TableContent, TableItem, decimals};
use crate::formats::scores::Metric;
use crate::report::paired::Comparison;
use crate::report::ranking::MethodRanking;
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

pub fn overview(item: &TableItem, run: &ScoredRun) -> TableContent {
    let main_method = &item.methods[0];
    let datasets = run.record.datasets.iter().filter(|name| item.shows_dataset(name));
    let (mut rows, mut pairs, mut metrics): (Vec<TableRow>, Vec<_>, Vec<_>) = Default::default();
    for (dataset, &setting) in iproduct!(datasets, &item.settings) {
        let ranking_by = |metric: Metric| {
            let (settings, dataset) = (vec![setting], Some(dataset.clone()));
            MethodRanking::of(&TableItem { settings, dataset, metric: Some(metric), ..item.clone() }, run)
        };
        let asked = Some(ranking_by(item.metric())).filter(|ranking| !ranking.methods.is_empty());
        let ranking = asked.unwrap_or_else(|| ranking_by(Metric::Apfd));
        let ours = ranking.of_method(main_method);
        let mut rivals = ranking.rivals_of(main_method).filter(|rival| !run.are_one_method(&rival.name, main_method));
        let Some(best) = rivals.next().filter(|_| ours.mean().is_some()) else { continue };
        let cells = MetricCells::new(ranking.metric, decimals(setting));
        rows.push(vec![
            ("Dataset", Cell::text(dataset)),
            ("Setting", Cell::text(setting)),
            ("Episodes", Cell::count(ours.values().len())),
            ("Metric", Cell::text(ranking.metric.heading())),
            ("Score", cells.mean(&ours)),
            ("Best rival", Cell::text(&best.name)),
            ("Its score", cells.number(Some(best.mean))),
            ("Lockbox lead", cells.mean_lead(&run.lockbox_only(&ours.minus(&best.values)))),
        ]);
        pairs.push((ours, best.values.clone()));
        metrics.push(ranking.metric);
    }
    for (row, metric, comparison) in izip!(&mut rows, metrics, Comparison::holm_corrected(&pairs)) {
        row.extend(comparison.iter().flat_map(|comparison| MetricCells::new(metric, 1).lead_and_result(comparison)));
    }
    let note = format!(
        "Each row gives the score of {main_method}, and compares it with the rival that turned out best there, which \
         favours the rivals. A dataset that lacks the metric is compared by APFD."
    );
    TableContent { rows, note }
}
