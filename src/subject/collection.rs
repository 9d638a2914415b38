//! A folder of subjects, one in each subfolder.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::{Subject, store};
use crate::output::folder::Contents;
use crate::support::{files, names};

const IMPORT: Contents =
    Contents { name: "import of the dataset", manifest: store::MANIFEST, listed_in: &|_| Vec::new() };

/// The subject itself, or those in its subfolders.
pub fn subjects_in(folder: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        !IMPORT.is_half_replaced(folder),
        "{} holds only a part of its dataset, since an import was stopped; import it again",
        folder.display()
    );
    let is_subject = |folder: &Path| folder.join(store::MANIFEST).is_file();
    let mut subjects = if folder.is_dir() && !is_subject(folder) { files::entries(folder)? } else { Vec::new() };
    subjects.retain(|subject| is_subject(subject));
    Ok(if subjects.is_empty() { vec![folder.into()] } else { subjects })
}

/// Takes subjects from several threads.
pub struct Writer<'a> {
    folder: &'a Path,
    dataset: &'a str,
    names: Mutex<Vec<String>>,
}

impl Writer<'_> {
    /// For files on the way to subjects. It must be dropped before the collection is whole.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::tempdir_in(self.folder)?)
    }

    pub fn count(&self) -> usize {
        self.names.lock().map_or(0, |names| names.len())
    }

    pub fn add(&self, mut subject: Subject) -> Result<()> {
        subject.manifest.collection = Some(self.dataset.into());
        let name = subject.manifest.name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
        let name = name.trim_start_matches('.');
        let mut taken = self.names.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let name = names::unused(name, |name| name.is_empty() || taken.contains(&name.to_lowercase()));
        taken.push(name.to_lowercase());
        drop(taken);
        store::write(&subject, &self.folder.join(name))
    }
}

/// Writes all of the dataset's subjects or none, in place of an earlier import of it, and gives their number.
pub fn save(folder: &Path, dataset: &str, fill: impl FnOnce(&Writer) -> Result<()>) -> Result<usize> {
    ensure!(
        !folder.is_file() && !folder.join(store::MANIFEST).exists(),
        "{} is a file or one subject, and a dataset needs a folder of them; choose another",
        folder.display()
    );
    let listed_in = |folder: &Path| {
        let is_imported = |subject: &PathBuf| {
            store::manifest_in(subject).is_some_and(|manifest| manifest.collection.as_deref() == Some(dataset))
        };
        let files_of = |subject: PathBuf| {
            let name = subject.file_name().unwrap_or_default().to_string_lossy().into_owned();
            store::files_in(&subject).into_iter().map(move |file| format!("{name}/{file}"))
        };
        files::entries(folder).unwrap_or_default().into_iter().filter(is_imported).flat_map(files_of).collect()
    };
    let published = Contents { listed_in: &listed_in, ..IMPORT }.publish(folder, |folder| {
        let writer = Writer { folder, dataset, names: Mutex::default() };
        fill(&writer)?;
        Ok(writer.count())
    });
    published.map(|(count, _)| count)
}
