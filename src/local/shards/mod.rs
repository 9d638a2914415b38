//! `--shard I/N`: runs a part of the tests, and later joins the parts' records into one run.

pub mod merging;
mod round;
mod split;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::history::TestHistory;
use super::run_record::TestRunRecord;
use crate::runners::{Runner, Shard};
use crate::support::files;
use round::{Round, Split};

const MOST_SHARDS: u32 = 1024;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ShardNumber {
    number: u32,
    count: u32,
}

impl std::str::FromStr for ShardNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let valid = parsed.filter(|&(number, count)| (1..=count).contains(&number) && count <= MOST_SHARDS);
        let advice = || format!("give a shard as 2/4, counted from 1, of at most {MOST_SHARDS}");
        valid.map(|(number, count)| Self { number, count }).ok_or_else(advice)
    }
}

/// One start of one shard.
pub struct ShardRun {
    number: u32,
    split: Split,
    state_folder: PathBuf,
    part: PathBuf,
    /// Other commits' shards left results that were never merged.
    pub has_unmerged_rounds: bool,
}

impl ShardRun {
    /// Call it before every run, with or without shards: it first merges the results that have become whole, as when
    /// the shards' state folders were copied over each other.
    pub fn start(
        asked: Option<ShardNumber>,
        state_folder: &Path,
        runner: &dyn Runner,
        head: Option<&str>,
    ) -> Result<Option<Self>> {
        if asked.is_none() && Round::all(state_folder)?.is_empty() {
            return Ok(None);
        }
        files::make_folder(state_folder)?;
        let _lock = files::lock(state_folder);
        Round::merge_whole(state_folder)?;
        let Some(ShardNumber { number, count }) = asked else { return Ok(None) };
        let round = Round::new(state_folder, runner.name(), head, count);
        if !round.has_split() {
            let assignment = split::assign(&TestHistory::load(state_folder, runner.name())?, runner, count);
            round.write_split(&Split::new(runner.name(), count, assignment))?;
        }
        let is_unmerged =
            |other: &Round| other.folder != round.folder && other.part_paths().is_ok_and(|own| !own.is_empty());
        let has_unmerged_rounds = Round::all(state_folder)?.iter().any(is_unmerged);
        let (split, part) = (round.split()?, round.new_part_path(number));
        Round::write_part(&part, number, &split, None)?;
        Ok(Some(Self { number, split, state_folder: state_folder.into(), part, has_unmerged_rounds }))
    }

    pub fn shard(&self) -> Shard<'_> {
        Shard { number: self.number, count: self.split.count, assignment: &self.split.assignment }
    }

    pub fn split_id(&self) -> String {
        self.split.id()
    }

    pub fn finish(&self, record: TestRunRecord) -> Result<()> {
        let _lock = files::lock(&self.state_folder);
        Round::write_part(&self.part, self.number, &self.split, Some(record))?;
        // A single shard would leave nothing for `merge-states` to check.
        if self.split.count == 1 { Ok(()) } else { Round::merge_whole(&self.state_folder) }
    }
}
