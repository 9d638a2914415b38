//! Puts a run's files in their folder, so that a stop at any point leaves one that the next run can use.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::files;
use crate::report::folder::{MANIFEST, files_of_a_run};
use crate::report::outline::Outline;
use crate::report::record::Record;

const STAGING: &str = ".firstfail-staging";
/// Lists the files of both runs while one replaces the other, when neither has a manifest to vouch for them.
const JOURNAL: &str = ".firstfail-replacing";

/// Checks that a run would replace nothing in the folder but an earlier run.
pub fn check(folder: &Path, outline: &Outline) -> Result<()> {
    let _lock = files::lock(folder);
    check_against(folder, outline, &replaceable(folder))
}

fn check_against(folder: &Path, outline: &Outline, ours: &[String]) -> Result<()> {
    match files_of_a_run(outline)
        .filter(|name| !ours.contains(name))
        .map(|name| folder.join(name))
        .find(|path| path.exists())
    {
        Some(path) => bail!(
            "{} is not from a run that this firstfail can read, and would be overwritten; choose another folder for --out",
            path.display()
        ),
        None => Ok(()),
    }
}

pub fn prepare(folder: &Path) -> Result<()> {
    files::prepare_folder(folder, "--out")
}

/// A run in its folder, which no other run replaces until this is dropped.
#[derive(Debug)]
pub struct Published {
    pub folder: PathBuf,
    /// For the terminal.
    pub shown: String,
    _lock: Option<fs::File>,
}

/// `fill` writes the run in a folder of its own. The earlier run stays whole until that has succeeded.
pub fn publish(folder: &Path, outline: &Outline, fill: impl FnOnce(&Path) -> Result<String>) -> Result<Published> {
    prepare(folder)?;
    let (_lock, staging) = (files::lock(folder), folder.join(STAGING));
    let old = replaceable(folder);
    check_against(folder, outline, &old)?;
    files::remove_folder(&staging)?;
    let published = fill(&staging).and_then(|filled| swap(folder, &staging, outline, &old).map(|()| filled));
    Ok(Published { folder: folder.into(), shown: files::remove_folder(&staging).and(published)?, _lock })
}

fn swap(folder: &Path, staging: &Path, outline: &Outline, old: &[String]) -> Result<()> {
    let new = files_of_a_run(outline).collect_vec();
    files::write(&folder.join(JOURNAL), old.iter().chain(&new).unique().join("\n"))?;
    // The manifest goes first and comes last, so that no mixture passes for a run.
    for name in old.iter().sorted_by_key(|name| *name != MANIFEST) {
        // Some of these names were never written.
        let _ = fs::remove_file(folder.join(name));
    }
    for name in new.iter().filter(|name| staging.join(name).exists()).sorted_by_key(|name| *name == MANIFEST) {
        let path = folder.join(name);
        path.parent().into_iter().try_for_each(files::make_folder)?;
        fs::rename(staging.join(name), &path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(fs::remove_file(folder.join(JOURNAL))?)
}

fn replaceable(folder: &Path) -> Vec<String> {
    let journal = fs::read_to_string(folder.join(JOURNAL)).unwrap_or_default();
    let is_inside = |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let recorded = Record::load(folder).map(|earlier| files_of_a_run(&earlier.outline).collect_vec());
    journal.lines().filter(is_inside).map(String::from).chain(recorded.unwrap_or_default()).collect()
}
