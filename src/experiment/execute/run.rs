//! Carries out a study, whole or one shard of it, and records it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::destination::{self, Published};
use super::dry_run::{self, DryRun};
use super::job_array::SlurmOptions;
use super::planned::PlannedStudy;
use super::shard::{self, Shard, ShardNumber};
use super::study::{RunDetails, Study};
use super::watched::{self, WatchedMethod};
use super::{merge, slurm};
use crate::cache::{Cache, Found, Key, Stage};
use crate::plugin::RecordedInputs;
use crate::record::folder::run_name;
use crate::record::manifest::StudySource;
use crate::support::files;

#[derive(Default)]
pub struct RunOptions {
    pub threads: usize,
    pub gzip: bool,
    /// `None` for this machine.
    pub slurm: Option<SlurmOptions>,
}

/// What the command line can do with a planned study of any kind.
pub trait Runnable {
    /// Names its default folder and its history.
    fn run_name(&self) -> String;

    /// Refuses what a run would only find out later: a folder that is taken, or a program that does not answer.
    /// Gives a line for each program, with the files that the cache watches.
    fn check(&self, out: &Path) -> Result<String>;

    fn dry_run(&self, shard: Option<ShardNumber>, options: &RunOptions, cache: &Cache) -> Result<DryRun>;

    /// Writes the scores, the record and the report.
    fn run(&self, out: &Path, options: &RunOptions, cache: &Cache) -> Result<Published>;

    /// Gives the path of the shard's file.
    fn run_shard(&self, out: &Path, shard: ShardNumber, options: &RunOptions, cache: &Cache) -> Result<PathBuf>;
}

/// A finished run's files, and what the terminal showed.
#[derive(Serialize, Deserialize)]
struct CachedRun {
    files: Vec<(String, ByteBuf)>,
    shown: String,
    /// What each watched method read.
    inputs: Vec<Option<RecordedInputs>>,
}

impl CachedRun {
    fn is_current(&self, watched: &[WatchedMethod]) -> bool {
        watched.iter().zip(&self.inputs).all(|(method, inputs)| method.accepts(inputs.as_ref()))
    }
}

impl<S: Study> Runnable for PlannedStudy<S> {
    fn run_name(&self) -> String {
        run_name(&self.list.study, self.request.quick)
    }

    fn check(&self, out: &Path) -> Result<String> {
        let mut lines: Vec<String> = self.list.watched.iter().map(WatchedMethod::check).flatten_ok().try_collect()?;
        lines.extend(self.list.watched.iter().filter_map(WatchedMethod::note_if_uncached));
        destination::check::<S>(out, &self.study.manifest())?;
        Ok(lines.into_iter().map(|line| line + "\n").collect())
    }

    fn dry_run(&self, shard: Option<ShardNumber>, options: &RunOptions, cache: &Cache) -> Result<DryRun> {
        let tasks = shard.map_or_else(|| self.list.all(), |shard| self.tasks_of(shard));
        let cached = cache.look::<CachedRun>(Stage::Reports, &self.report_key(&self.study.manifest(), options));
        let is_cached = shard.is_none() && matches!(cached, Found::Whole(run) if run.is_current(&self.list.watched));
        let pending = (!is_cached).then(|| dry_run::pending(&self.list, &tasks, &self.request, cache));
        Ok(DryRun { pending: pending.transpose()?, total: tasks.len(), noun: S::OUTPUT_NOUN })
    }

    fn run(&self, out: &Path, options: &RunOptions, cache: &Cache) -> Result<Published> {
        let (started, list, manifest) = (Instant::now(), &self.list, self.study.manifest());
        destination::check::<S>(out, &manifest)?;
        destination::prepare(out)?;
        dry_run::remember_keys(list, &self.request, cache);
        let report_key = self.report_key(&manifest, options);
        if let Some(cached) =
            cache.get(Stage::Reports, &report_key).filter(|run: &CachedRun| run.is_current(&list.watched))
        {
            eprintln!("Nothing has changed, so the scores and the report come from the cache.");
            list.tasks.iter().for_each(|task| cache.mark_used(Stage::Scores, &task.key));
            return destination::publish::<S>(out, &manifest, false, |folder| {
                files::write_all(folder, &cached.files)?;
                S::update_source(folder, self.source_from(out)).map(|()| cached.shown)
            });
        }

        let finished = match &options.slurm {
            Some(slurm) => slurm::run(self, slurm, cache)?,
            None => self.run_locally(&list.all(), cache, options.threads)?,
        };
        if finished.reused > 0 {
            eprintln!("{} of {} {} came from the cache.", finished.reused, finished.outputs.len(), S::OUTPUT_NOUN);
        }
        let edit = watched::edited_file(&list.watched, |_| true);
        edit.iter().for_each(|edit| eprintln!("warning: {edit}. What it gave since then is not cached."));
        if cache.folder().is_some() {
            list.watched.iter().filter_map(WatchedMethod::note_if_uncached).for_each(|note| eprintln!("note: {note}"));
        }
        let has_failed_rows = merge::has_failure::<S>(&finished.outputs);
        // On Slurm, what a program reads is known only from its outputs, which `is_current` takes note of.
        let is_cacheable = edit.is_none()
            && !has_failed_rows
            && finished.outputs.iter().all(|(position, output)| output.is_current(&list.tasks[*position], list));
        let details = RunDetails {
            source: Some(self.source_from(out)),
            seconds: started.elapsed().as_secs_f64().round(),
            threads: options.threads,
            reused: finished.reused as f64 / finished.outputs.len().max(1) as f64,
            gzip: options.gzip,
        };
        destination::publish::<S>(out, &manifest, has_failed_rows, |folder| {
            let shown = S::record(manifest.clone(), merge::in_task_order(finished.outputs), &details, folder)?;
            if is_cacheable && cache.folder().is_some() {
                let inputs = list.watched.iter().map(WatchedMethod::inputs).collect();
                let cached = CachedRun { files: files::read_all(folder)?, shown: shown.clone(), inputs };
                cache.put(Stage::Reports, &report_key, &cached);
            }
            Ok(shown)
        })
    }

    fn run_shard(&self, out: &Path, number: ShardNumber, options: &RunOptions, cache: &Cache) -> Result<PathBuf> {
        number.check_destination(out)?;
        destination::prepare(out)?;
        let started = Instant::now();
        dry_run::remember_keys(&self.list, &self.request, cache);
        let finished = self.run_locally(&self.tasks_of(number), cache, options.threads)?;
        // A folder that a program lists may hold the shards.
        if let Some(edit) = watched::edited_file(&self.list.watched, |path| !path.is_dir()) {
            bail!("{edit}. Run this shard again.");
        }
        let shard = Shard::<S> {
            format_version: shard::FORMAT_VERSION,
            kind: S::KIND.into(),
            run_name: self.run_name(),
            part: number,
            key: self.list.run_key(),
            source: Some(self.source_from(&std::env::current_dir()?)),
            seconds: started.elapsed().as_secs_f64().round(),
            threads: options.threads,
            manifest: self.study.manifest(),
            outputs: finished.outputs,
            reused: finished.reused,
        };
        shard.save(out)
    }
}

impl<S: Study> PlannedStudy<S> {
    fn tasks_of(&self, shard: ShardNumber) -> Vec<usize> {
        self.list.shards(shard.count).remove(&shard.index).unwrap_or_default()
    }

    fn source_from(&self, folder: &Path) -> StudySource {
        destination::source_from(folder, &self.request.study, &self.request.subjects)
    }

    /// A task's key holds only the code that can move its output. Any other code may change the report, so this key
    /// holds the size and time of the whole executable.
    fn report_key(&self, manifest: &S::Manifest, options: &RunOptions) -> Key {
        let executable = std::env::current_exe().ok().and_then(|path| files::stamp(&path));
        let executable = executable.map(|(size, modified)| (size, modified.duration_since(std::time::UNIX_EPOCH).ok()));
        self.list.run_key().with("record", manifest).with("--gzip", &options.gzip).with("executable", &executable)
    }
}
