//! `firstfail new`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use crate::plugin::scaffold::{self, Language};
use crate::prioritize;
use crate::support::shell;

#[derive(Args)]
pub struct Options {
    /// A new folder, whose name becomes the method's
    folder: PathBuf,
    #[arg(long, alias = "lang", value_enum, default_value_t = Language::Python)]
    language: Language,
}

pub fn run(options: &Options) -> Result<String> {
    let folder = &options.folder;
    let folder_name = std::path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = folder_name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-").trim_matches('-').to_owned();
    ensure!(!name.is_empty(), "{} gives no name for the method; use letters, digits and `-`", folder.display());
    ensure!(
        !prioritize::built_in().any(|built_in| built_in == name),
        "`{name}` is a built-in method; choose another name"
    );
    let program = scaffold::write(folder, &name, options.language, &super::schema::run())?;
    let study = folder.join("study.toml");
    let study = shell::quoted(&study);
    Ok(format!(
        "The method `{name}` is in {}. Run it with:\n\n    firstfail run {study}\n",
        folder.join(program).display()
    ))
}
