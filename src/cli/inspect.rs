//! `firstfail inspect`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::experiment;
use crate::formats::tools::{self, Format};
use crate::formats::{history, sstubs};
use crate::subject::{Cycle, Subject};

#[derive(Args)]
pub struct Options {
    /// A tool's report or output folder, a CSV file, or a subject
    path: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

type SummaryFields = Vec<(&'static str, Value)>;

pub fn run(Options { path, json }: &Options) -> Result<String> {
    let format = if experiment::is_named_subject(path) { Format::Subject } else { tools::detect(path)? };
    let (facts, warnings) = match format {
        Format::Subject => {
            let subject = experiment::load_subject(path)?;
            let left_out = subject.left_out.iter().map(|test| (test.id.clone(), test.reason.clone()));
            ([of_subject(&subject), vec![("left_out_tests", Value::from_iter(left_out))]].concat(), Vec::new())
        }
        Format::History => {
            let history = history::read(path)?;
            ([vec![("tests", json!(history.tests.len()))], of_cycles(&history.cycles)].concat(), history.warnings)
        }
        Format::Sstubs => {
            let counts = sstubs::pattern_counts(path)?;
            (vec![("records", json!(counts.values().sum::<u32>())), ("patterns", json!(counts))], Vec::new())
        }
        _ => tools::read(format, path, true).map(|measured| (measured.facts, measured.warnings))?,
    };
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let facts = [vec![("format", json!(format.to_string()))], facts].concat();
    Ok(if *json { format!("{:#}\n", Value::from_iter(facts)) } else { listing(&facts) })
}

pub fn of_subject(subject: &Subject) -> SummaryFields {
    let faults = subject.edits.iter().filter(|edit| !edit.failing.is_empty()).count();
    let mut facts = vec![
        ("tests", json!(subject.tests.len())),
        ("left_out", json!(subject.left_out.len())),
        ("seconds", json!(subject.seconds.as_ref().map(|seconds| (seconds.iter().sum::<f64>() * 1e6).round() / 1e6))),
        ("units", json!(subject.program.as_ref().map_or(0, |program| program.statements().count()))),
        ("coverage", json!(subject.traces.is_some())),
        ("faults", json!(faults)),
        ("undetected", json!(subject.edits.len() - faults)),
    ];
    if let Some(mutants) = &subject.mutants {
        let kill_pairs = mutants.iter().flat_map(|mutant| &mutant.killers).flatten().count();
        let full_matrix = !subject.manifest.first_killer_only && mutants.iter().any(|mutant| mutant.killers.is_some());
        facts.extend([
            ("mutants", json!(mutants.len())),
            ("kill_pairs", json!(kill_pairs)),
            ("full_matrix", json!(full_matrix)),
        ]);
    }
    if !subject.history.is_empty() {
        facts.extend(of_cycles(&subject.history));
    }
    if !subject.features.is_empty() {
        facts.push(("features", subject.features.iter().map(|(name, _)| name.clone()).collect()));
    }
    facts
}

fn of_cycles(cycles: &[Cycle]) -> SummaryFields {
    let runs = || cycles.iter().flat_map(|cycle| &cycle.runs);
    vec![
        ("cycles", json!(cycles.len())),
        ("runs", json!(runs().count())),
        ("failed", json!(runs().filter(|run| run.failed).count())),
    ]
}

pub fn listing(facts: &SummaryFields) -> String {
    let shown = |value: &Value| match value {
        Value::Null => "unknown".into(),
        Value::String(text) => text.clone(),
        Value::Object(parts) => parts.iter().map(|(name, value)| format!("{name}: {value}")).join(", "),
        other => other.to_string(),
    };
    facts.iter().map(|(name, value)| format!("{name:23} {}\n", shown(value))).join("")
}
