//! `firstfail order`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::episode::{self, Diff, EpisodeOptions, Project};
use crate::experiment::{self, OrderRequest};
use crate::formats::unified_diff;
use crate::prioritize::FIRSTFAIL;
use crate::prioritize::model_file::ModelFile;
use crate::prioritize::reasons::EXPLAINED_TESTS;

#[derive(Args)]
pub struct Options {
    /// A subject's folder, bundled:NAME, or data:DATASET/NAME
    subject: PathBuf,
    /// Such as firstfail, coverage-additional, change-coverage or gat/pareto
    #[arg(long, value_name = "M", default_value = FIRSTFAIL)]
    method: String,
    /// Seed of ties and of training
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Which of two equal tests goes first
    #[arg(long, value_enum, default_value_t = TieRule::Random)]
    ties: TieRule,
    /// A unified diff from the subject's version to the one under test
    #[arg(long, value_name = "F")]
    diff: Option<PathBuf>,
    /// A model that `firstfail train` wrote, in place of the pretrained one
    #[arg(long, value_name = "F")]
    model: Option<PathBuf>,
    /// After a tab, say why each of the first 20 tests is there
    #[arg(long)]
    explain: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TieRule {
    /// Either, under the seed
    Random,
    /// The earlier in the suite
    First,
}

pub fn run(options: &Options) -> Result<String> {
    // No mutant is scored here, so all of them are evidence.
    let project = Project::new(
        experiment::load_subject(&options.subject)?,
        EpisodeOptions { held_out: 0.0, ..EpisodeOptions::default() },
    );
    let diff = options.diff.as_deref().map(|path| read_diff(path, &project)).transpose()?;
    let model = options.model.as_deref().map(ModelFile::load).transpose()?;
    let request = OrderRequest {
        method: &options.method,
        diff: diff.as_ref(),
        model: model.as_ref(),
        ties_first: matches!(options.ties, TieRule::First),
        seed: options.seed,
        explained: if options.explain { EXPLAINED_TESTS } else { 0 },
    };
    let (order, reasons) = request.order(&project)?;
    let line = |(at, &test): (usize, &u32)| match (&project.test_ids[test as usize], reasons.get(at)) {
        (id, Some(reason)) => format!("{id}\t{reason}\n"),
        (id, None) if at < request.explained => format!("{id}\tnothing known links it to the code at risk\n"),
        (id, None) => format!("{id}\n"),
    };
    Ok(order.iter().enumerate().map(line).collect())
}

fn read_diff(path: &Path, project: &Project) -> Result<Diff> {
    let files = unified_diff::read(path)?;
    let (diff, elsewhere) = episode::locate(&files, &project.evidence.program);
    if files.is_empty() {
        eprintln!("warning: {} changes no existing file; `git diff HEAD` includes staged changes", path.display());
    } else if diff.edits().is_empty() {
        eprintln!(
            "warning: {} changes no method of {}, so it does not affect the order",
            path.display(),
            project.name()
        );
    } else if let Some(first) = elsewhere.first() {
        eprintln!(
            "warning: changes outside the subject's methods are ignored: {} of them, the first at {first}",
            elsewhere.len()
        );
    }
    Ok(diff)
}
