//! A *round* is all the shards of one run. Its folder has the split, and a part for each start of a shard.
//!
//! A shard never changes the history itself, since a shard that starts later would then divide the tests differently.
//! The parts go into the history only when all are there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::local::run_record::{self, TestRunRecord};
use crate::support::files;

const FORMAT_VERSION: u32 = 1;
const FOLDER: &str = "shards";
const SPLIT_FILE: &str = "split.json";
const PART_PREFIX: &str = "part-";
const REMEDY: &str = "remove its folder, and run all the shards again";
/// Rounds that are never merged must not fill a cache.
const KEPT_ROUNDS: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Split {
    format_version: u32,
    pub runner: String,
    pub count: u32,
    /// In milliseconds since 1970. It only tells old rounds from new ones.
    made: i64,
    pub assignment: BTreeMap<String, u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    format_version: u32,
    pub number: u32,
    /// The same for shards that divided the tests in the same way.
    pub split_id: String,
    /// `None` until the shard has ended.
    pub record: Option<TestRunRecord>,
}

pub struct Round {
    pub folder: PathBuf,
}

impl Split {
    pub fn new(runner: &str, count: u32, assignment: BTreeMap<String, u32>) -> Self {
        let made = jiff::Timestamp::now().as_millisecond();
        Self { format_version: FORMAT_VERSION, runner: runner.into(), count, made, assignment }
    }

    pub fn id(&self) -> String {
        files::sha256(format!("{} {:?}", self.count, self.assignment).as_bytes())[..8].into()
    }
}

impl Round {
    pub fn new(state_folder: &Path, runner_name: &str, head: Option<&str>, count: u32) -> Self {
        Self { folder: state_folder.join(FOLDER).join(format!("{runner_name}-{}-{count}", head.unwrap_or("new"))) }
    }

    pub fn all(state_folder: &Path) -> Result<Vec<Self>> {
        let folder = state_folder.join(FOLDER);
        let folders = if folder.exists() { files::entries(&folder)? } else { Vec::new() };
        Ok(folders.into_iter().map(|folder| Self { folder }).filter(Self::has_split).collect())
    }

    pub fn in_state(&self, state_folder: &Path) -> Self {
        Self { folder: state_folder.join(FOLDER).join(self.folder.file_name().unwrap_or_default()) }
    }

    pub fn has_split(&self) -> bool {
        self.folder.join(SPLIT_FILE).exists()
    }

    pub fn split(&self) -> Result<Split> {
        files::read_versioned(&self.folder.join(SPLIT_FILE), "split", FORMAT_VERSION, REMEDY)
    }

    pub fn made(&self) -> i64 {
        self.split().map_or(0, |split| split.made)
    }

    pub fn write_split(&self, split: &Split) -> Result<()> {
        files::write(&self.folder.join(SPLIT_FILE), serde_json::to_vec(split)?)
    }

    /// The name tells apart the starts of one shard, of which a script may make several.
    pub fn new_part_path(&self, number: u32) -> PathBuf {
        self.folder.join(format!("{PART_PREFIX}{number}-{}.json", jiff::Timestamp::now().as_microsecond()))
    }

    pub fn write_part(path: &Path, number: u32, split: &Split, record: Option<TestRunRecord>) -> Result<()> {
        let part = Part { format_version: FORMAT_VERSION, number, split_id: split.id(), record };
        files::write(path, serde_json::to_vec(&part)?)
    }

    pub fn part_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(files::entries(&self.folder)?
            .into_iter()
            .filter(|path| files::plain_name(path).starts_with(PART_PREFIX))
            .collect())
    }

    pub fn parts(&self) -> Result<Vec<Part>> {
        self.part_paths()?.iter().map(|path| files::read_versioned(path, "shard", FORMAT_VERSION, REMEDY)).collect()
    }

    /// Why the parts do not add up to one run of every test. `is_strict` also asks that every shard has started its
    /// runner equally often, which tells that a script has no more to come.
    pub fn why_incomplete(&self, parts: &[Part], is_strict: bool) -> Result<Option<String>> {
        let count = self.split()?.count;
        let ended = parts.iter().filter(|part| part.record.is_some()).counts_by(|part| part.number);
        let is_sound = |part: &&Part| part.record.as_ref().is_some_and(|record| !record.has_error);
        let sound = parts.iter().filter(is_sound).map(|part| part.number).collect_vec();
        let missing = (1..=count).filter(|number| !sound.contains(number)).join(", ");
        let is_uneven = !ended.values().all_equal() || parts.iter().any(|part| part.record.is_none());
        Ok(if !parts.iter().map(|part| &part.split_id).all_equal() {
            Some("the shards divided the tests differently, so some may not have run; start them all from the same state".into())
        } else if !missing.is_empty() {
            Some(format!("of {count} shards, these have no result, or ended with an error: {missing}"))
        } else {
            (is_strict && is_uneven).then(|| "a shard is still running".into())
        })
    }

    /// Moves the parts into the history. The split stays, so that a shard of this commit which starts later has the
    /// same tests. The caller holds the state folder's lock.
    pub fn merge(&self, parts: Vec<Part>, is_whole: bool, state_folder: &Path) -> Result<()> {
        let records = parts.into_iter().filter_map(|part| part.record).collect_vec();
        run_record::store(records, is_whole, state_folder, &self.split()?.runner)?;
        self.part_paths()?
            .iter()
            .try_for_each(|path| std::fs::remove_file(path).with_context(|| path.display().to_string()))
    }

    /// Merges every round that is whole, and drops the oldest of the others. The caller holds the lock.
    pub fn merge_whole(state_folder: &Path) -> Result<()> {
        for round in Self::all(state_folder)? {
            let parts = round.parts()?;
            if round.why_incomplete(&parts, true)?.is_none() {
                round.merge(parts, true, state_folder)?;
            }
        }
        let newest_first = Self::all(state_folder)?.into_iter().sorted_by_cached_key(|round| -round.made());
        newest_first.skip(KEPT_ROUNDS).try_for_each(|round| files::remove_folder(&round.folder))
    }
}
