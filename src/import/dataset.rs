//! A researcher's dataset: one TOML file that says where each project's versions and their files are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::{Imported, Version};
use crate::formats::toml_file::TomlFile;
use crate::formats::tools;
use crate::formats::tools::matrix::Table;
use crate::subject::Manifest;
use crate::subject::collection::{self, Writer};
use crate::support::files;
use crate::support::names::Located;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawDataset {
    #[expect(dead_code, reason = "checked when the file is parsed")]
    format_version: Option<u32>,
    name: String,
    credit: Option<String>,
    licence: Option<String>,
    #[serde(default)]
    change_only: bool,
    #[serde(default)]
    faults_together: bool,
    #[serde(default)]
    files: RawFiles,
    projects: Vec<RawProject>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawProject {
    name: String,
    family: Option<String>,
    /// Folders, or patterns of them.
    versions: Vec<String>,
    files: Option<RawFiles>,
}

/// Relative to each version's folder.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct RawFiles {
    reports: Vec<String>,
    tests: Option<String>,
    coverage: Option<String>,
    kills: Option<String>,
    faults: Option<String>,
    text: Option<String>,
    features: Option<String>,
    diff: Option<String>,
}

/// Writes a subject for each version. Gives their number, and the notes on them.
pub fn import(path: &Path, out: &Path) -> Result<(usize, Vec<String>)> {
    let file = TomlFile::new(path, files::read_text(path)?);
    let (dataset, mut notes): (RawDataset, _) = (file.parse()?, Vec::new());
    let count = collection::save(out, &dataset.name, |writer| add_versions(&dataset, &file, writer, &mut notes))?;
    Ok((count, notes))
}

fn add_versions(dataset: &RawDataset, file: &TomlFile, writer: &Writer, notes: &mut Vec<String>) -> Result<()> {
    let (root, mut names) = (file.path.parent().unwrap_or(Path::new("")), Vec::new());
    for (number, project) in dataset.projects.iter().enumerate() {
        let patterns = file.each(&project.versions, &[&"projects", &number, &"versions"]);
        ensure!(
            !patterns.is_empty(),
            "{}: `versions` is empty; name a folder, or a pattern such as \"shop/*\"",
            file.place(&[&"projects", &number])
        );
        for Located { value: pattern, place } in patterns {
            for folder in files::matching_folders(&root.join(&pattern)).context(place.clone())? {
                let label = files::plain_name(&folder.canonicalize()?);
                let name = format!("{}-{label}", project.name);
                ensure!(
                    !names.contains(&name),
                    "{place}: two versions are named `{name}`; list each once, in folders of different names"
                );
                names.push(name.clone());
                let manifest = Manifest {
                    family: project.family.clone().unwrap_or_else(|| project.name.clone()),
                    project: Some(project.name.clone()),
                    dataset: Some(dataset.name.clone()),
                    credit: dataset.credit.clone(),
                    licence: dataset.licence.clone(),
                    change_only: dataset.change_only,
                    faults_together: dataset.faults_together,
                    name,
                    ..Manifest::default()
                };
                let version =
                    project.files.as_ref().unwrap_or(&dataset.files).in_folder(&folder).context(place.clone())?;
                let Imported { mut subject, notes: version_notes } = super::version(&version, manifest)?;
                // Scores list all versions under their project, so an episode's name says which it is.
                subject.edits.iter_mut().for_each(|edit| edit.id = format!("{label}/{}", edit.id));
                subject.mutants.iter_mut().flatten().for_each(|mutant| mutant.id = format!("{label}/{}", mutant.id));
                notes.extend(version_notes.iter().map(|note| format!("{}: {note}", subject.manifest.name)));
                writer.add(subject)?;
            }
        }
    }
    ensure!(!names.is_empty(), "{} has no [[projects]]; add one", file.path.display());
    Ok(())
}

impl RawFiles {
    /// A version may lack its diff, text and features, and no other file.
    fn in_folder(&self, folder: &Path) -> Result<Version> {
        let find =
            |name: &String| files::find(folder, name).or_else(|| Some(folder.join(name)).filter(|path| path.is_dir()));
        let need = |name: &String| {
            find(name).with_context(|| {
                format!(
                    "there is no {}; add it, or list this version under a project with other `files`",
                    folder.join(name).display()
                )
            })
        };
        let mut version = Version { diff: self.diff.as_ref().and_then(find), ..Version::default() };
        for report in &self.reports {
            let path: PathBuf = need(report)?;
            version.reports.push((tools::detect(&path)?, path));
        }
        for (table, name) in [
            (Table::Tests, &self.tests),
            (Table::Coverage, &self.coverage),
            (Table::Kills, &self.kills),
            (Table::Faults, &self.faults),
        ] {
            version.tables.extend(name.as_ref().map(need).transpose()?.map(|path| (table, path)));
        }
        ensure!(
            !version.reports.is_empty() || !version.tables.is_empty(),
            "no file is named; add [files] with `tests`, `coverage` or `reports`"
        );
        version.tables.extend(
            self.text.iter().chain(&self.features).unique().filter_map(find).map(|path| (Table::Columns, path)),
        );
        Ok(version)
    }
}
