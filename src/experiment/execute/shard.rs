//! One machine's share of a study, as a file.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::local::Computed;
use super::study::Study;
use crate::cache::{Key, encoding};
use crate::output;
use crate::record::manifest::StudySource;
use crate::support::files;

pub(super) const FORMAT_VERSION: u32 = 2;
pub(super) const EXTENSION: &str = "shard";
const MOST_SHARDS: usize = 100_000;

/// The `I/N` of `--shard`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardNumber {
    pub index: usize,
    pub count: usize,
}

impl ShardNumber {
    /// Refuses a file of this shard's name that is not even a damaged shard.
    pub(super) fn check_destination(self, folder: &Path) -> Result<()> {
        let path = self.file_in(folder);
        ensure!(
            !path.exists() || encoding::may_be_encoded(&files::read(&path)?),
            "{} is no shard, and would be overwritten; move it, or choose another --out",
            path.display()
        );
        Ok(())
    }

    pub(super) fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("{}-of-{}.{EXTENSION}", self.index, self.count))
    }
}

impl FromStr for ShardNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(|number| (1..=number.count).contains(&number.index) && number.count <= MOST_SHARDS)
            .ok_or_else(|| format!("write I/N with I from 1 to N, such as 1/4, and N up to {MOST_SHARDS}"))
    }
}

impl fmt::Display for ShardNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// The fields that say how to read the rest of a shard.
#[derive(Deserialize, PartialEq)]
pub struct ShardHeader {
    pub format_version: u64,
    /// Format 1 has none.
    pub kind: Option<String>,
}

impl ShardHeader {
    pub fn read(path: &Path) -> Result<Self> {
        let header: Self = Self::decode(path)?;
        files::check_version(path, "shard", header.format_version, FORMAT_VERSION)?;
        Ok(header)
    }

    /// The whole shard, or as much of it as `T` has fields for.
    pub fn decode<T: DeserializeOwned>(path: &Path) -> Result<T> {
        encoding::decode(&files::read(path)?).with_context(|| damaged(path))
    }
}

pub(super) fn damaged(path: &Path) -> String {
    format!("{} is no shard, or is damaged; run that shard again", path.display())
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Shard<S: Study> {
    pub format_version: u32,
    pub kind: String,
    pub run_name: String,
    pub part: ShardNumber,
    /// The key of the whole run, which all of its shards have.
    pub key: Key,
    /// As seen from the folder in which the shard ran.
    pub source: Option<StudySource>,
    pub seconds: f64,
    pub threads: usize,
    pub manifest: S::Manifest,
    /// Each with its task's position.
    pub outputs: Vec<(usize, Computed<S::Output>)>,
    /// How many of the outputs came from the cache.
    pub reused: usize,
}

impl<S: Study> Shard<S> {
    pub(super) fn save(&self, folder: &Path) -> Result<PathBuf> {
        let path = self.part.file_in(folder);
        output::file::write(&path, encoding::encode(self)?).map(|()| path)
    }

    /// In words, what keeps it from being a part of the run with that key.
    pub(super) fn mismatch(&self, run_key: &Key) -> Option<String> {
        let mut parts = self.key.differences(run_key);
        if parts.len() > 1 {
            // The tasks differ whenever anything else does.
            parts.retain(|part| *part != "tasks");
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
