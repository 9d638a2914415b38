//! `firstfail compare`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use super::terminal;
use crate::evaluate::bootstrap::Reach;
use crate::formats::scores::{Metric, ScoreTable, SeriesName};
use crate::record::folder::scores_at;
use crate::record::manifest::RunRecord;
use crate::report::Cell;
use crate::report::failed_rows::FailedRows;
use crate::report::paired::{Comparison, Families, PairedScores};
use crate::support::names;

#[derive(Args)]
pub struct Options {
    /// A scores.csv, plain or gzipped, or the folder of a run
    scores: PathBuf,
    /// The method that the others are tested against
    #[arg(long, value_name = "M")]
    baseline: String,
    /// The column to compare
    #[arg(long, default_value = "apfd")]
    metric: String,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

struct MethodComparison {
    dataset: String,
    setting: String,
    method: String,
    comparison: Comparison,
}

pub fn run(options: &Options) -> Result<String> {
    let findings = findings(options)?;
    let (metric, baseline) = (&options.metric, &options.baseline);
    ensure!(
        !findings.is_empty(),
        "{}: no other method has `{metric}` on an episode of `{baseline}`; choose another baseline or metric",
        options.scores.display()
    );
    if options.json {
        let object = |MethodComparison { dataset, setting, method, comparison }: &MethodComparison| {
            let (low, high) = comparison.difference.interval.unzip();
            json!({
                "dataset": dataset, "setting": setting, "method": method, "baseline": baseline, "n": comparison.pairs,
                "p": comparison.test.p, "p_holm": comparison.p_holm, "a12": comparison.a12,
                "nonzero": comparison.test.nonzero, "statistic": comparison.test.statistic,
                "difference": comparison.difference.mean, "difference_low": low, "difference_high": high,
                "families": comparison.difference.families, "result": result(comparison, metric),
                "reach": comparison.difference.reach().map(Reach::words),
            })
        };
        return Ok(format!("{:#}\n", findings.iter().map(object).collect::<Value>()));
    }
    let line = |MethodComparison { dataset, setting, method, comparison }: MethodComparison| {
        vec![
            ("Dataset", Cell::Text(dataset)),
            ("Setting", Cell::Text(setting)),
            ("Method", Cell::Text(method)),
            ("n", Cell::count(comparison.pairs)),
            ("Method less baseline", Cell::Estimate(comparison.difference, 4)),
            ("p over episodes", Cell::P(comparison.test.p)),
            comparison.p_cell(),
            ("A12", Cell::Number(comparison.a12, 2)),
            ("Result", result(&comparison, metric).map_or(Cell::Empty, Cell::Badge)),
            ("Reach", Cell::reach(comparison.difference.reach())),
        ]
    };
    Ok(terminal::table(findings.into_iter().map(line)))
}

/// `None` for a user's own column, of which neither direction is known to be better.
fn result(comparison: &Comparison, metric: &str) -> Option<&'static str> {
    comparison.result_by(Metric::named(metric)?)
}

/// Only a run's manifest tells which projects are versions of one code base. Without one, each is a family.
fn families_of(scores: &Path) -> Families {
    let folder = if scores.is_dir() { Some(scores) } else { scores.parent() };
    let record = folder.and_then(|folder| RunRecord::load_manifest(folder).ok());
    record.map(|record| record.families()).unwrap_or_default()
}

/// Each dataset and setting is one table, and so one family for Holm's correction.
fn findings(options: &Options) -> Result<Vec<MethodComparison>> {
    let table = ScoreTable::read(&scores_at(&options.scores), &[&options.metric], &[])?;
    ensure!(!table.is_empty(), "{} has a header and no scores; give the scores.csv of a run", options.scores.display());
    // Each table's methods, in the file's order.
    let mut groups: BTreeMap<(String, String), Vec<String>> = BTreeMap::new();
    for dataset in table.datasets() {
        let first_row = |series| {
            table.episodes(series, Some(&dataset)).flat_map(|(_, seeds)| seeds).map(|score| score.position).min()
        };
        for (_, series) in table.series().filter_map(|series| Some((first_row(series)?, series))).sorted() {
            groups.entry((dataset.clone(), series.setting.clone())).or_default().push(series.method.clone());
        }
    }
    if !groups.values().flatten().contains(&options.baseline) {
        let problem = names::unknown("baseline", &options.baseline, groups.values().flatten().sorted());
        return Err(problem.context(options.scores.display().to_string()));
    }
    FailedRows::of(&table).caveat().inspect(|caveat| eprintln!("warning: {caveat}"));
    for series in table.series().filter(|series| series.method != options.baseline) {
        warn_of_missing_seeds(&table, series, &options.baseline);
    }
    let (scores, mut findings) = (PairedScores::new(table, families_of(&options.scores)), Vec::new());
    let mut left_out = Vec::new();
    for ((dataset, setting), mut methods) in groups {
        let shared = scores.shared_episodes(&setting, Some(&dataset), std::slice::from_ref(&options.baseline));
        let series = |method: &str| shared.column(method, Metric::named(&options.metric), |row| row.value(0));
        methods.retain(|method| *method != options.baseline);
        let family = Comparison::holm_corrected(
            &methods.iter().map(|method| (series(method), series(&options.baseline))).collect_vec(),
        );
        let scored = series(&options.baseline).values().len();
        for (method, comparison) in methods.iter().zip(&family) {
            let pairs = comparison.as_ref().map_or(0, |comparison| comparison.pairs);
            if pairs < scored {
                eprintln!(
                    "warning: {dataset}, {setting}: `{method}` has a score on {pairs} of the baseline's {scored} episodes"
                );
            }
        }
        left_out.extend((scored == 0).then(|| setting.clone()));
        let found = methods.into_iter().zip(family).filter_map(|(method, comparison)| Some((method, comparison?)));
        findings.extend(found.map(|(method, comparison)| MethodComparison {
            dataset: dataset.clone(),
            setting: setting.clone(),
            method,
            comparison,
        }));
    }
    if !left_out.is_empty() {
        let settings = left_out.iter().unique().join(", ");
        eprintln!(
            "note: rows of {settings} where `{}` has no score are left out; they need another --baseline",
            options.baseline
        );
    }
    Ok(findings)
}

/// A mean over other seeds than the baseline's can differ from it by the seeds alone.
fn warn_of_missing_seeds(table: &ScoreTable, series: &SeriesName, baseline: &str) {
    let scored_seeds = |series: &SeriesName| {
        let episodes = table.episodes(series, None);
        episodes.map(|(name, seeds)| (name, seeds.filter(|score| score.value(0).is_some()).count()))
    };
    let of_baseline = scored_seeds(&SeriesName { method: baseline.into(), ..series.clone() });
    let pairs = scored_seeds(series).merge_join_by(of_baseline, |(own, _), (other, _)| own.cmp(other));
    let counts = pairs.filter_map(|pair| pair.both()).map(|((_, own), (_, other))| (own, other));
    let unequal = counts.filter(|&(own, other)| own != other && own.min(other) > 0).count();
    if unequal > 0 {
        eprintln!(
            "warning: {}: on {unequal} episodes `{}` and `{baseline}` have scores for different numbers of seeds, which alone \
             can make their means differ",
            series.setting, series.method
        );
    }
}
