//! Measures and cleans a cache's folder, and touches no file that the cache did not write.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::key::DIGEST_LENGTH;
use super::{Stage, encoding};
use crate::output;
use crate::support::files;

pub const JOBS: &str = "slurm";
pub const JOB_PREFIX: &str = "firstfail-";
pub const JOB_SCRIPT: &str = "job.sh";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub entries: usize,
    pub bytes: u64,
}

impl Size {
    fn of<'a>(files: impl Iterator<Item = &'a Metadata>) -> Self {
        files.map(|file| Self { entries: 1, bytes: file.len() }).sum()
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |a, b| Self { entries: a.entries + b.entries, bytes: a.bytes + b.bytes })
    }
}

pub fn sizes(folder: &Path) -> Result<Vec<(&'static str, Size)>> {
    let size =
        |stage: Stage| Ok((stage.name(), Size::of(entries(folder, stage)?.iter().map(|(_, metadata)| metadata))));
    let jobs = job_folders(folder).iter().map(|job| size_of_job(job)).sum();
    Stage::ALL.into_iter().map(size).chain([Ok((JOBS, jobs))]).collect()
}

/// Removes all entries, or those that no run has used for so long.
pub fn clean(folder: &Path, unused_for: Option<Duration>) -> Result<Size> {
    let is_idle = |metadata: &Metadata| {
        let idle = metadata.modified().ok().and_then(|used| used.elapsed().ok()).unwrap_or_default();
        unused_for.is_none_or(|least| idle >= least)
    };
    let mut removed = Vec::new();
    for job in job_folders(folder) {
        // A run holds the lock for as long as it waits for its jobs.
        let free = fs::File::open(&job).ok().filter(|open| open.try_lock().is_ok());
        if free.as_ref().is_some_and(|open| open.metadata().is_ok_and(|metadata| is_idle(&metadata))) {
            removed.push(size_of_job(&job));
            remove_job(&job)?;
        }
    }
    for stage in Stage::ALL {
        let idle = entries(folder, stage)?.into_iter().filter(|(_, metadata)| is_idle(metadata)).collect_vec();
        output::folder::remove(&folder.join(stage.name()), idle.iter().map(|(name, _)| name))?;
        removed.push(Size::of(idle.iter().map(|(_, metadata)| metadata)));
    }
    Ok(removed.into_iter().sum())
}

/// The logs and shards of Slurm runs that are at work or were stopped.
fn job_folders(folder: &Path) -> Vec<PathBuf> {
    let mut all = files::entries(&folder.join(JOBS)).unwrap_or_default();
    all.retain(|job| job.is_dir() && files::plain_name(job).starts_with(JOB_PREFIX));
    all
}

/// The folder goes too, unless somebody has put another file in it.
pub fn remove_job(job: &Path) -> Result<()> {
    output::folder::remove(job, files_of_job(job).iter().map(|(name, _)| name))?;
    let _ = fs::remove_dir(job);
    Ok(())
}

fn size_of_job(job: &Path) -> Size {
    Size::of(files_of_job(job).iter().map(|(_, metadata)| metadata))
}

fn files_of_job(job: &Path) -> Vec<(String, Metadata)> {
    let is_numbered = |name: &str| name.split("-of-").all(|part| part.parse::<usize>().is_ok());
    let is_ours = |name: &str, _: &Metadata| {
        name == JOB_SCRIPT || name.strip_suffix(".log").or(name.strip_suffix(".shard")).is_some_and(is_numbered)
    };
    files_in(job, is_ours).unwrap_or_default()
}

/// With the locks of killed runs. Other programs name files by a digest too, so an entry must hold its own.
fn entries(folder: &Path, stage: Stage) -> Result<Vec<(String, Metadata)>> {
    let folder = folder.join(stage.name());
    let is_digest = |name: &str| name.len() == DIGEST_LENGTH && hex::decode(name).is_ok();
    files_in(&folder, |name, metadata| match name.strip_suffix(".lock") {
        Some(digest) => is_digest(digest) && metadata.len() == 0,
        None => {
            is_digest(name) && fs::File::open(folder.join(name)).is_ok_and(|file| encoding::starts_with(file, name))
        }
    })
}

/// Those that are ours, and those that a killed run left half written.
fn files_in(folder: &Path, is_ours: impl Fn(&str, &Metadata) -> bool) -> Result<Vec<(String, Metadata)>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let listed =
        folder.read_dir().with_context(|| format!("cannot read {}; check its permissions", folder.display()))?;
    let named =
        listed.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.metadata().ok()?)));
    Ok(named.filter(|(name, found)| found.is_file() && (files::is_partial(name) || is_ours(name, found))).collect())
}
