//! One machine's share of a study, and the joining of all shares into a run.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::destination::Published;
use super::turn::Output;
use super::work::Done;
use super::{destination, recording};
use crate::cache::{Key, sealed};
use crate::mutation::findings::Findings;
use crate::output;
use crate::plugin::Inputs;
use crate::record::manifest::Record;
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const EXTENSION: &str = "shard";
const MOST_SHARDS: usize = 100_000;

/// Counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    /// Refuses a file of this shard's name that is not even a damaged shard.
    pub fn check_destination(self, folder: &Path) -> Result<()> {
        let path = self.file_in(folder);
        ensure!(
            !path.exists() || sealed::may_be_sealed(&files::read(&path)?),
            "{} is no shard, and would be overwritten; move it, or choose another --out",
            path.display()
        );
        Ok(())
    }

    pub fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("{}-of-{}.{EXTENSION}", self.index, self.count))
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let part = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        part.filter(|part| (1..=part.count).contains(&part.index) && part.count <= MOST_SHARDS)
            .ok_or_else(|| format!("write I/N with I from 1 to N, such as 1/4, and N up to {MOST_SHARDS}"))
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Shard {
    format_version: u32,
    pub part: Part,
    /// Of the whole study's work.
    key: Key,
    /// Its source is as seen from where the shard ran.
    record: Record,
    pub outputs: Vec<(usize, Output)>,
    pub reused: usize,
    /// In the first shard.
    #[serde(default)]
    findings: Option<Findings>,
}

#[derive(Deserialize)]
struct Versioned {
    format_version: u64,
}

impl Shard {
    pub fn new(
        part: Part,
        key: Key,
        record: Record,
        Done { outputs, reused }: Done,
        findings: Option<Findings>,
    ) -> Self {
        Self { format_version: FORMAT_VERSION, part, key, record, outputs, reused, findings }
    }

    pub fn save(&self, folder: &Path) -> Result<PathBuf> {
        let path = self.part.file_in(folder);
        output::file::write(&path, sealed::seal(self)?).map(|()| path)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let (bytes, damaged) =
            (files::read(path)?, || format!("{} is no shard, or is damaged; run that shard again", path.display()));
        let opened = sealed::open::<Self>(&bytes);
        // A later format may not open as a whole, and still tells its version.
        let version = match &opened {
            Ok(shard) => shard.format_version.into(),
            Err(_) => sealed::open::<Versioned>(&bytes).with_context(damaged)?.format_version,
        };
        files::check_version(path, "shard", version, FORMAT_VERSION)?;
        let shard = opened.with_context(damaged)?;
        ensure!(shard.record.outline.has_plain_names(), damaged());
        Ok(shard)
    }

    /// In words, what keeps it from being a part of that work.
    pub fn mismatch(&self, key: &Key) -> Option<String> {
        let mut parts = self.key.differences(key);
        if parts.len() > 1 {
            // They follow from any of the others.
            parts.retain(|part| *part != "tasks");
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// Joins the shards in `paths`, which are files or folders of them.
pub fn merge(paths: &[PathBuf], out: Option<&Path>, gzip: bool) -> Result<Published> {
    let found = paths.iter().map(|path| files_at(path)).flatten_ok().collect::<Result<Vec<_>>>()?;
    let found = found.into_iter().unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.clone()));
    let shards = found.map(|path| Ok((Shard::load(&path)?, path))).collect::<Result<Vec<_>>>()?;
    let (first, first_path) = shards.first().context("give the shards to merge")?;
    for (shard, path) in &shards {
        let (path, other) = (path.display(), first_path.display());
        if let Some(parts) = shard.mismatch(&first.key) {
            bail!(
                "{path} and {other} are not of one run: they differ in {parts}; run all shards on the same inputs with one firstfail"
            );
        }
        ensure!(
            shard.part.count == first.part.count,
            "{path} is shard {}, and {other} is {}; give shards of one division",
            shard.part,
            first.part
        );
    }
    check_same_files(&shards)?;
    let by_index = shards.iter().into_group_map_by(|shard| shard.0.part.index);
    if let Some([(shard, one), (_, other), ..]) = by_index.values().find(|same| same.len() > 1).map(Vec::as_slice) {
        bail!("{} and {} are both shard {}; remove one", one.display(), other.display(), shard.part);
    }
    let missing =
        (1..=first.part.count).filter(|index| !by_index.contains_key(index)).map(|index| Part { index, ..first.part });
    let missing = missing.collect_vec();
    ensure!(
        missing.is_empty(),
        "missing shards: {}; run each with --shard, and give it here too",
        missing.iter().take(20).join(", ")
    );

    let mut record = first.record.clone();
    let out = out.map_or_else(|| super::usual_out(&record.study, record.quick), Path::to_owned);
    destination::prepare(&out)?;
    record.source = record.source.map(|source| recording::source(&source.study, &source.subjects, &out));
    record.seconds = shards.iter().map(|shard| shard.0.record.seconds).sum();
    record.exhibits.mutation = shards.iter().find_map(|shard| shard.0.findings.clone());
    let reused: usize = shards.iter().map(|shard| shard.0.reused).sum();
    let outputs = shards.into_iter().flat_map(|shard| shard.0.outputs).collect_vec();
    record.reused = reused as f64 / outputs.len().max(1) as f64;
    let outline = record.outline.clone();
    let has_failed_rows = outputs.iter().any(|output| output.1.has_failed());
    destination::publish(&out, &outline, has_failed_rows, |folder| recording::write(record, outputs, gzip, folder))
}

/// What a program reads as it runs is in no key.
fn check_same_files(shards: &[(Shard, PathBuf)]) -> Result<()> {
    let mut seen = HashMap::new();
    for (shard, path) in shards {
        for (_, output) in &shard.outputs {
            let Some(row) = output.rows.first() else { continue };
            for (file, digest) in output.inputs.iter().flat_map(Inputs::own_files) {
                let (first_digest, first_path) = *seen.entry((&row.method, file)).or_insert((digest, path));
                ensure!(
                    digest == first_digest,
                    "{} and {} are not of one run: they differ in {} of `{}`; run all shards on the same inputs",
                    path.display(),
                    first_path.display(),
                    file.display(),
                    row.method
                );
            }
        }
    }
    Ok(())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let within =
        WalkDir::new(path).max_depth(3).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let found =
        within.filter(|path| path.is_file() && path.extension().is_some_and(|own| own == EXTENSION)).collect_vec();
    ensure!(!found.is_empty(), "{} holds no shard; give the --out of `run --shard`", path.display());
    Ok(found)
}
