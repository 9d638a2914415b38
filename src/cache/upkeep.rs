//! Measures and cleans a cache's folder, and touches no file that the cache did not write.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Stage;
use super::key::DIGEST_LENGTH;
use crate::files;

pub const JOBS: &str = "slurm";
pub const JOB_PREFIX: &str = "firstfail-";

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
    let size = |stage: Stage| Ok((stage.name(), Size::of(entries(folder, stage)?.iter().map(|entry| &entry.1))));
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
            files::remove_folder(&job)?;
        }
    }
    for stage in Stage::ALL {
        for (path, metadata) in entries(folder, stage)? {
            if !is_idle(&metadata) {
                continue;
            }
            match fs::remove_file(&path) {
                // A run at work has just renamed it.
                Err(problem) if problem.kind() == ErrorKind::NotFound => {}
                done => done.with_context(|| format!("cannot remove {}; check its permissions", path.display()))?,
            }
            removed.push(Size::of([metadata].iter()));
        }
    }
    Ok(removed.into_iter().sum())
}

/// The logs and shards of Slurm runs that are at work or were stopped.
fn job_folders(folder: &Path) -> Vec<PathBuf> {
    let mut all = files::entries(&folder.join(JOBS)).unwrap_or_default();
    all.retain(|job| job.is_dir() && files::plain_name(job).starts_with(JOB_PREFIX));
    all
}

fn size_of_job(job: &Path) -> Size {
    let found: Vec<Metadata> = files::entries(job).iter().flatten().filter_map(|file| file.metadata().ok()).collect();
    Size::of(found.iter())
}

/// With the locks and half-written files of killed runs.
fn entries(folder: &Path, stage: Stage) -> Result<Vec<(PathBuf, Metadata)>> {
    let folder = folder.join(stage.name());
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let is_ours = |name: &str| {
        let digest = name.strip_suffix(".lock").unwrap_or(name);
        files::is_partial(name) || (digest.len() == DIGEST_LENGTH && hex::decode(digest).is_ok())
    };
    let listed =
        folder.read_dir().with_context(|| format!("cannot read {}; check its permissions", folder.display()))?;
    let ours = listed.flatten().filter(|entry| is_ours(&entry.file_name().to_string_lossy()));
    Ok(ours.filter_map(|entry| Some((entry.path(), entry.metadata().ok().filter(Metadata::is_file)?))).collect())
}
