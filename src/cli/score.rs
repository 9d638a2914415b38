//! `firstfail score`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::episode::MUTANTS;
use crate::evaluate::mean;
use crate::evaluate::metrics::{self, Ranks};
use crate::formats::order;
use crate::{experiment, names};

#[derive(Args)]
pub struct Options {
    /// A subject's folder, or bundled:NAME
    subject: PathBuf,
    /// Every test of the subject, one id a line
    #[arg(long, value_name = "F")]
    order: PathBuf,
    /// Only the faults of this dataset [default: all]
    #[arg(long)]
    dataset: Option<String>,
    /// The percentage of the tests that NAPFD may run
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    budget_percent: u8,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    ensure!(
        options.dataset.as_deref() != Some(MUTANTS),
        "--dataset: `order` may have used every mutant, so none is scored here; a study holds some out"
    );
    let subject = experiment::load_subject(&options.subject)?;
    let datasets = subject.edits.iter().map(|edit| &edit.dataset).unique().collect_vec();
    if let Some(dataset) = options.dataset.as_ref().filter(|dataset| !datasets.contains(dataset)) {
        return Err(names::unknown("dataset", dataset, datasets).context("--dataset"));
    }
    let order = order::read(&options.order, &subject.tests.iter().map(|test| test.id.clone()).collect_vec())?;
    let edits = subject
        .edits
        .iter()
        .filter(|edit| options.dataset.as_ref().is_none_or(|dataset| *dataset == edit.dataset))
        .collect_vec();
    let (tests, ranks) = (order.len(), Ranks::of(&order));
    let found_at = edits.iter().filter_map(|edit| ranks.first(&edit.failing)).collect_vec();
    let elapsed = subject.seconds.as_ref().map(|seconds| metrics::elapsed(&order, seconds));
    let first = found_at.iter().min();
    let discovery = (0..10)
        .map(|tenth| mean(found_at.iter().map(|&rank| metrics::discovery(tests, rank)[tenth])))
        .collect::<Option<Vec<_>>>();
    let figures = [
        ("tests", json!(tests)),
        ("faults", json!(found_at.len())),
        ("undetected", json!(edits.len() - found_at.len())),
        ("apfd", json!(metrics::apfd(tests, &found_at))),
        ("apfdc", json!(elapsed.as_ref().and_then(|elapsed| metrics::apfdc(elapsed, &found_at)))),
        (
            "napfd",
            json!(metrics::napfd(
                metrics::first_percent(tests, options.budget_percent.into()),
                &found_at,
                found_at.len()
            )),
        ),
        ("first_failure_rank", json!(first)),
        ("first_failure_seconds", json!(elapsed.zip(first).map(|(elapsed, &rank)| elapsed[rank]))),
        ("discovery", json!(discovery)),
    ];
    if options.json {
        return Ok(format!("{:#}\n", Value::from_iter(figures)));
    }
    Ok(figures.iter().map(|(name, value)| format!("{name:22}{}\n", shown(value))).join(""))
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "not applicable".into(),
        Value::Array(values) => values.iter().map(shown).join(" "),
        _ => {
            value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), |number| format!("{number:.4}"))
        }
    }
}
