//! Submits a Slurm job array, waits for its shards, and submits again those that are lost.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use signal_hook::consts::TERM_SIGNALS;

use super::shard::ShardNumber;
use crate::cache::Key;
use crate::cache::cleaning::{self, JOB_PREFIX, JOB_SCRIPT, JOBS};
use crate::output;
use crate::support::progress::Progress;
use crate::support::{files, process, shell, text};

pub const SLURM_TOOLS: [&str; 3] = ["sbatch", "squeue", "scancel"];
const ATTEMPTS: usize = 3;
/// A controller may be down for a while, as when it restarts.
const LONGEST_OUTAGE: Duration = Duration::from_mins(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub struct SlurmOptions {
    /// The most tasks in the array.
    pub jobs: usize,
    /// For sbatch.
    pub options: Vec<String>,
}

impl SlurmOptions {
    /// The clusters that sbatch is told to choose from. squeue and scancel must be told too.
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

/// Takes the shard of that number from that file. Gives false if the file cannot be read yet.
type TakeShard<'a> = dyn FnMut(usize, &Path) -> Result<bool> + 'a;

pub(super) struct JobArray<'a> {
    /// The same for every run of the same work, so that a later one finds the jobs of a killed one.
    name: String,
    /// Holds the script, the logs and the shards.
    pub folder: PathBuf,
    slurm: &'a SlurmOptions,
    interrupted: Arc<AtomicBool>,
    _lock: Option<File>,
}

impl<'a> JobArray<'a> {
    /// `cache` is the absolute path of the cache's folder.
    pub fn new(cache: &Path, run_key: &Key, slurm: &'a SlurmOptions) -> Result<Self> {
        for tool in SLURM_TOOLS {
            ensure!(which::which(tool).is_ok(), "found no `{tool}`; run this on a Slurm cluster's login node");
        }
        let digest = run_key.clone().with("array", &(slurm.jobs, cache.to_string_lossy())).digest();
        let name = format!("{JOB_PREFIX}{digest:.16}");
        let folder = cache.join(JOBS).join(&name);
        files::make_folder(&folder)?;
        let _lock = files::lock(&folder);
        // What an earlier run's shards hold is in the cache too, unless it may be stale.
        let shards = (1..=slurm.jobs).map(|index| ShardNumber { index, count: slurm.jobs }.file_in("".as_ref()));
        output::folder::remove(&folder, shards)?;
        Ok(Self { name, folder, slurm, interrupted: Arc::default(), _lock })
    }

    /// Runs the script for each of the `pending` shards, and cancels the jobs however this ends.
    pub fn run(self, script: &str, pending: BTreeSet<usize>, take: &mut TakeShard) -> Result<()> {
        let finished = Arc::new(AtomicBool::new(false));
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register_conditional_default(signal, finished.clone())?;
            signal_hook::flag::register(signal, self.interrupted.clone())?;
        }
        files::write(&self.script(), script)?;
        let outcome = self.submit_until_done(pending, take);
        let cancelled = self.cancel();
        finished.store(true, Ordering::Relaxed);
        match (self.interrupted.load(Ordering::Relaxed), cancelled) {
            (true, Ok(())) => bail!("interrupted, and the jobs are cancelled; the same command goes on from here"),
            (true, Err(problem)) => {
                let selection = self.selection().iter().map(|word| shell::word(word)).join(" ");
                return Err(problem.context(format!("interrupted; end the jobs with `scancel {selection}`")));
            }
            (false, _) => outcome?,
        }
        // A job that is just ending may still write its log.
        let _ = cleaning::remove_job(&self.folder);
        Ok(())
    }

    fn script(&self) -> PathBuf {
        self.folder.join(JOB_SCRIPT)
    }

    fn submit_until_done(&self, mut pending: BTreeSet<usize>, take: &mut TakeShard) -> Result<()> {
        let progress = Progress::unless_empty("Slurm tasks", pending.len());
        if !pending.is_empty() && !self.queue()?.is_empty() {
            eprintln!("Waiting for the jobs that an earlier run left in the queue");
        }
        for attempt in 0..=ATTEMPTS {
            self.wait(&mut pending, take, progress.as_ref())?;
            let Some(&first) = pending.first() else { return Ok(()) };
            ensure!(attempt < ATTEMPTS, "{}", self.describe_loss(first, pending.len()));
            if attempt > 0 {
                eprintln!("Slurm lost {} of the tasks; trying them again", pending.len());
            }
            self.submit(&pending)?;
        }
        Ok(())
    }

    fn submit(&self, tasks: &BTreeSet<usize>) -> Result<()> {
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

    /// Takes in shards until none is pending, or none of the jobs is left.
    fn wait(&self, pending: &mut BTreeSet<usize>, take: &mut TakeShard, progress: Option<&Progress>) -> Result<()> {
        let (started, mut last_answer, mut reported) = (Instant::now(), Instant::now(), Vec::new());
        while !pending.is_empty() {
            let queue = self.queue();
            self.take_finished(pending, take, progress)?;
            match queue {
                Ok(reasons) if reasons.is_empty() => break,
                Ok(reasons) => {
                    last_answer = Instant::now();
                    let is_usual = |reason: &String| ["None", "Resources", "Priority"].contains(&reason.as_str());
                    for reason in reasons.into_iter().filter(|reason| !is_usual(reason)) {
                        if !reported.contains(&reason) {
                            eprintln!("note: Slurm says of a task: {reason}");
                            reported.push(reason);
                        }
                    }
                }
                Err(problem) if last_answer.elapsed() > LONGEST_OUTAGE => return Err(problem),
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

    fn take_finished(
        &self,
        pending: &mut BTreeSet<usize>,
        take: &mut TakeShard,
        progress: Option<&Progress>,
    ) -> Result<()> {
        // Listing the folder makes a network file system look again.
        let listed = files::entries(&self.folder)?;
        for index in pending.clone() {
            let path = ShardNumber { index, count: self.slurm.jobs }.file_in(&self.folder);
            if listed.contains(&path) && take(index, &path)? {
                pending.remove(&index);
                progress.into_iter().for_each(Progress::step);
            }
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

    fn describe_loss(&self, task: usize, lost: usize) -> String {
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
    let printed = process::run_checked(command.args(arguments), "run this on a Slurm cluster's login node")?;
    Ok(text::lossy(&printed).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clusters_are_found_in_each_spelling_of_the_option() {
        let clusters = |options: &str| {
            SlurmOptions { jobs: 1, options: options.split(' ').map(String::from).collect() }.clusters()
        };
        for options in ["--clusters=a,b", "--clusters a,b", "--cluster=a,b", "-Ma,b", "-Mc -M a,b --time=1"] {
            assert_eq!(clusters(options).as_deref(), Some("a,b"), "{options}");
        }
        assert_eq!(clusters("--cluster-constraint=fast"), None);
    }
}
