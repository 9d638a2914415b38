//! `firstfail run`, with `reproduce` for the paper's study and `report` for the last step alone.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::{Verdict, cache, history, terminal};
use crate::cache::Cache;
use crate::experiment::slurm::Slurm;
use crate::experiment::{self, Due, Part, Plan, Published, Request, healing};
use crate::record::folder::run_name;
use crate::report::Cell;

#[derive(Args)]
pub struct Options {
    /// The folder to write [default: out/STUDY, or out/STUDY-quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A smaller run that makes every table and figure, and says that it is one
    #[arg(long)]
    quick: bool,
    /// Run on these instead of the study's own: a subject, or a folder of them
    #[arg(long, value_name = "FOLDER")]
    subjects: Vec<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    /// Write scores.csv.gz instead of scores.csv
    #[arg(long)]
    gzip: bool,
    /// Say what would be computed and why, and compute none of it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    cache: cache::Place,
    /// Compute everything, and keep nothing
    #[arg(long)]
    no_cache: bool,
    /// Show what entered programs print
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    keeping: history::Keeping,
    /// Do part I of N, from 1/N to N/N, and write one file for `merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["state", "executor"], help_heading = SEVERAL)]
    shard: Option<Part>,
    /// Where the tasks run
    #[arg(long, value_enum, default_value_t = Executor::Local, help_heading = SEVERAL)]
    executor: Executor,
    /// The most tasks in Slurm's job array [default: 32]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), help_heading = SEVERAL)]
    jobs: Option<u16>,
    /// One more option for sbatch, such as --sbatch=--partition=long
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, help_heading = SEVERAL)]
    sbatch: Vec<String>,
}

const SEVERAL: &str = "On several machines";

#[derive(Args)]
pub struct Threads {
    /// Tasks to run at once; the scores do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", env = "RAYON_NUM_THREADS")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(crate::support::workers::cores, NonZeroUsize::get)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Executor {
    /// This machine
    Local,
    /// A job array; all nodes must see the cache, the study and this binary
    Slurm,
}

impl Options {
    fn plan(&self, study: &Path, own_methods: &[String], cache: &Cache) -> Result<(Plan, PathBuf)> {
        let inside = study.join("study.toml");
        ensure!(!inside.is_file(), "{} is a folder; give {}", study.display(), inside.display());
        let request = Request {
            study: study.into(),
            quick: self.quick,
            subjects: self.subjects.clone(),
            own_methods: own_methods.into(),
            verbose: self.verbose,
        };
        let plan = Plan::load(&request, cache)?;
        let out = self.out.clone().unwrap_or_else(|| experiment::usual_out(&plan.name, self.quick));
        Ok((plan, out))
    }

    /// A study of healing, with its folder. It runs real suites here and now, and is never cached or compressed.
    fn healing(&self, study: &Path) -> Result<Option<(healing::Study, PathBuf)>> {
        let Some(study) = healing::Study::read(study, self.quick)? else { return Ok(None) };
        let is_plain = self.subjects.is_empty() && !self.dry_run && self.shard.is_none() && !self.keeping.is_wanted();
        ensure!(
            is_plain && self.execution()?.slurm.is_none(),
            "a healing study takes --out, --quick and --threads; leave out the other flags"
        );
        let out = self.out.clone().unwrap_or_else(|| experiment::usual_out(&study.name, self.quick));
        Ok(Some((study, out)))
    }

    fn cache(&self) -> Cache {
        Cache::new(self.cache.folder().filter(|_| !self.no_cache))
    }

    fn execution(&self) -> Result<experiment::Options> {
        let is_slurm = self.executor == Executor::Slurm;
        ensure!(
            is_slurm || (self.jobs.is_none() && self.sbatch.is_empty()),
            "--jobs and --sbatch are for Slurm; add --executor slurm"
        );
        let slurm = is_slurm.then(|| Slurm { jobs: self.jobs.unwrap_or(32).into(), options: self.sbatch.clone() });
        Ok(experiment::Options { threads: self.threads.count(), gzip: self.gzip, slurm })
    }
}

pub fn run(study: &Path, options: &Options, own_methods: &[String]) -> Result<Verdict> {
    if let Some((study, out)) = options.healing(study)? {
        return Ok(Verdict::done(closing(&healing::run(&study, &out, options.threads.count())?, &out)));
    }
    let (execution, cache) =
        (options.execution()?, if options.dry_run { options.cache().read_only() } else { options.cache() });
    let (plan, out) = options.plan(study, own_methods, &cache)?;
    if options.dry_run {
        let (due, rankings) = experiment::dry_run(&plan, options.shard, &execution, &cache)?;
        return Ok(Verdict::done(forecast(due, rankings)));
    }
    if let Some(part) = options.shard {
        let path = experiment::run_shard(&plan, &out, part, &execution, &cache)?;
        let text = format!("Shard {part} is {}; `firstfail merge` joins all {}\n", path.display(), part.count);
        return Ok(Verdict::done(text));
    }
    options.keeping.prepare(&run_name(&plan.name, options.quick))?;
    finish(&experiment::run(&plan, &out, &execution, &cache)?, &options.keeping)
}

pub fn finish(run: &Published, keeping: &history::Keeping) -> Result<Verdict> {
    Ok(Verdict { text: closing(&run.shown, &run.folder) + &keeping.add(&run.folder)?, passed: !run.has_failed_rows })
}

fn forecast(due: Option<Vec<Due>>, rankings: usize) -> String {
    let Some(due) = due else {
        return format!("Nothing would run: all {rankings} rankings and the report are in the cache.\n");
    };
    let count = |stage: &str| due.iter().filter(|due| due.stage == stage).map(|due| due.tasks).sum::<usize>();
    let line = |due: &Due| {
        vec![
            ("Stage", Cell::text(due.stage)),
            ("Method", Cell::text(&due.method)),
            ("Setting", Cell::text(due.setting)),
            ("Tasks", Cell::count(due.tasks)),
            ("Why", Cell::text(&due.why)),
        ]
    };
    let table = terminal::table(due.iter().map(line));
    let summary = format!(
        "Would train {} models, make {} of {rankings} rankings, and write the results.\n",
        count("train"),
        count("rank")
    );
    if due.is_empty() { summary } else { format!("{table}\n{summary}") }
}

pub fn check(study: &Path, options: &Options, own_methods: &[String]) -> Result<String> {
    if options.healing(study)?.is_some() {
        return Ok(format!("{} is ready to run\n", study.display()));
    }
    options.execution()?;
    let (plan, out) = options.plan(study, own_methods, &options.cache().read_only())?;
    let watched = plan.check(&out)?;
    Ok(format!("{watched}{} is ready to run\n", study.display()))
}

pub fn report(folder: &Path) -> Result<String> {
    Ok(closing(&crate::report::write_again(folder)?, folder))
}

fn closing(first_table: &str, folder: &Path) -> String {
    terminal::closing(first_table, &folder.join("report.html"))
}
