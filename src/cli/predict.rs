//! `firstfail predict`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::evaluate::mean;
use crate::formats::scores::as_spreadsheet_text;
use crate::learn::kills::{KillForecast, KillModel, KillPredictor};
use crate::mutation::prediction::{self, Accuracy, LabelledSubject};
use crate::subject::{Mutant, Subject};
use crate::{experiment, output};

#[derive(Args)]
pub struct Options {
    /// A subject whose mutants need not have been run, as from `collect --no-kills`
    subject: PathBuf,
    /// Learn from this subject too, such as an earlier release
    #[arg(long, value_name = "SUBJECT")]
    from: Vec<PathBuf>,
    /// Learn from --from alone, and not from the bundled subjects of other families
    #[arg(long, requires = "from")]
    only: bool,
    #[arg(long, default_value = "gnn")]
    model: KillModel,
    /// Write the chance that each covering test kills each mutant, as CSV
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    super::outputs::check(&[("--out", options.out.as_deref())], None)?;
    let subject = load(&options.subject)?;
    let (tests, manifest) = (subject.tests.iter().map(|test| test.id.clone()).collect_vec(), subject.manifest.clone());
    let (example, mut names, mut given) = (LabelledSubject::of(subject), Vec::new(), Vec::new());
    for path in &options.from {
        let subject = load(path)?;
        let has_kills = subject.mutants.iter().flatten().any(|mutant| mutant.killers.iter().flatten().next().is_some());
        ensure!(
            has_kills && !subject.manifest.first_killer_only,
            "{} has no full kill matrix to learn from; collect it without --no-kills",
            path.display()
        );
        ensure!(
            subject.manifest.checksums != manifest.checksums,
            "{} is the subject to predict; give --from another release",
            path.display()
        );
        names.push(subject.manifest.name.clone());
        given.push(LabelledSubject::of(subject).labelled);
    }
    let bundled =
        if options.only { Vec::new() } else { prediction::training_subjects(&example.family, &example.classes)? };
    names.extend(bundled.iter().map(|&(name, _)| name.to_owned()));
    eprintln!("Training on {}", names.join(", "));
    let training_sets = given.iter().chain(bundled.iter().map(|&(_, training_set)| training_set)).collect_vec();
    let model = match given.is_empty() {
        true => prediction::model_that_never_saw(options.model, &example.family, &example.classes)?,
        false => Arc::new(KillPredictor::train(options.model, &training_sets, 0)),
    };
    let (mutants, forecasts) = (&example.labelled.mutants, model.forecast(&example.labelled.features));
    options.out.iter().try_for_each(|path| write(path, &tests, mutants, &forecasts))?;
    let mut facts = vec![
        ("learnt_from", json!(names)),
        ("mutants", json!(mutants.len())),
        ("covering_pairs", json!(mutants.iter().map(|mutant| mutant.covering.len()).sum::<usize>())),
        ("predicted_mutation_score", json!(mean(forecasts.iter().map(|forecast| forecast.killed)))),
    ];
    if let Some(known) = Accuracy::of(mutants, &forecasts) {
        facts.extend([
            ("measured_mutation_score", json!(known.score)),
            ("predicted_score_of_those_measured", json!(known.predicted_score)),
            ("score_error", json!(known.predicted_score - known.score)),
            ("auc", json!(known.auc)),
            ("mutant_auc", json!(known.mutant_auc)),
        ]);
    }
    if options.json {
        return Ok(format!("{:#}\n", Value::from_iter(facts)));
    }
    let shown = |value: &Value| match value {
        Value::Array(_) => names.join(", "),
        Value::Number(number) if number.is_f64() => format!("{:.3}", number.as_f64().unwrap_or_default()),
        Value::Null => "unknown".into(),
        other => other.to_string(),
    };
    Ok(facts.iter().map(|(name, value)| format!("{name:34} {}\n", shown(value))).join(""))
}

fn load(path: &Path) -> Result<Subject> {
    let subject = experiment::load_subject(path)?;
    if let Some(lack) = prediction::missing_evidence(&subject) {
        bail!("{} has no {lack}, which the model reads; measure it with `firstfail collect`", path.display());
    }
    Ok(subject)
}

fn write(path: &Path, tests: &[String], mutants: &[Mutant], forecasts: &[KillForecast]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["mutant", "test", "predicted_chance", "predicted_chance_of_any"])?;
    for (mutant, forecast) in mutants.iter().zip(forecasts) {
        for (&test, chance) in mutant.covering.iter().zip(&forecast.by_test) {
            let names = [&mutant.id, &tests[test as usize]].map(|name| as_spreadsheet_text(name));
            writer.write_record(
                names.into_iter().chain([chance, &forecast.killed].map(|chance| format!("{chance:.4}"))),
            )?;
        }
    }
    output::file::write(path, writer.into_inner()?)
}
