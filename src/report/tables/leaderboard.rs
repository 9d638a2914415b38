//! Tables of one method against all its rivals.

use itertools::Itertools;

use super::content::{LOCKBOX_PROJECTS, MetricCells, TableContent, TableItem, decimals};
use super::headings::{LOCKBOX, TESTS_TO_FAILURE, TIME_TO_CATCH};
use crate::evaluate::{mean, metrics};
use crate::formats::scores::{EpisodeName, Metric};
use crate::report::paired::{Comparison, SharedEpisodes};
use crate::report::ranking::{MethodRanking, RankedMethod};
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

pub fn leaderboard(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (ranking, main_method) = (MethodRanking::of(item, run), &item.methods[0]);
    let (ours, cells) = (ranking.of_method(main_method), MetricCells::of(item));
    let pairs = ranking.rivals_of(main_method).map(|rival| (rival.values.clone(), ours.clone())).collect_vec();
    let mut comparisons = Comparison::holm_corrected(&pairs).into_iter();
    let other_metric = if ranking.metric == Metric::Apfd { Metric::Apfdc } else { Metric::Apfd };
    let row = |RankedMethod { name, values, .. }: &RankedMethod| {
        let mut row: TableRow = vec![
            ("Method", Cell::text(name)),
            (ranking.metric.heading(), cells.estimate(values)),
            (LOCKBOX, cells.mean(&run.lockbox_only(values))),
        ];
        let comparison = if name == main_method { None } else { comparisons.next().flatten() };
        if let Some(comparison) = comparison {
            let differences = values.minus(&ours);
            let projects = |sign: f64| differences.by_family().values().filter(|&mean| sign * mean > 1e-12).count();
            row.extend([
                ("Difference", cells.difference(&comparison)),
                ("Lockbox difference", cells.mean(&run.lockbox_only(&differences))),
                comparison.p_cell(),
                ("A12", Cell::Number(comparison.a12, 2)),
                ("Projects won", Cell::count(projects(ranking.metric.sign()))),
                ("Projects lost", Cell::count(projects(-ranking.metric.sign()))),
            ]);
            row.extend(comparison.result_cells(ranking.metric));
        }
        let mean_of = |metric: Metric| ranking.shared.metric(name, metric).mean();
        let trainings = run.record.trainings_of(name, item.setting()).map(|training| training.seconds);
        row.push((other_metric.heading(), Cell::percent(mean_of(other_metric), decimals(item.setting()))));
        if item.setting().orders_builds() {
            row.extend(share_cells(&ranking.shared, name));
        }
        row.extend([
            ("First failure (s)", Cell::number(mean_of(Metric::FirstFailureSeconds), 3)),
            ("Ranking (s)", Cell::number(mean_of(Metric::RankSeconds), 3)),
            ("Training (s)", Cell::number(mean(trainings), 1)),
        ]);
        // The chosen metric may be one of the usual columns.
        row.into_iter().unique_by(|&(heading, _)| heading).collect()
    };
    let note =
        format!("{} Differences and results are those of the row's method against {main_method}.", ranking.scope);
    TableContent { rows: ranking.methods.iter().map(row).collect(), note }
}

/// How much of a build's suite runs before it is known to fail.
fn share_cells(shared: &SharedEpisodes, method: &str) -> TableRow {
    let of_tests = shared.series(method, |row| Some(row.get(Metric::FirstFailureRank)? / row.get(Metric::Tests)?));
    let of_time = Metric::FirstFailureTimeShare;
    vec![
        (TESTS_TO_FAILURE, Cell::percent(of_tests.mean(), 1)),
        ("Time to first failure (%)", Cell::percent(shared.metric(method, of_time).mean(), 1)),
        (TIME_TO_CATCH, Cell::percent(metrics::budget_to_catch(95, shared.every_value(method, of_time)), 1)),
    ]
}

pub fn projects(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (ranking, main_method) = (MethodRanking::of(item, run), &item.methods[0]);
    let (cells, sign) = (MetricCells::of(item), ranking.metric.sign());
    let development = run.record.subjects.iter().filter(|subject| !subject.lockbox);
    let development = development.map(|subject| subject.label()).sorted().dedup().collect_vec();
    let row = |project: Option<&str>| {
        let is_in_row = |name: &EpisodeName| match project {
            Some(project) => name.project == project,
            None => !development.contains(&name.project.as_str()),
        };
        let ours = ranking.of_method(main_method).of_episodes(is_in_row);
        let rivals = ranking.rivals_of(main_method).filter(|rival| !run.are_one_method(&rival.name, main_method));
        let rivals = rivals.filter_map(|rival| {
            let values = rival.values.of_episodes(is_in_row);
            Some(RankedMethod { name: rival.name.clone(), mean: values.mean()?, values })
        });
        let best = rivals.max_by(|a, b| (sign * a.mean).total_cmp(&(sign * b.mean)))?;
        let differences = ours.minus(&best.values);
        Some(vec![
            ("Project", Cell::text(project.unwrap_or(LOCKBOX_PROJECTS))),
            ("Episodes", Cell::count(ours.values().len())),
            (ranking.metric.heading(), cells.number(Some(ours.mean()?))),
            ("Best rival", Cell::Text(best.name)),
            ("Its score", cells.number(Some(best.mean))),
            ("Lead", cells.mean_lead(&differences)),
            ("Lockbox lead", cells.mean_lead(&run.lockbox_only(&differences))),
        ])
    };
    let note = format!(
        "{} Each row compares {main_method} with the rival that turned out best on that project, which favours the rivals.",
        ranking.scope
    );
    TableContent { rows: development.iter().copied().map(Some).chain([None]).filter_map(row).collect(), note }
}
