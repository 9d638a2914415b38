//! `firstfail score`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::episode::MUTANTS;
use crate::evaluate::mean;
use crate::evaluate::metrics::{self, QuickestFirst, Ranks};
use crate::experiment;
use crate::formats::order;
use crate::subject::{Subject, TestIndex};
use crate::support::names;

#[derive(Args)]
pub struct Options {
    /// A subject's folder, bundled:NAME, or data:DATASET/NAME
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
    /// Score mutants of which only the first killer is known, though that favours the order that the tool ran
    #[arg(long)]
    allow_first_killer: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let subject = experiment::load_subject(&options.subject)?;
    let faults = faults(&subject, options)?;
    let order = order::read(&options.order, &subject.tests.iter().map(|test| test.id.clone()).collect_vec())?;
    let (tests, ranks) = (order.len(), Ranks::of(&order));
    let found_at = faults.iter().flatten().filter_map(|failing| ranks.first(failing)).collect_vec();
    let elapsed = subject.seconds.as_ref().map(|seconds| metrics::elapsed(&order, seconds));
    let detected = faults.iter().flatten().map(|failing| failing.as_slice()).filter(|failing| !failing.is_empty());
    let detected = detected.collect_vec();
    let by_duration = subject.seconds.as_deref().filter(|_| !detected.is_empty()).map(QuickestFirst::of);
    let first = found_at.iter().min();
    let discovery = (0..10)
        .map(|tenth| mean(found_at.iter().map(|&rank| metrics::discovery(tests, rank)[tenth])))
        .collect::<Option<Vec<_>>>();
    let figures = [
        ("tests", json!(tests)),
        ("faults", json!(found_at.len())),
        ("undetected", json!(faults.iter().flatten().count() - found_at.len())),
        ("killers_unknown", json!(faults.iter().filter(|failing| failing.is_none()).count())),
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
        ("rapfd", json!(metrics::rapfd(&ranks, &detected))),
        ("nrpa", json!(by_duration.and_then(|by_duration| metrics::nrpa(&ranks, &by_duration, &detected)))),
        ("first_failure_rank", json!(first)),
        ("first_failure_seconds", json!(elapsed.zip(first).map(|(elapsed, &rank)| elapsed[rank]))),
        ("discovery", json!(discovery)),
    ];
    if options.json {
        return Ok(format!("{:#}\n", Value::from_iter(figures)));
    }
    Ok(figures.iter().map(|(name, value)| format!("{name:22}{}\n", shown(value))).join(""))
}

/// The tests that fail on each fault, where they are known. A subject without faults is scored on its mutants.
fn faults<'a>(subject: &'a Subject, options: &Options) -> Result<Vec<Option<&'a Vec<TestIndex>>>> {
    let (name, asked) = (options.subject.display(), options.dataset.as_ref());
    ensure!(
        subject.history.is_empty(),
        "{name} is a CI history, whose cycles each have their own order; score it in a study with settings = [\"history\"]"
    );
    if let Some(mutants) =
        subject.mutants.as_ref().filter(|_| subject.edits.is_empty() && asked.is_none_or(|asked| asked == MUTANTS))
    {
        ensure!(
            options.allow_first_killer || !subject.manifest.first_killer_only,
            "{name} names only the first killer of each mutant, which favours the order that the tool ran; import a full matrix, or give --allow-first-killer"
        );
        eprintln!(
            "warning: {name} has no faults, so its mutants are scored; that flatters an order made from them, and a study holds some out"
        );
        return Ok(mutants.iter().map(|mutant| mutant.killers.as_ref()).collect());
    }
    ensure!(
        asked.is_none_or(|asked| asked != MUTANTS),
        "--dataset: `order` may have used every mutant, so none is scored here; a study holds some out"
    );
    let datasets = subject.edits.iter().map(|edit| &edit.dataset).unique().collect_vec();
    if let Some(dataset) = asked.filter(|dataset| !datasets.contains(dataset)) {
        return Err(names::unknown("dataset", dataset, datasets).context("--dataset"));
    }
    Ok(subject
        .edits
        .iter()
        .filter(|edit| asked.is_none_or(|asked| *asked == edit.dataset))
        .map(|edit| Some(&edit.failing))
        .collect())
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
