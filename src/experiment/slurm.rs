//! Runs a study's shards as a Slurm job array. The jobs and this process share the cache's folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use signal_hook::consts::TERM_SIGNALS;

use super::shard::{Part, Shard};
use super::turn::Output;
use super::work::{Done, Work};
use crate::cache::upkeep::{self, JOB_PREFIX, JOB_SCRIPT, JOBS};
use crate::cache::{Cache, Key};
use crate::output;
use crate::support::progress::Progress;
use crate::support::{files, shell, text};

pub const TOOLS: [&str; 3] = ["sbatch", "squeue", "scancel"];
const ATTEMPTS: usize = 3;
/// A controller may be down for a while, as when it restarts.
const PATIENCE: Duration = Duration::from_mins(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct Slurm {
    /// The most tasks in the array.
    pub jobs: usize,
    pub options: Vec<String>,
}

impl Slurm {
    /// Those that sbatch is told to choose from, which its fellow tools must be told too.
    fn clusters(&self) -> Option<String> {
        let named = |(at, option): (usize, &String)| {
            let rest = ["--clusters", "--cluster", "-M"].iter().find_map(|flag| option.strip_prefix(flag))?;
            match rest.strip_prefix('=') {
                _ if rest.is_empty() => self.options.get(at + 1).cloned(),
                Some(names) => Some(names.into()),
                None => option.starts_with("-M").then(|| rest.into()),
            }
        };
        self.options.iter().enumerate().filter_map(named).next_back().or_else(|| std::env::var("SBATCH_CLUSTERS").ok())
    }
}

struct Array<'a> {
    /// The same for every run of the same work, so that a later one finds the jobs of a killed one.
    name: String,
    folder: PathBuf,
    key: Key,
    work: &'a Work<'a>,
    slurm: &'a Slurm,
    interrupted: Arc<AtomicBool>,
}

pub fn execute(work: &Work, slurm: &Slurm, cache: &Cache) -> Result<Done> {
    let shared = cache
        .folder()
        .context("Slurm's jobs share their work through the cache; give --cache a folder that all nodes see")?;
    for tool in TOOLS {
        which::which(tool)
            .ok()
            .with_context(|| format!("found no `{tool}`; run this on a Slurm cluster's login node"))?;
    }
    let (shared, key) = (std::path::absolute(shared)?, work.key());
    let name =
        format!("{JOB_PREFIX}{:.16}", key.clone().with("array", &(slurm.jobs, shared.to_string_lossy())).digest());
    let folder = shared.join(JOBS).join(&name);
    files::make_folder(&folder)?;
    let _lock = files::lock(&folder);
    // What an earlier run's shards hold is in the cache too, unless it may be stale.
    output::folder::remove(
        &folder,
        (1..=slurm.jobs).map(|index| Part { index, count: slurm.jobs }.file_in("".as_ref())),
    )?;
    let (mut done, missing) = work.recall(&work.everything(), cache)?;
    let mut due: BTreeMap<usize, Vec<usize>> = work.shards(slurm.jobs).into_iter().collect();
    due.values_mut().for_each(|turns| turns.retain(|at| missing.binary_search(at).is_ok()));
    due.retain(|_, turns| !turns.is_empty());

    let array = Array { name, folder, key, work, slurm, interrupted: Arc::default() };
    let finished = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, finished.clone())?;
        signal_hook::flag::register(signal, array.interrupted.clone())?;
    }
    files::write(&array.script(), script(work, slurm.jobs, &shared, &array.folder)?)?;
    let outcome = array.see_through(due, &mut done);
    let cancelled = array.cancel();
    finished.store(true, Ordering::Relaxed);
    match (array.interrupted.load(Ordering::Relaxed), cancelled) {
        (true, Ok(())) => bail!("interrupted, and the jobs are cancelled; the same command goes on from here"),
        (true, Err(problem)) => {
            let selection = array.selection().iter().map(|word| shell::word(word)).join(" ");
            return Err(problem.context(format!("interrupted; end the jobs with `scancel {selection}`")));
        }
        (false, _) => outcome?,
    }
    // A job that is just ending may still write its log.
    let _ = upkeep::remove_job(&array.folder);
    Ok(done)
}

impl Array<'_> {
    fn script(&self) -> PathBuf {
        self.folder.join(JOB_SCRIPT)
    }

    fn see_through(&self, mut due: BTreeMap<usize, Vec<usize>>, done: &mut Done) -> Result<()> {
        let progress = Progress::unless_idle("Slurm tasks", due.len());
        if !due.is_empty() && !self.queue()?.is_empty() {
            eprintln!("Waiting for the jobs that an earlier run left in the queue");
        }
        for attempt in 0..=ATTEMPTS {
            self.wait(&mut due, done, progress.as_ref())?;
            let Some(first) = due.keys().next() else { return Ok(()) };
            ensure!(attempt < ATTEMPTS, "{}", self.post_mortem(*first, due.len()));
            if attempt > 0 {
                eprintln!("Slurm lost {} of the tasks; trying them again", due.len());
            }
            self.submit(&due.keys().copied().collect_vec())?;
        }
        Ok(())
    }

    fn submit(&self, tasks: &[usize]) -> Result<()> {
        let log = format!("--output={}/%a.log", self.folder.to_string_lossy().replace('%', "%%"));
        // Ours come last, and so win. Slurm is not to requeue, since it may then hold a job for ever.
        let ours = [
            format!("--job-name={}", self.name),
            format!("--array={}", tasks.iter().join(",")),
            log,
            "--no-requeue".into(),
            "--parsable".into(),
        ];
        let arguments = self.slurm.options.iter().chain(&ours).map(OsString::from).chain([self.script().into()]);
        let job = call("sbatch", arguments).context("Slurm refused the jobs; mend --sbatch, or lower --jobs")?;
        eprintln!(
            "Submitted Slurm job {} with {} tasks; their logs are in {}",
            job.trim(),
            tasks.len(),
            self.folder.display()
        );
        Ok(())
    }

    /// Takes in shards until none is due, or none of the jobs is left.
    fn wait(&self, due: &mut BTreeMap<usize, Vec<usize>>, done: &mut Done, progress: Option<&Progress>) -> Result<()> {
        let (started, mut reached, mut told) = (Instant::now(), Instant::now(), Vec::new());
        while !due.is_empty() {
            let queue = self.queue();
            self.collect(due, done, progress)?;
            match queue {
                Ok(reasons) if reasons.is_empty() => break,
                Ok(reasons) => {
                    reached = Instant::now();
                    let is_usual = |reason: &String| ["None", "Resources", "Priority"].contains(&reason.as_str());
                    for reason in reasons.into_iter().filter(|reason| !is_usual(reason)) {
                        if !told.contains(&reason) {
                            eprintln!("note: Slurm says of a task: {reason}");
                            told.push(reason);
                        }
                    }
                }
                Err(problem) if reached.elapsed() > PATIENCE => return Err(problem),
                Err(_) => {}
            }
            let wake = Instant::now() + (started.elapsed() / 20).clamp(Duration::from_millis(500), LONGEST_PAUSE);
            while Instant::now() < wake && !self.interrupted.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(50));
            }
            ensure!(!self.interrupted.load(Ordering::Relaxed), "interrupted");
        }
        ensure!(!self.interrupted.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }

    fn collect(
        &self,
        due: &mut BTreeMap<usize, Vec<usize>>,
        done: &mut Done,
        progress: Option<&Progress>,
    ) -> Result<()> {
        // Listing the folder makes a network file system look again.
        let listed = files::entries(&self.folder)?;
        for index in due.keys().copied().collect_vec() {
            let path = Part { index, count: self.slurm.jobs }.file_in(&self.folder);
            let Some(Ok(shard)) = listed.contains(&path).then(|| Shard::load(&path)) else { continue };
            let differing_file = |(at, output): &(usize, Output)| {
                let program = self.work.turns.get(*at)?.entry.program()?;
                Some(program.reads.differing_file(output.inputs.as_ref()?)?.display().to_string())
            };
            if let Some(parts) = shard.mismatch(&self.key).or_else(|| shard.outputs.iter().find_map(differing_file)) {
                let _ = std::fs::remove_file(&path);
                bail!(
                    "task {index} ran on other inputs, which differ in {parts}; edit nothing during a run, and give every node the same programs"
                );
            }
            let turns = due.remove(&index).unwrap_or_default();
            done.outputs.extend(shard.outputs.into_iter().filter(|output| turns.contains(&output.0)));
            progress.into_iter().for_each(Progress::step);
        }
        Ok(())
    }

    /// The options that pick our jobs.
    fn selection(&self) -> Vec<String> {
        let clusters = self.slurm.clusters().map(|names| format!("--clusters={names}"));
        clusters.into_iter().chain([format!("--name={}", self.name)]).collect()
    }

    /// Why each job of ours in the queue is waiting.
    fn queue(&self) -> Result<Vec<String>> {
        let form = ["--noheader", "--me", "--all", "--format=%r"].map(String::from);
        let listed = call("squeue", form.into_iter().chain(self.selection()).map(OsString::from))?;
        let reasons = listed.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("CLUSTER: "));
        Ok(reasons.map(String::from).collect())
    }

    fn cancel(&self) -> Result<()> {
        call("scancel", self.selection().into_iter().map(OsString::from)).map(drop)
    }

    fn post_mortem(&self, task: usize, lost: usize) -> String {
        let log = self.folder.join(format!("{task}.log"));
        let last = match std::fs::read(&log) {
            Ok(text) => {
                format!("{} ends with: {}", log.display(), text::lossy(&text).lines().tail(5).join(" | "))
            }
            Err(_) => format!("Task {task} left no log; check that the nodes see {}", self.folder.display()),
        };
        format!(
            "{lost} of the Slurm tasks were lost {ATTEMPTS} times; if they hit a limit, raise it with --sbatch, and run again. {last}"
        )
    }
}

/// Each task is `run --shard`, from this folder and with this binary.
fn script(work: &Work, count: usize, cache: &Path, out: &Path) -> Result<String> {
    let text = |path: &Path| {
        path.to_str().map(String::from).with_context(|| format!("{} is not UTF-8; rename it", path.display()))
    };
    let request = &work.plan.request;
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

fn call(tool: &str, arguments: impl IntoIterator<Item = OsString>) -> Result<String> {
    let mut command = Command::new(tool);
    // Out of reach of Ctrl-C, so that no job is submitted without our knowing, and none escapes its cancelling.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // These filter or reshape what the two tools see, and so could hide our jobs.
    let is_filter =
        |name: &OsString| ["SQUEUE_", "SCANCEL_"].iter().any(|start| name.to_string_lossy().starts_with(start));
    for name in std::env::vars_os().map(|(name, _)| name).filter(is_filter) {
        command.env_remove(name);
    }
    let output = command.args(arguments).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot start {tool}"))?;
    ensure!(output.status.success(), "{}", text::lossy(&output.stderr).trim().replace('\n', "; "));
    Ok(text::lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clusters_are_found_in_each_spelling_of_the_option() {
        let clusters =
            |options: &str| Slurm { jobs: 1, options: options.split(' ').map(String::from).collect() }.clusters();
        for options in ["--clusters=a,b", "--clusters a,b", "--cluster=a,b", "-Ma,b", "-Mc -M a,b --time=1"] {
            assert_eq!(clusters(options).as_deref(), Some("a,b"), "{options}");
        }
        assert_eq!(clusters("--cluster-constraint=fast"), None);
    }
}
