//! `firstfail mutation`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::subsume::load_with_mutants;
use super::terminal;
use crate::report::mutation::page;

#[derive(Args)]
pub struct Options {
    /// A subject with mutants
    subject: PathBuf,
    /// The folder for the report [default: out/mutation-NAME]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The project or its source folder, to show each survivor's line of code
    #[arg(long, value_name = "FOLDER")]
    sources: Option<PathBuf>,
}

pub fn run(Options { subject, out, sources }: &Options) -> Result<String> {
    if let Some(folder) = sources {
        ensure!(folder.is_dir(), "there is no folder {}; give --sources the project's", folder.display());
    }
    let subject = load_with_mutants(subject)?;
    let name = subject.manifest.name.replace(|c: char| !c.is_alphanumeric() && c != '.', "-");
    let folder = out.clone().unwrap_or_else(|| format!("out/mutation-{name}").into());
    let (tables, page) = page::write(&subject, sources.as_deref(), &folder)?;
    Ok(terminal::closing(&tables, &page))
}
