//! Carries out a plan, whole or one shard of it, and records it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::destination::Published;
use super::dry_run::{self, Due};
use super::entries::Entry;
use super::plan::Plan;
use super::shard::{Part, Shard};
use super::slurm::{self, Slurm};
use super::work::Work;
use super::{destination, mutation, recording};
use crate::cache::{Cache, Found, Key, Stage};
use crate::plugin::Inputs;
use crate::record::exhibits::Exhibits;
use crate::record::manifest::Record;
use crate::support::files;

#[derive(Default)]
pub struct Options {
    pub threads: usize,
    pub gzip: bool,
    /// `None` for this machine.
    pub slurm: Option<Slurm>,
}

/// A finished run's files, and what the terminal showed.
#[derive(Serialize, Deserialize)]
struct Finished {
    files: Vec<(String, ByteBuf)>,
    shown: String,
    /// Of each of the plan's entries.
    inputs: Vec<Option<Inputs>>,
}

impl Finished {
    fn is_current(&self, plan: &Plan) -> bool {
        plan.entries.iter().zip(&self.inputs).all(|(entry, inputs)| entry.accepts(inputs.as_ref()))
    }
}

/// Writes the scores, the record and the report.
pub fn run(plan: &Plan, out: &Path, options: &Options, cache: &Cache) -> Result<Published> {
    destination::check(out, &plan.outline)?;
    destination::prepare(out)?;
    let (started, work) = (Instant::now(), Work::new(plan)?);
    let (key, source) =
        (report_key(&work, options), recording::source(&plan.request.study, &plan.request.subjects, out));
    dry_run::remember(&work, cache);
    if let Some(Finished { files, shown, .. }) =
        cache.get(Stage::Reports, &key).filter(|own: &Finished| own.is_current(plan))
    {
        eprintln!("Nothing has changed, so the scores and the report come from the cache.");
        work.turns.iter().for_each(|turn| cache.mark_used(Stage::Scores, &turn.key));
        return destination::publish(out, &plan.outline, false, |folder| {
            files::write_all(folder, &files)?;
            Record { source: Some(source), ..Record::load(folder)? }.save(folder).map(|()| shown)
        });
    }
    let done = match &options.slurm {
        Some(slurm) => slurm::execute(&work, slurm, cache)?,
        None => work.execute(&work.everything(), cache, options.threads)?,
    };
    if done.reused > 0 {
        eprintln!("{} of {} rankings came from the cache.", done.reused, done.outputs.len());
    }
    let edit =
        edited(plan, |_| true).inspect(|edit| eprintln!("warning: {edit}. What it gave since then is not cached."));
    if cache.folder().is_some() {
        plan.uncached_programs().for_each(|note| eprintln!("note: {note}"));
    }
    let has_failed_rows = done.outputs.iter().any(|output| output.1.has_failed());
    // On Slurm, what a program reads is known only from its outputs, which this takes in.
    let is_final = edit.is_none()
        && !has_failed_rows
        && done.outputs.iter().all(|(at, output)| work.turns[*at].entry.accepts(output.inputs.as_ref()));
    let exhibits = Exhibits { mutation: mutation::findings(plan, cache, options.threads)?, ..Exhibits::default() };
    let record = Record {
        exhibits,
        source: Some(source),
        seconds: started.elapsed().as_secs_f64().round(),
        threads: options.threads,
        reused: done.reused as f64 / done.outputs.len().max(1) as f64,
        ..recording::of_plan(plan)
    };
    destination::publish(out, &plan.outline, has_failed_rows, |folder| {
        let shown = recording::write(record, done.outputs, options.gzip, folder)?;
        if is_final && cache.folder().is_some() {
            let inputs = plan.entries.iter().map(Entry::inputs).collect();
            cache.put(
                Stage::Reports,
                &key,
                &Finished { files: files::read_all(folder)?, shown: shown.clone(), inputs },
            );
        }
        Ok(shown)
    })
}

/// Gives the path of the shard's file.
pub fn run_shard(plan: &Plan, out: &Path, part: Part, options: &Options, cache: &Cache) -> Result<PathBuf> {
    part.check_destination(out)?;
    destination::prepare(out)?;
    let (started, work) = (Instant::now(), Work::new(plan)?);
    dry_run::remember(&work, cache);
    let done = work.execute(&turns_of(&work, Some(part)), cache, options.threads)?;
    // A folder that a program lists may hold the shards.
    if let Some(edit) = edited(plan, |path| !path.is_dir()) {
        bail!("{edit}. Run this shard again.");
    }
    let findings = if part.index == 1 { mutation::findings(plan, cache, options.threads)? } else { None };
    let record = Record {
        source: Some(recording::source(&plan.request.study, &plan.request.subjects, &std::env::current_dir()?)),
        seconds: started.elapsed().as_secs_f64().round(),
        threads: options.threads,
        ..recording::of_plan(plan)
    };
    Shard::new(part, work.key(), record, done, findings).save(out)
}

/// What would be computed, and the number of rankings in all.
pub fn dry_run(plan: &Plan, part: Option<Part>, options: &Options, cache: &Cache) -> Result<(Option<Vec<Due>>, usize)> {
    let work = Work::new(plan)?;
    let turns = turns_of(&work, part);
    let is_finished = matches!(cache.look::<Finished>(Stage::Reports, &report_key(&work, options)), Found::Whole(own) if own.is_current(plan));
    let due = (part.is_some() || !is_finished).then(|| dry_run::due(&work, &turns, cache));
    Ok((due.transpose()?, turns.len()))
}

fn turns_of(work: &Work, part: Option<Part>) -> Vec<usize> {
    part.map_or_else(|| work.everything(), |part| work.shards(part.count).remove(&part.index).unwrap_or_default())
}

fn report_key(work: &Work, options: &Options) -> Key {
    work.key().with("record", &recording::of_plan(work.plan)).with("--gzip", &options.gzip)
}

fn edited(plan: &Plan, counts: fn(&Path) -> bool) -> Option<String> {
    let mut methods = plan.entries.iter().map(|entry| &entry.method);
    let (method, path) = methods
        .find_map(|method| Some((&method.base, method.entrant()?.changed_file().filter(|path| counts(path))?)))?;
    Some(format!(
        "{} of `{method}` changed during the run; if the program writes it, let it write under $FIRSTFAIL_SCRATCH",
        path.display()
    ))
}
