//! `firstfail train`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::experiment::pretraining;
use crate::prioritize::model_file::ModelFile;

#[derive(Args)]
pub struct Options {
    /// Subjects, or folders of them, to fine-tune on; with none, the pretrained model is made again
    subjects: Vec<PathBuf>,
    /// The model's file, for `order --model`
    #[arg(long, value_name = "F")]
    out: PathBuf,
    /// Start from this model, not from the pretrained one
    #[arg(long, value_name = "F", requires = "subjects")]
    from: Option<PathBuf>,
    /// Start from no model
    #[arg(long, conflicts_with = "from")]
    from_scratch: bool,
    /// Fit the built-in weights of `firstfail test` to these histories with commits
    #[arg(long, hide = true, requires = "subjects", conflicts_with_all = ["from", "from_scratch"])]
    commits: bool,
    /// Seed of the weights, and of the faults set aside to judge them
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
}

pub fn run(options: &Options) -> Result<String> {
    let out = &options.out;
    if options.commits {
        ensure!(!out.exists(), "--out {} exists; remove it, or choose another file", out.display());
        pretraining::train_on_commits(&pretraining::projects(&options.subjects)?, options.seed)?.save(out)?;
        return Ok(format!("Wrote {}\n", out.display()));
    }
    ensure!(
        !out.is_file() || ModelFile::load(out).is_ok(),
        "--out {} exists and is no model that this firstfail reads; remove it, or choose another file",
        out.display()
    );
    super::outputs::check(&[("--out", Some(out))], options.from.clone())?;
    let given = options.from.as_deref().map(ModelFile::load).transpose()?;
    let is_fine_tuning = !options.from_scratch && !options.subjects.is_empty();
    let start = is_fine_tuning.then(|| given.as_ref().unwrap_or_else(|| ModelFile::pretrained()));
    let projects = pretraining::projects(&options.subjects)?;
    eprintln!("{} on subjects: {}", if is_fine_tuning { "Fine-tuning" } else { "Training" }, projects.len());
    let (model, summary) = pretraining::train(&projects, start, options.seed)?;
    model.save(out)?;
    Ok(format!("{summary}Wrote {}\n", out.display()))
}
