//! Joins all the shards of a study into one run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use walkdir::WalkDir;

use super::destination::{self, Published};
use super::local::Computed;
use super::shard::{self, EXTENSION, Shard, ShardHeader, ShardNumber};
use super::study::{RunDetails, Study};
use crate::plugin::RecordedInputs;

/// The shards that the paths name or hold, with the header that they must all have.
pub fn shard_files(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, ShardHeader)> {
    let found: Vec<PathBuf> = paths.iter().map(|path| shards_at(path)).flatten_ok().try_collect()?;
    let found = found.into_iter().unique_by(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect_vec();
    let (first, others) = found.split_first().context("give the shards to merge")?;
    let header = ShardHeader::read(first)?;
    for other in others {
        ensure!(
            ShardHeader::read(other)? == header,
            not_of_one_run(other, first, "their kind of study or their format")
        );
    }
    Ok((found, header))
}

fn shards_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let within =
        WalkDir::new(path).max_depth(3).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let is_shard = |path: &PathBuf| path.is_file() && path.extension().is_some_and(|extension| extension == EXTENSION);
    let found = within.filter(is_shard).collect_vec();
    ensure!(!found.is_empty(), "{} holds no shard; give the --out of `run --shard`", path.display());
    Ok(found)
}

pub fn load_shards<S: Study>(files: &[PathBuf]) -> Result<Vec<Shard<S>>> {
    files.iter().map(|path| ShardHeader::decode(path)).collect()
}

/// `files` are where the shards came from, in the same order.
pub fn merge<S: Study>(
    mut shards: Vec<Shard<S>>,
    files: &[PathBuf],
    out: Option<&Path>,
    gzip: bool,
) -> Result<Published> {
    check_one_run(&shards, files)?;
    check_same_inputs(&shards, files)?;
    check_complete(&shards.iter().map(|shard| shard.part).collect_vec(), files)?;
    shards.sort_by_key(|shard| shard.part.index);

    let first = &shards[0];
    let out = out.map_or_else(|| destination::default_out(&first.run_name), Path::to_owned);
    destination::prepare(&out)?;
    let reused: usize = shards.iter().map(|shard| shard.reused).sum();
    let total: usize = shards.iter().map(|shard| shard.outputs.len()).sum();
    let details = RunDetails {
        source: first.source.as_ref().map(|source| destination::source_from(&out, &source.study, &source.subjects)),
        seconds: shards.iter().map(|shard| shard.seconds).sum(),
        threads: first.threads,
        reused: reused as f64 / total.max(1) as f64,
        gzip,
    };
    let manifest = first.manifest.clone();
    let outputs = shards.into_iter().flat_map(|shard| shard.outputs).collect_vec();
    destination::publish::<S>(&out, &manifest, has_failure::<S>(&outputs), |folder| {
        S::record(manifest.clone(), in_task_order(outputs), &details, folder)
    })
}

pub(super) fn has_failure<S: Study>(outputs: &[(usize, Computed<S::Output>)]) -> bool {
    outputs.iter().any(|(_, output)| S::failure(&output.value).is_some())
}

pub(super) fn in_task_order<T>(mut outputs: Vec<(usize, Computed<T>)>) -> Vec<T> {
    outputs.sort_by_key(|(position, _)| *position);
    outputs.into_iter().map(|(_, output)| output.value).collect()
}

fn not_of_one_run(one: &Path, other: &Path, difference: &str) -> String {
    format!(
        "{} and {} are not of one run: they differ in {difference}; run all shards on the same inputs with one firstfail",
        one.display(),
        other.display()
    )
}

fn check_one_run<S: Study>(shards: &[Shard<S>], files: &[PathBuf]) -> Result<()> {
    let stays_inside = |name: &String| name.split(['/', '\\']).all(|part| !["", ".."].contains(&part));
    for (shard, path) in shards.iter().zip(files) {
        ensure!(S::files(&shard.manifest).iter().all(stays_inside), shard::damaged(path));
        if let Some(parts) = shard.mismatch(&shards[0].key) {
            bail!(not_of_one_run(path, &files[0], &parts));
        }
        ensure!(
            shard.part.count == shards[0].part.count,
            "{} is shard {}, and {} is {}; give shards of one division",
            path.display(),
            shard.part,
            files[0].display(),
            shards[0].part
        );
    }
    Ok(())
}

/// What a program reads as it runs is in no key, so it is compared here.
fn check_same_inputs<S: Study>(shards: &[Shard<S>], files: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for (shard, path) in shards.iter().zip(files) {
        for (_, output) in &shard.outputs {
            let Some(method) = &output.method else { continue };
            for (file, digest) in output.inputs.iter().flat_map(RecordedInputs::own_files) {
                let (first_digest, first_path) = *seen.entry((method, file)).or_insert((digest, path));
                if digest != first_digest {
                    bail!(not_of_one_run(path, first_path, &format!("{} of `{method}`", file.display())));
                }
            }
        }
    }
    Ok(())
}

fn check_complete(numbers: &[ShardNumber], files: &[PathBuf]) -> Result<()> {
    let mut file_by_index = HashMap::new();
    for (number, path) in numbers.iter().zip(files) {
        if let Some(other) = file_by_index.insert(number.index, path) {
            bail!("{} and {} are both shard {number}; remove one", other.display(), path.display());
        }
    }
    let count = numbers[0].count;
    let missing = (1..=count).filter(|index| !file_by_index.contains_key(index));
    let missing = missing.take(20).map(|index| ShardNumber { index, count }).join(", ");
    ensure!(missing.is_empty(), "missing shards: {missing}; run each with --shard, and give it here too");
    Ok(())
}
