//! The field's public datasets. Each importer reads its makers' own files, or the same as plain text.

mod aga;
mod defects4j_coverage;
mod defects4j_kills;
mod download;
mod fast;
mod python;
mod subsumption;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::assemble::{self, Source};
use crate::formats::measurements::{Measurements, Place};
use crate::formats::reading;
use crate::formats::toml_file::TomlFile;
use crate::formats::tools::Format;
use crate::progress::Progress;
use crate::subject::collection::{self, Writer};
use crate::subject::{Manifest, Subject};
use crate::{files, names, workers};

const CATALOGUE: &str = include_str!("../../../configs/datasets.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    #[expect(dead_code, reason = "checked when the file is parsed")]
    format_version: Option<u32>,
    pub datasets: BTreeMap<String, Dataset>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    pub holds: String,
    pub credit: String,
    pub licence: String,
    repositories: Vec<download::Pin>,
}

impl Catalogue {
    pub fn built_in() -> Result<Self> {
        TomlFile::new("configs/datasets.toml".as_ref(), CATALOGUE.into()).parse()
    }

    pub fn read(path: &Path) -> Result<Self> {
        TomlFile::new(path, files::read_text(path)?).parse()
    }

    pub fn get(&self, name: &str) -> Result<&Dataset> {
        self.datasets.get(name).ok_or_else(|| names::unknown("dataset", name, self.datasets.keys()))
    }

    /// Writes the dataset's subjects in `out`, from a copy of its files or else from its makers' repositories.
    pub fn import(&self, name: &str, copy: Option<&Path>, out: &Path) -> Result<usize> {
        let dataset = self.get(name)?;
        let import = match name {
            "aga" => aga::import,
            "fast" => fast::import,
            "defects4j-coverage" => defects4j_coverage::import,
            "defects4j-kills" => defects4j_kills::import,
            "subsumption" => subsumption::import,
            "ci-history" => histories,
            _ => anyhow::bail!("this firstfail cannot convert `{name}`; upgrade it"),
        };
        collection::save(out, name, |writer| {
            // Beside the result rather than in /tmp, which may be held in memory.
            let scratch = writer.scratch()?;
            let downloaded = scratch.path().join("files");
            if copy.is_none() {
                dataset.repositories.iter().try_for_each(|pin| pin.download(scratch.path(), &downloaded))?;
            }
            import(&Job {
                name,
                dataset,
                root: copy.unwrap_or(&downloaded),
                scratch: scratch.path(),
                writer,
                is_copy: copy.is_some(),
            })?;
            ensure!(
                writer.count() > 0,
                "{} holds nothing of `{name}`; docs/datasets.md gives its layout",
                copy.unwrap_or(&downloaded).display()
            );
            Ok(())
        })
    }
}

/// Where `firstfail data get` keeps the datasets, each in a folder of its name.
pub fn home() -> Result<PathBuf> {
    let chosen = std::env::var_os("FIRSTFAIL_DATA").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen
        .or_else(|| Some(dirs::data_dir()?.join("firstfail")))
        .context("found no folder for data; set FIRSTFAIL_DATA to one")
}

struct Job<'a> {
    name: &'a str,
    dataset: &'a Dataset,
    root: &'a Path,
    scratch: &'a Path,
    writer: &'a Writer<'a>,
    is_copy: bool,
}

impl Job<'_> {
    fn manifest(&self, name: &str, family: &str) -> Manifest {
        Manifest {
            name: name.into(),
            family: family.into(),
            origin: format!(
                "{}the public dataset {}",
                if self.is_copy { "an unchecked copy of " } else { "" },
                self.name
            ),
            dataset: Some(self.name.into()),
            credit: Some(self.dataset.credit.clone()),
            licence: Some(self.dataset.licence.clone()),
            command: Some(format!("firstfail data get {}", self.name)),
            ..Manifest::default()
        }
    }

    /// The root, and beside it what its `.tar.xz` archives hold.
    fn trees(&self) -> Result<Vec<PathBuf>> {
        let archives = files::entries(self.root)?.into_iter().filter(|file| files::plain_name(file).ends_with(".tar"));
        let unpack = |archive: &PathBuf| {
            let folder = self.scratch.join(files::plain_name(archive));
            let unpacked = tar::Archive::new(reading::unpacked(archive)?).unpack(&folder);
            unpacked
                .with_context(|| format!("cannot unpack {}; get it again, or free some disk", archive.display()))?;
            Ok(folder)
        };
        Ok([workers::map(&archives.collect::<Vec<_>>(), workers::cores(), unpack)?, vec![self.root.into()]].concat())
    }

    fn add_each<T: Sync>(&self, parts: &[T], subject: impl Fn(&T) -> Result<Subject> + Sync) -> Result<()> {
        let progress = Progress::new(self.name, parts.len());
        workers::map(parts, workers::cores(), |part| self.writer.add(subject(part)?).inspect(|()| progress.step()))
            .map(drop)
    }
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::entries(parent)?.into_iter().filter(|entry| entry.is_dir()).collect())
}

fn file(folder: &Path, name: &str) -> Result<PathBuf> {
    files::find(folder, name)
        .with_context(|| format!("there is no {}; get the dataset again", folder.join(name).display()))
}

fn subject(path: &Path, measured: Measurements, manifest: Manifest) -> Result<Subject> {
    let source =
        Source { path: path.into(), format: Format::Matrix, measured: Measurements { verbatim: true, ..measured } };
    Ok(assemble::subject(vec![source], manifest)?.subject)
}

/// A file whose line for each test lists what it touches. Gives the number of lines.
fn adjacency(path: &Path, mut each: impl FnMut(u32, &str) -> Result<()>) -> Result<usize> {
    let mut test = 0;
    reading::lines(path, |line| {
        line.split_ascii_whitespace().try_for_each(|item| each(test, item))?;
        test += 1;
        Ok(())
    })?;
    Ok(test as usize)
}

/// Like `adjacency`, for a file that must have a line for each of the `tests`.
fn by_test(path: &Path, tests: usize, mut each: impl FnMut(u32, &str) -> Result<()>) -> Result<()> {
    let lines = adjacency(path, |test, item| if (test as usize) < tests { each(test, item) } else { Ok(()) })?;
    ensure!(
        lines == tests,
        "{} has {lines} lines for {tests} tests, so a file is truncated; get the dataset again",
        path.display()
    );
    Ok(())
}

fn cover(measured: &mut Measurements, test: u32, unit: &str) -> Result<()> {
    let place = measured.place(Place::opaque(unit))?;
    measured.hit(test, place, 1);
    Ok(())
}

fn histories(job: &Job) -> Result<()> {
    let named = files::entries(job.root)?
        .into_iter()
        .filter_map(|file| Some((files::plain_name(&file).strip_suffix(".csv")?.to_owned(), file)));
    let files: Vec<_> = named.filter(|(name, _)| name != "expected").collect();
    job.add_each(&files, |(name, file)| {
        let cautions =
            vec!["durations keep each file's own unit, so figures in seconds do not add up across histories".into()];
        Ok(super::history(file, Manifest { cautions, ..job.manifest(name, name) })?.subject)
    })
}
