//! Makes subjects of other tools' output and of other people's datasets.

mod assemble;
#[cfg(test)]
mod ci_dataset_tests;
pub mod ci_datasets;
mod clone_log;
pub mod dataset;
mod history;
#[cfg(test)]
mod history_tests;
pub mod public;
mod test_matching;
#[cfg(test)]
mod tests;
mod units;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::episode;
use crate::formats::measurements::Measurements;
use crate::formats::tools::matrix::{self, Table};
use crate::formats::tools::{self, Format};
use crate::formats::{tokens, unified_diff};
use crate::snapshot;
use crate::subject::Manifest;
use crate::subject::datasets::check_dataset_name;
use crate::support::files;
pub use assemble::Imported;
use assemble::MeasuredFile;
pub use history::history;
pub use test_matching::KnownTests;

/// The files of one version of a program.
#[derive(Default)]
pub struct Version {
    pub reports: Vec<(Format, PathBuf)>,
    pub tables: Vec<(Table, PathBuf)>,
    pub diff: Option<PathBuf>,
    /// A folder with the tests' sources.
    pub sources: Option<PathBuf>,
}

/// `manifest.dataset` names the dataset of its faults.
pub fn version(version: &Version, mut manifest: Manifest) -> Result<Imported> {
    manifest.dataset.iter().try_for_each(|name| check_dataset_name(name))?;
    let (mut sources, mut tables) = (Vec::new(), version.tables.clone());
    for (format, path) in &version.reports {
        match format {
            Format::Matrix => tables.extend(matrix::tables(path)?),
            _ => sources.push(MeasuredFile {
                path: path.clone(),
                format: *format,
                measured: tools::read(*format, path, false)?,
            }),
        }
    }
    tables.sort_by_key(|&(table, _)| table);
    for (table, path) in tables {
        let mut measured = Measurements::default();
        matrix::read_table(table, &path, &mut measured)?;
        sources.push(MeasuredFile { path, format: Format::Matrix, measured });
    }
    if manifest.origin.is_empty() {
        let files: Vec<String> =
            sources.iter().map(|source| format!("{} ({})", files::plain_name(&source.path), source.format)).collect();
        manifest.origin = format!("imported from {}", files.join(", "));
    }
    let mut imported = assemble::subject(sources, manifest)?;
    version.diff.as_deref().map_or(Ok(()), |diff| attach_diff(diff, &mut imported))?;
    version.sources.as_deref().map_or(Ok(()), |folder| attach_sources(folder, &mut imported))?;
    Ok(imported)
}

/// A test that has text from a table keeps that.
fn attach_sources(folder: &Path, Imported { subject, notes }: &mut Imported) -> Result<()> {
    let place = folder.display();
    ensure!(folder.is_dir(), "there is no folder {place}; give --sources the project's folder");
    let found = snapshot::test_texts(folder, &subject.tests);
    let has_text = |id: &&String| found.contains_key(*id) || subject.texts.tests.contains_key(*id);
    let missing: Vec<&String> = subject.tests.iter().map(|test| &test.id).filter(|id| !has_text(id)).collect();
    if let Some(first) = missing.first() {
        let advice =
            "give the project's folder, and ids such as `tests/test_cart.py::test_total` or `shop.CartTest#total`";
        ensure!(!found.is_empty(), "{place} has the source of no test, such as `{first}`; {advice}");
        notes.push(format!("{place}: it lacks the source of {} of the tests, such as `{first}`", missing.len()));
    }
    for test in &mut subject.tests {
        let Some(text) = found.get(&test.id) else { continue };
        test.tokens = tokens::words(&format!("{} {text}", test.tokens));
        subject.texts.tests.entry(test.id.clone()).or_insert_with(|| text.clone());
    }
    Ok(())
}

fn attach_diff(path: &Path, Imported { subject, notes }: &mut Imported) -> Result<()> {
    let (located, _) = episode::locate(&unified_diff::read(path)?, &subject.program.clone().unwrap_or_default());
    let nodes = located.nodes();
    if subject.edits.is_empty() {
        notes.push(format!(
            "{}: a diff is kept with the faults, and there are none; give it to `order --diff` instead",
            path.display()
        ));
    } else if nodes.is_empty() {
        notes.push(format!(
            "{}: it changes no known line, so there is no `change` episode; name units as file:line",
            path.display()
        ));
    }
    let text = unified_diff::changed_text(path)?;
    let tokens = tokens::words(&text);
    for edit in &mut subject.edits {
        (edit.nodes, edit.tokens, edit.whole_diff) = (nodes.clone(), tokens.clone(), true);
        subject.texts.edits.insert((edit.dataset.clone(), edit.id.clone()), format!("{text}\n"));
    }
    Ok(())
}
