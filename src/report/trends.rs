//! The page of a study's history: its runs, each row's trend, and where that changed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::charts::{self, Chart, Track, Trend};
use super::table::{Cell, Line, Table};
use super::{Figure, Report, render, summary};
use crate::evaluate::change_points;
use crate::evaluate::regression::Criteria;
use crate::record::snapshot::RunSnapshot;

/// The palette's size.
const MOST_TRACKS: usize = 7;
const LEAST_SPEED_FACTOR: f64 = 2.0;

/// What is drawn: APFD in points, or ranking time as a logarithm, on which a factor is a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Measure {
    Apfd,
    Time,
}

struct Point<'a> {
    run: usize,
    snapshot: &'a RunSnapshot,
    value: f64,
    /// A digest of what it is a mean over.
    episodes: &'a str,
}

/// By measure and figure, then by method.
type Series<'a> = BTreeMap<(Measure, String), BTreeMap<&'a str, Vec<Point<'a>>>>;

pub struct Trends {
    pub runs: Table,
    pub changes: Table,
    pub page: String,
}

pub fn of(study: &str, runs: &[(usize, RunSnapshot)], pinned: Option<usize>) -> Result<Trends> {
    let label = summary::label(runs.iter().any(|run| run.1.quick));
    let (mut figures, mut lines) = (Vec::new(), Vec::new());
    for ((measure, scope), methods) in series(runs) {
        let tracks = methods
            .into_iter()
            .map(|(method, points)| track(measure, &scope, method, &points, &mut lines))
            .collect_vec();
        let (heading, axis, caption) = match measure {
            Measure::Apfd => ("APFD", "APFD (%)", "Means over episodes."),
            Measure::Time => (
                "Ranking time",
                "log₂ of time ÷ reference",
                "Against a fixed piece of work, timed beside each ranking; one step is twice the time.",
            ),
        };
        for tracks in &tracks.into_iter().chunks(MOST_TRACKS) {
            let svg = charts::svg(&Chart::Trend(Trend { axis: axis.into(), tracks: tracks.collect() }), label)?;
            let (title, caption) = (format!("{heading}: {scope}"), format!("{caption} A ring marks a change point."));
            figures.push(Figure { name: (figures.len() + 1).to_string(), title, caption, svg });
        }
    }
    lines.sort_by_key(|line| std::cmp::Reverse(line.0));
    let note = match lines.is_empty() {
        true => "No row has changed its level.".into(),
        false => format!(
            "A step of at least {} APFD point, or a factor of {LEAST_SPEED_FACTOR} in time, that stands out from the row's own noise.",
            100.0 * Criteria::USUAL.least_effect
        ),
    };
    let changes = Table::new("changes", "Change points", note, lines.into_iter().map(|line| line.1).collect());
    let table = runs_table(runs, pinned);
    let report = Report {
        title: format!("History of {study}"),
        warnings: label.map(|_| "These are quick runs, whose figures are not results.".into()).into_iter().collect(),
        lead: vec![changes.clone()],
        figures,
        appendix: vec![table.clone()],
        ..Report::default()
    };
    Ok(Trends { page: render::html::page(&report), runs: table, changes })
}

fn series(runs: &[(usize, RunSnapshot)]) -> Series<'_> {
    let mut series = Series::new();
    for &(run, ref snapshot) in runs {
        let scores = snapshot.mean_apfds.iter().map(|level| {
            (
                Measure::Apfd,
                format!("{}, {}", level.dataset, level.setting),
                &level.method,
                100.0 * level.apfd,
                &level.episodes_digest,
            )
        });
        let times = snapshot
            .ranking_times
            .iter()
            .map(|pace| (Measure::Time, pace.setting.clone(), &pace.method, pace.ratio.log2(), &pace.subjects_digest));
        for (measure, scope, method, value, episodes) in scores.chain(times).filter(|point| point.3.is_finite()) {
            series.entry((measure, scope)).or_default().entry(method).or_default().push(Point {
                run,
                snapshot,
                value,
                episodes,
            });
        }
    }
    series
}

fn track(measure: Measure, scope: &str, method: &str, points: &[Point], lines: &mut Vec<(usize, Line)>) -> Track {
    let least = if measure == Measure::Apfd { 100.0 * Criteria::USUAL.least_effect } else { LEAST_SPEED_FACTOR.log2() };
    let changes = change_points::find(&points.iter().map(|point| point.value).collect_vec(), least);
    lines.extend(changes.iter().map(|change| {
        let (point, step) = (&points[change.at], change.after - change.before);
        let (what, is_better) = match measure {
            Measure::Apfd => (format!("APFD from {:.1} to {:.1}", change.before, change.after), step > 0.0),
            Measure::Time => (format!("ranking time × {:.2}", step.exp2()), step < 0.0),
        };
        let line = vec![
            ("Run", Cell::count(point.run)),
            ("Commit", Cell::text(point.snapshot.short_commit())),
            ("Table", Cell::text(scope)),
            ("Method", Cell::text(method)),
            ("Change", Cell::Text(what)),
            ("Direction", Cell::Badge(if is_better { "better" } else { "worse" })),
            ("Also new in that run", Cell::Text(novelties(&points[change.at - 1], point))),
        ];
        (point.run, line)
    }));
    let points = points.iter().map(|point| (point.run as f64, point.value)).collect();
    Track { name: method.into(), points, changes: changes.iter().map(|change| change.at).collect() }
}

fn novelties(before: &Point, after: &Point) -> String {
    let (old, new) = (before.snapshot, after.snapshot);
    let others = [
        ("failed rows", old.failed_rows != new.failed_rows),
        ("episodes", before.episodes != after.episodes),
        ("processor", old.machine.processor != new.machine.processor),
    ];
    let others = others.into_iter().filter_map(|(what, differs)| differs.then_some(what));
    others
        .chain(new.versions.iter().filter(|(name, own)| old.versions.get(*name) != Some(own)).map(|own| own.0.as_str()))
        .join(", ")
}

fn runs_table(runs: &[(usize, RunSnapshot)], pinned: Option<usize>) -> Table {
    let mut known = BTreeSet::new();
    let line = |(run, snapshot): &(usize, RunSnapshot)| {
        let earlier = std::mem::replace(&mut known, snapshot.versions.clone().into_iter().collect());
        let machine = &snapshot.machine;
        vec![
            ("Run", Cell::count(*run)),
            ("Baseline", if pinned == Some(*run) { Cell::Badge("pinned") } else { Cell::Empty }),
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
    let mut lines = runs.iter().map(line).collect_vec();
    lines.reverse();
    Table::new("runs", "Runs", "A + after a commit means that tracked files had uncommitted changes.".into(), lines)
}
