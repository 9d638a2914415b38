//! Tables that compare methods with each other.

use itertools::{Itertools, iproduct, izip};

use super::content::{MetricCells, TableContent, TableItem, decimals, scope};
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::report::grammar::listed;
use crate::report::paired::{Comparison, SharedEpisodes};
use crate::report::ranking::MethodRanking;
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

fn score_cells(shared: &SharedEpisodes, method: &str, cells: MetricCells, run: &ScoredRun) -> TableRow {
    let mut row = cells.overall_and_lockbox(&shared.metric(method, cells.metric), run);
    let rank = Metric::FirstFailureRank;
    row.extend((cells.metric != rank).then(|| (rank.heading(), Cell::number(shared.metric(method, rank).mean(), 1))));
    row
}

/// Each method against each baseline, in each setting. A lone baseline gets a row of its own.
pub fn comparison(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (metric, dataset) = (item.metric(), item.dataset.as_deref());
    let shared_in = |&setting: &Setting| (setting, run.scores.shared_episodes(setting, dataset, &item.all_methods()));
    let by_setting = item.settings.iter().map(shared_in).collect_vec();
    let compared = iproduct!(&by_setting, &item.methods, &item.baselines)
        .filter(|(_, method, baseline)| method != baseline)
        .collect_vec();
    let pairs = compared
        .iter()
        .map(|((_, shared), method, baseline)| (shared.metric(method, metric), shared.metric(baseline, metric)))
        .collect_vec();
    let comparisons = Comparison::holm_corrected(&pairs);
    let (mut rows, mut last_setting) = (Vec::new(), None);
    for ((&(setting, ref shared), method, baseline), (ours, theirs), comparison) in izip!(compared, &pairs, comparisons)
    {
        let name_cells = |method: &str| -> TableRow {
            let of_setting = (by_setting.len() > 1).then(|| ("Setting", Cell::text(setting)));
            of_setting.into_iter().chain([("Method", Cell::text(method))]).collect()
        };
        let (mut row, cells) = (name_cells(method), MetricCells::new(metric, decimals(setting)));
        if item.baselines.len() == 1 {
            if last_setting.replace(setting) != Some(setting) {
                rows.push([name_cells(baseline), score_cells(shared, baseline, cells, run)].concat());
            }
            row.extend(score_cells(shared, method, cells, run));
        } else {
            row.push(("Baseline", Cell::text(baseline)));
        }
        if let Some(comparison) = comparison {
            let in_lockbox = run.lockbox_only(&ours.minus(theirs));
            row.extend([
                ("Difference", cells.difference(&comparison)),
                ("Lockbox difference", cells.estimate(&in_lockbox)),
                comparison.p_cell(),
                ("A12", Cell::Number(comparison.a12, 2)),
            ]);
            row.extend(comparison.result_cells(metric));
        }
        rows.push(row);
    }
    let rival = item.baselines.iter().exactly_one().map_or("the baseline", String::as_str);
    let episodes = by_setting
        .iter()
        .map(|(setting, shared)| format!("{} in the setting {setting}", shared.episodes.len()))
        .join(", ");
    let alike = by_setting.iter().map(|(_, shared)| &shared.episodes).all_equal();
    let caution = if alike { "" } else { " Their episodes differ, so compare methods only within a setting." };
    let (label, unit) = (metric.label(), metric.unit());
    let datasets = listed(by_setting.iter().flat_map(|(_, shared)| shared.datasets()).unique().map(String::from));
    let of_datasets = if datasets.is_empty() { datasets } else { format!(" of {datasets}") };
    let note =
        format!("Differences in {label} are in {unit} over {rival}. Episodes{of_datasets}: {episodes}.{caution}");
    TableContent { rows, note }
}

/// The methods from the best down, as for a sweep.
pub fn ranking(item: &TableItem, run: &ScoredRun) -> TableContent {
    let MethodRanking { shared, methods: ranked, .. } = MethodRanking::of(item, run);
    let row = |method: String| {
        [vec![("Method", Cell::text(&method))], score_cells(&shared, &method, MetricCells::of(item), run)].concat()
    };
    let then_unscored = ranked.into_iter().map(|method| method.name).chain(item.all_methods()).unique();
    TableContent {
        rows: then_unscored.map(row).collect(),
        note: format!("{}, {} episodes.", scope(item), shared.episodes.len()),
    }
}
