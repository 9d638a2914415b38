//! Tables of the protocol's other metrics, and of the subjects.

use itertools::Itertools;

use super::content::{MetricCells, TableContent, TableItem, decimals, scope};
use super::headings::TENTHS;
use crate::evaluate::mean;
use crate::formats::scores::Metric;
use crate::record::manifest::SubjectRecord;
use crate::report::paired::SharedEpisodes;
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

/// These tables have columns of their own, so a metric that the study names goes before them.
fn first_cells(item: &TableItem, shared: &SharedEpisodes, method: &str) -> TableRow {
    let named =
        item.metric.map(|metric| (metric.heading(), MetricCells::of(item).estimate(&shared.metric(method, metric))));
    [("Method", Cell::text(method))].into_iter().chain(named).collect()
}

pub fn discovery(item: &TableItem, run: &ScoredRun) -> TableContent {
    let shared = run.episodes_of(item, &item.all_methods());
    let row = |method: &String| {
        let by_tenth =
            (0..10).map(|at| (TENTHS[at], Cell::percent(shared.metric(method, Metric::FoundBy(at)).mean(), 1)));
        first_cells(item, &shared, method).into_iter().chain(by_tenth).collect()
    };
    TableContent {
        rows: item.all_methods().iter().map(row).collect(),
        note: format!("{}. The percentage of faults found by each tenth of the order.", scope(item)),
    }
}

pub fn costs(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (setting, record) = (item.setting(), &run.record);
    let shared = run.episodes_of(item, &item.all_methods());
    let mutation_seconds = mean(record.subjects.iter().filter_map(|subject| subject.mutation_seconds));
    let row = |method: &String| {
        let trainings = record.trainings_of(method, setting).collect_vec();
        let uses_mutants = record.methods.iter().any(|known| known.name == *method && known.uses_mutants);
        let usual = vec![
            ("APFDc (%)", Cell::estimate(shared.metric(method, Metric::Apfdc).percent(), decimals(setting))),
            ("NAPFD (%)", Cell::estimate(shared.metric(method, Metric::Napfd).percent(), decimals(setting))),
            ("First failure, mean rank", Cell::number(shared.metric(method, Metric::FirstFailureRank).mean(), 1)),
            ("First failure (s)", Cell::number(shared.metric(method, Metric::FirstFailureSeconds).mean(), 3)),
            ("Ranking (s)", Cell::number(shared.metric(method, Metric::RankSeconds).mean(), 3)),
            ("Training (s)", Cell::number(mean(trainings.iter().map(|training| training.seconds)), 1)),
            (
                "Epochs",
                Cell::number(
                    mean(trainings.iter().map(|training| training.epochs as f64)).filter(|&epochs| epochs > 0.0),
                    0,
                ),
            ),
            ("Mutation (s)", Cell::number(mutation_seconds.filter(|_| uses_mutants), 0)),
        ];
        first_cells(item, &shared, method).into_iter().chain(usual).unique_by(|&(heading, _)| heading).collect()
    };
    let note = format!("{}.", scope(item));
    TableContent { rows: item.all_methods().iter().map(row).collect(), note }
}

pub fn subjects(run: &ScoredRun) -> TableContent {
    let row = |subject: &SubjectRecord| {
        vec![
            ("Subject", Cell::text(&subject.name)),
            ("Origin", Cell::text(&subject.origin)),
            ("Half", Cell::text(if subject.lockbox { "lockbox" } else { "development" })),
            ("Fold", Cell::count(subject.fold + 1)),
            ("Tests", Cell::count(subject.tests)),
            ("Suite (s)", Cell::number(subject.suite_seconds, 1)),
            ("Nodes", Cell::count(subject.nodes)),
            ("Evidence mutants", Cell::count(subject.evidence_mutants)),
            (
                "Episodes",
                Cell::text(
                    run.record.datasets.iter().map(|dataset| subject.episodes.get(dataset).unwrap_or(&0)).join(" / "),
                ),
            ),
        ]
    };
    TableContent {
        rows: run.record.subjects.iter().map(row).collect(),
        note: format!("Episodes are given as {}.", run.record.datasets.join(" / ")),
    }
}
