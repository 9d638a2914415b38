//! `firstfail merge-states`: joins the state folders that the shards of one run have left, and checks the run.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::round::Round;
use crate::support::files;

/// Returns a line for each runner, and whether every test ran.
pub fn merge(sources: &[PathBuf], target: &Path) -> Result<(String, bool)> {
    for source in sources {
        ensure!(source.is_dir(), "{} is no folder; give the state folders of the shards", source.display());
    }
    files::prepare_folder(target, "--state")?;
    let _lock = files::lock(target);
    let mut rounds = Vec::new();
    for source in sources {
        for round in latest_rounds(source)? {
            let own = round.in_state(target);
            copy_missing_files(&round.folder, &own.folder)?;
            rounds.push(own);
        }
        // Every shard started from the same history, and none has changed it.
        copy_missing_files(source, target)?;
    }
    ensure!(
        !rounds.is_empty(),
        "no shard has left a result to merge; give the state folders of `firstfail test --shard`"
    );
    let (mut lines, mut is_whole) = (String::new(), true);
    for round in rounds.into_iter().unique_by(|round| round.folder.clone()) {
        let (split, parts) = (round.split()?, round.parts()?);
        let why_incomplete = round.why_incomplete(&parts, false)?;
        let results = parts.iter().filter_map(|part| part.record.as_ref()).flat_map(|record| &record.results);
        let (ran, failed) = (results.clone().count(), results.filter(|result| result.has_failed).count());
        round.merge(parts, why_incomplete.is_none(), target)?;
        is_whole &= why_incomplete.is_none();
        let outcome = why_incomplete.unwrap_or_else(|| format!("all {} shards agree on the split", split.count));
        lines += &format!("{}: {outcome}. Tests that ran: {ran}. Tests that failed: {failed}.\n", split.runner);
    }
    Ok((lines, is_whole))
}

/// For each runner, the round that the shard took part in last.
fn latest_rounds(state_folder: &Path) -> Result<Vec<Round>> {
    let mut by_runner = Vec::new();
    for round in Round::all(state_folder)? {
        let started = |path: &PathBuf| files::plain_name(path).rsplit('-').next().map(String::from);
        if let Some(latest) = round.part_paths()?.iter().filter_map(started).max() {
            by_runner.push((round.split()?.runner, latest, round));
        }
    }
    by_runner.sort_by(|a, b| (&a.0, &b.1).cmp(&(&b.0, &a.1)));
    Ok(by_runner.into_iter().dedup_by(|a, b| a.0 == b.0).map(|(.., round)| round).collect())
}

fn copy_missing_files(from: &Path, to: &Path) -> Result<()> {
    for file in files::entries(from)?.iter().filter(|file| file.is_file() && file.extension() == Some("json".as_ref()))
    {
        let copy = to.join(file.file_name().unwrap_or_default());
        if !copy.exists() {
            files::write(&copy, files::read(file)?)?;
        }
    }
    Ok(())
}
