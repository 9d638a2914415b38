//! `firstfail bench`: our side of the scripts in `benches`. It is hidden, and no part of the public interface.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Subcommand;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::episode::{EpisodeOptions, Incidence, Project, TrainingProject};
use crate::experiment;
use crate::learn::benchmark;
use crate::prioritize::{Ties, additional_greedy, build_model};
use crate::subject::{store, synthetic};
use crate::support::workers;

#[derive(Subcommand)]
pub enum Action {
    /// Save a generated subject, with ten statements for each test
    Generate {
        #[arg(value_parser = clap::value_parser!(u32).range(1000..=10_000_000))]
        tests: u32,
        out: PathBuf,
    },
    /// Train a network on one subject, on one thread
    Train {
        subject: PathBuf,
        #[command(flatten)]
        options: benchmark::TrainingOptions,
    },
    /// Time each kernel on a subject's graph, beside the processor's limits
    Kernels { subject: PathBuf },
    /// Order by additional greedy, and print the coverage too
    Greedy { subject: PathBuf },
    /// Order a generated build with coverage, after some earlier ones
    Commit { tests: u32, builds: u32, suspects: u32 },
}

pub fn run(action: &Action) -> Result<String> {
    let load =
        |path: &PathBuf| experiment::load_subject(path).map(|subject| Project::new(subject, EpisodeOptions::default()));
    let figures = match action {
        Action::Generate { tests, out } => store::save(&synthetic::subject(*tests), out).map(|()| json!({}))?,
        Action::Train { subject, options } => {
            let Project { manifest, evidence, pools, .. } = load(subject)?;
            let example = TrainingProject { name: manifest.name, family: manifest.family, evidence, pools };
            workers::map(&[example], 1, |example| benchmark::measure(options, example))?.remove(0)
        }
        Action::Kernels { subject } => benchmark::kernels(&load(subject)?.evidence),
        Action::Greedy { subject } => workers::map(&[load(subject)?], 1, greedy)?.remove(0),
        Action::Commit { tests, builds, suspects } => build_model::benchmark::measure(*tests, *builds, *suspects)?,
    };
    Ok(format!("{figures}\n"))
}

/// From each statement's tests, so that merging equal statements is in the time.
fn greedy(Project { evidence, .. }: &Project) -> Result<Value> {
    evidence.coverage.as_ref().context("the subject has no coverage; give another")?;
    let units = evidence.program.statements().map(|(node, ..)| evidence.tests_covering(node)).collect_vec();
    let once = |_| {
        let (started, incidence) = (Instant::now(), || Incidence::new(evidence.tests, units.iter().copied()));
        let order = additional_greedy::order(&incidence(), evidence.all_tests(), &Ties::suite_order(evidence.tests, 0));
        (started.elapsed().as_secs_f64(), order)
    };
    let (seconds, orders): (Vec<_>, Vec<_>) = (0..5).map(once).unzip();
    Ok(json!({ "seconds": seconds, "order": orders[0], "units": units }))
}
