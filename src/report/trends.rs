//! The page of a study's history: its runs, each row's trend, and where that changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::charts::{Chart, ChartPainter, MethodStyles, Trend, TrendLine};
use super::document::{Answer, Figure, Report};
use super::grammar::counted;
use super::table::{Cell, Table, TableRow};
use super::{render, summary};
use crate::evaluate::change_points;
use crate::evaluate::regression::RegressionCriteria;
use crate::record::snapshot::RunSnapshot;

/// The number of colours in the palette.
const MOST_LINES: usize = 7;
const LEAST_SPEED_FACTOR: f64 = 2.0;

/// What is drawn: APFD in points, or the logarithm of ranking time, so that equal factors are equal steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TrendMetric {
    Apfd,
    Time,
}

struct RunPoint<'a> {
    run: usize,
    snapshot: &'a RunSnapshot,
    value: f64,
    /// A digest of the episodes or subjects that the mean covers.
    episodes: &'a str,
}

/// By metric and figure, then by method.
type PointsByMethod<'a> = BTreeMap<(TrendMetric, String), BTreeMap<&'a str, Vec<RunPoint<'a>>>>;

struct TrendChart {
    metric: TrendMetric,
    scope: String,
    lines: Vec<TrendLine>,
}

impl TrendChart {
    fn methods(&self) -> Vec<String> {
        self.lines.iter().map(|line| line.name.clone()).collect()
    }

    /// The number of the last run that is a change point.
    fn latest_change(&self) -> Option<usize> {
        let latest = self.lines.iter().filter_map(|line| Some(line.points[*line.changes.last()?]));
        latest.map(|(run, _)| run as usize).max()
    }

    fn draw(self, number: usize, painter: &ChartPainter) -> Result<Figure> {
        let (heading, axis, caption) = match self.metric {
            TrendMetric::Apfd => ("APFD", "APFD (%)", "Means over episodes."),
            TrendMetric::Time => (
                "Ranking time",
                "log₂ of time ÷ reference",
                "The reference is a fixed piece of work, timed beside each ranking. One unit on the axis doubles the time.",
            ),
        };
        Ok(Figure {
            name: number.to_string(),
            title: format!("{heading}: {}", self.scope),
            caption: format!("{caption} A ring marks a change point."),
            svg: painter.svg(&Chart::Trend(Trend { axis: axis.into(), lines: self.lines }))?,
        })
    }
}

pub struct Trends {
    pub runs: Table,
    pub changes: Table,
    pub page: String,
}

pub fn of(study: &str, runs: &[(usize, RunSnapshot)], pinned: usize) -> Result<Trends> {
    let label = summary::label(runs.iter().any(|(_, snapshot)| snapshot.quick));
    let (mut charts, mut change_rows) = (Vec::new(), Vec::new());
    for ((metric, scope), methods) in series(runs) {
        let lines =
            methods.into_iter().map(|(method, points)| trend_line(metric, &scope, method, &points, &mut change_rows));
        for lines in &lines.chunks(MOST_LINES) {
            charts.push(TrendChart { metric, scope: scope.clone(), lines: lines.collect() });
        }
    }
    let opening = charts.iter().position_min_by_key(|chart| Reverse(chart.latest_change()));
    let painter =
        ChartPainter { styles: MethodStyles::new(&charts.iter().map(TrendChart::methods).collect_vec()), label };
    let mut figures: Vec<Figure> =
        (1..).zip(charts).map(|(number, chart)| chart.draw(number, &painter)).try_collect()?;
    // The answer's picture has no heading, so its caption says what it shows.
    let figure = opening.map(|at| figures.remove(at));
    let figure = figure.map(|figure| Figure { caption: format!("{}. {}", figure.title, figure.caption), ..figure });
    change_rows.sort_by_key(|(run, _)| Reverse(*run));
    let note = match change_rows.is_empty() {
        true => "No row has changed its level.".into(),
        false => format!(
            "A change point is a step of at least {} APFD point, or a factor of {LEAST_SPEED_FACTOR} in time, that stands out from the row's own noise.",
            100.0 * RegressionCriteria::USUAL.least_effect
        ),
    };
    let over = counted(runs.len(), "run", "runs");
    let finding = match change_rows.first() {
        None => format!("Over {over}, no method's APFD or ranking time has changed its level."),
        Some((latest, _)) => {
            let steps = counted(change_rows.len(), "change point", "change points");
            format!("Over {over}, APFD and ranking time have {steps}. The latest is at run {latest}.")
        }
    };
    let changes = Table::new("changes", "Change points", note, change_rows.into_iter().map(|(_, row)| row).collect());
    let table = runs_table(runs, pinned);
    let report = Report {
        title: format!("History of {study}"),
        answer: Answer { findings: vec![finding], figure, ..Answer::default() },
        warnings: label.map(|_| "These are quick runs, whose figures are not results.".into()).into_iter().collect(),
        opening_tables: vec![changes.clone()],
        figures,
        appendix: vec![table.clone()],
        ..Report::default()
    };
    Ok(Trends { page: render::html::page(&report), runs: table, changes })
}

fn series<'a>(runs: &'a [(usize, RunSnapshot)]) -> PointsByMethod<'a> {
    let mut series = PointsByMethod::new();
    for &(run, ref snapshot) in runs {
        let mut add = |metric, scope, method: &'a str, value: f64, episodes: &'a str| {
            if value.is_finite() {
                let points = series.entry((metric, scope)).or_default().entry(method).or_default();
                points.push(RunPoint { run, snapshot, value, episodes });
            }
        };
        for mean in &snapshot.mean_apfds {
            let scope = format!("{}, {}", mean.dataset, mean.setting);
            add(TrendMetric::Apfd, scope, &mean.method, 100.0 * mean.apfd, &mean.episodes_digest);
        }
        for time in &snapshot.ranking_times {
            add(TrendMetric::Time, time.setting.clone(), &time.method, time.ratio.log2(), &time.subjects_digest);
        }
    }
    series
}

/// Also adds a row to `change_rows` for each change point, with the number of its run.
fn trend_line(
    metric: TrendMetric,
    scope: &str,
    method: &str,
    points: &[RunPoint],
    change_rows: &mut Vec<(usize, TableRow)>,
) -> TrendLine {
    let least = if metric == TrendMetric::Apfd {
        100.0 * RegressionCriteria::USUAL.least_effect
    } else {
        LEAST_SPEED_FACTOR.log2()
    };
    let changes = change_points::find(&points.iter().map(|point| point.value).collect_vec(), least);
    change_rows.extend(changes.iter().map(|change| {
        let (point, step) = (&points[change.at], change.after - change.before);
        let (what, is_better) = match metric {
            TrendMetric::Apfd => (format!("APFD from {:.1} to {:.1}", change.before, change.after), step > 0.0),
            TrendMetric::Time => (format!("ranking time × {:.2}", step.exp2()), step < 0.0),
        };
        let row = vec![
            ("Run", Cell::count(point.run)),
            ("Commit", Cell::text(point.snapshot.short_commit())),
            ("Table", Cell::text(scope)),
            ("Method", Cell::text(method)),
            ("Change", Cell::Text(what)),
            ("Direction", Cell::Badge(if is_better { "better" } else { "worse" })),
            ("Also new in that run", Cell::Text(other_changes(&points[change.at - 1], point))),
        ];
        (point.run, row)
    }));
    let points = points.iter().map(|point| (point.run as f64, point.value)).collect();
    TrendLine { name: method.into(), points, changes: changes.iter().map(|change| change.at).collect() }
}

/// What else changed between two runs, and so may explain a change point.
fn other_changes(before: &RunPoint, after: &RunPoint) -> String {
    let (old, new) = (before.snapshot, after.snapshot);
    let others = [
        ("failed rows", old.failed_rows != new.failed_rows),
        ("episodes", before.episodes != after.episodes),
        ("processor", old.machine.processor != new.machine.processor),
    ];
    let others = others.into_iter().filter_map(|(what, differs)| differs.then_some(what));
    others
        .chain(
            new.versions
                .iter()
                .filter(|(name, version)| old.versions.get(*name) != Some(version))
                .map(|(name, _)| name.as_str()),
        )
        .join(", ")
}

fn runs_table(runs: &[(usize, RunSnapshot)], pinned: usize) -> Table {
    let mut known = BTreeSet::new();
    let row = |(run, snapshot): &(usize, RunSnapshot)| {
        let earlier = std::mem::replace(&mut known, snapshot.versions.clone().into_iter().collect());
        let machine = &snapshot.machine;
        vec![
            ("Run", Cell::count(*run)),
            ("Baseline", if pinned == *run { Cell::Badge("pinned") } else { Cell::Empty }),
            ("Time (UTC)", Cell::text(snapshot.time.trim_end_matches('Z').replace('T', " "))),
            ("Commit", Cell::text(snapshot.short_commit())),
            ("Machine", Cell::Text(format!("{}, {} cores, {}", machine.processor, machine.cores, machine.system))),
            ("Failed rows", Cell::count(snapshot.failed_rows)),
            (
                "New versions",
                Cell::Text(known.difference(&earlier).map(|(name, version)| format!("{name} {version}")).join("; ")),
            ),
        ]
    };
    let mut rows = runs.iter().map(row).collect_vec();
    rows.reverse();
    Table::new("runs", "Runs", "A + after a commit means that tracked files had uncommitted changes.".into(), rows)
}
