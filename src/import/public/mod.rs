//! The field's public datasets. Each importer reads its makers' own files, or the same as plain text.

mod adjacency;
mod aga;
mod builds;
mod ci_history;
mod clones;
#[cfg(test)]
mod commit_tests;
mod conversion;
mod dataset;
mod defects4j_coverage;
mod defects4j_history;
mod defects4j_kills;
mod download;
mod fast;
mod ml_citcp;
mod python;
mod regs4j;
mod subsumption;
mod t_evos;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::formats::toml_file::TomlFile;
use crate::subject::collection;
use crate::support::{files, names};
use clones::Clones;
use conversion::Conversion;
pub use dataset::Dataset;

const CATALOGUE: &str = include_str!("../../../configs/datasets.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    #[expect(dead_code, reason = "checked when the file is parsed")]
    format_version: Option<u32>,
    pub datasets: BTreeMap<String, Dataset>,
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

    /// The dataset whose files it is made of, which is mostly itself.
    pub fn files_of<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        Ok(self.get(name)?.files_of.as_deref().unwrap_or(name))
    }

    /// Writes the dataset's subjects in `out`, from a copy of its files or else from its makers' repositories.
    /// `clones` is a folder of its projects' git clones. Those that it lacks are cloned, unless there is a `copy`.
    pub fn import(&self, name: &str, copy: Option<&Path>, clones: Option<&Path>, out: &Path) -> Result<usize> {
        let dataset = self.get(name)?;
        if let Some(folder) = clones {
            ensure!(folder.is_dir(), "there is no folder {}; give --clones a folder of git clones", folder.display());
        }
        let import = match name {
            "aga" => aga::import,
            "fast" => fast::import,
            "defects4j-coverage" => defects4j_coverage::import,
            "defects4j-kills" => defects4j_kills::import,
            "subsumption" => subsumption::import,
            "ci-history" => ci_history::import,
            "t-evos" => t_evos::import,
            "ml-citcp" => ml_citcp::import,
            "ml-citcp-published" => ml_citcp::import_published,
            "regs4j" => regs4j::import,
            _ => anyhow::bail!("this firstfail cannot convert `{name}`; upgrade it"),
        };
        collection::save(out, name, |writer| {
            // Beside the result rather than in /tmp, which may be held in memory.
            let scratch = writer.scratch()?;
            let downloaded = scratch.path().join("files");
            if copy.is_none() {
                self.get(self.files_of(name)?)?
                    .repositories
                    .iter()
                    .try_for_each(|repository| repository.download(scratch.path(), &downloaded))?;
            }
            import(&Conversion {
                name,
                dataset,
                root: copy.unwrap_or(&downloaded),
                scratch: scratch.path(),
                clones: Clones { given: clones, download_into: copy.is_none().then_some(scratch.path()) },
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
