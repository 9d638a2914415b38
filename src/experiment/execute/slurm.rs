//! Runs a study's shards as a Slurm job array. The jobs and this process share the cache's folder.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::job_array::{JobArray, SlurmOptions};
use super::local::{Computed, Finished};
use super::planned::PlannedStudy;
use super::shard::{Shard, ShardHeader};
use super::study::Study;
use crate::cache::Cache;
use crate::experiment::config::Request;

pub fn run<S: Study>(planned: &PlannedStudy<S>, options: &SlurmOptions, cache: &Cache) -> Result<Finished<S::Output>> {
    let shared = cache
        .folder()
        .context("Slurm's jobs share their work through the cache; give --cache a folder that all nodes see")?;
    let (shared, list, run_key) = (std::path::absolute(shared)?, &planned.list, planned.list.run_key());
    let array = JobArray::new(&shared, &run_key, options)?;

    let (mut finished, missing) = planned.cached_outputs(&list.all(), cache)?;
    let mut missing_by_shard = list.shards(options.jobs);
    missing_by_shard.retain(|_, tasks| {
        tasks.retain(|position| missing.binary_search(position).is_ok());
        !tasks.is_empty()
    });

    let differing_file = |(position, output): &(usize, Computed<S::Output>)| {
        list.watched_by(list.tasks.get(*position)?)?.differing_file(output.inputs.as_ref()?)
    };
    let mut take_shard = |index: usize, path: &Path| {
        let Ok(shard) = ShardHeader::decode::<Shard<S>>(path) else { return Ok(false) };
        if let Some(parts) = shard.mismatch(&run_key).or_else(|| shard.outputs.iter().find_map(differing_file)) {
            let _ = std::fs::remove_file(path);
            bail!(
                "task {index} ran on other inputs, which differ in {parts}; edit nothing during a run, and give every node the same programs"
            );
        }
        let wanted = shard.outputs.into_iter().filter(|(position, _)| missing_by_shard[&index].contains(position));
        finished.outputs.extend(wanted);
        Ok(true)
    };
    let script = job_script(&planned.request, options.jobs, &shared, &array.folder)?;
    array.run(&script, missing_by_shard.keys().copied().collect(), &mut take_shard)?;
    Ok(finished)
}

/// Each task is `run --shard`, from this folder and with this binary.
fn job_script(request: &Request, count: usize, cache: &Path, out: &Path) -> Result<String> {
    let text = |path: &Path| {
        path.to_str().map(String::from).with_context(|| format!("{} is not UTF-8; rename it", path.display()))
    };
    let mut words = vec![
        text(&std::env::current_exe()?)?,
        "run".into(),
        format!("--cache={}", text(cache)?),
        format!("--out={}", text(out)?),
    ];
    words.extend(request.quick.then(|| "--quick".into()));
    for path in &request.subjects {
        words.push(format!("--subjects={}", text(path)?));
    }
    let (here, study) = (text(&std::env::current_dir()?)?, text(&request.study)?);
    Ok(format!(
        "#!/bin/sh\ncd {} || exit\nexec {} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --threads \"${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}\" -- {}\n",
        shlex::try_quote(&here)?,
        shlex::try_join(words.iter().map(String::as_str))?,
        shlex::try_quote(&study)?
    ))
}
