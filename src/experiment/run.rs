//! Carries out a plan and records it.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use itertools::{Itertools, iproduct};

use super::exhibits::Observations;
use super::job::{Episodes, Job};
use super::plan::{Entry, Plan};
use super::subjects::Member;
use super::workers;
use crate::episode::Setting;
use crate::files;
use crate::formats::scores;
use crate::progress::Progress;
use crate::report::record::{FORMAT_VERSION, MethodRecord, Record, SubjectRecord};

pub struct Options {
    pub threads: usize,
    pub gzip: bool,
}

/// Writes the scores and the record; the report is made from those.
pub fn run(plan: &Plan, out: &Path, options: &Options) -> Result<()> {
    plan.check_destination(out)?;
    let writable = std::fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out));
    writable.with_context(|| format!("cannot write in {}; choose another --out", out.display()))?;
    let (started, mut record) = (Instant::now(), record(plan, options));
    let (episodes, jobs) = (episodes(plan, &mut record.not_applicable), jobs(plan));
    let progress = Progress::new("Training and ranking", jobs.len());
    let outputs = workers::map(&jobs, options.threads, |job| job.run(plan, &episodes).inspect(|_| progress.step()))?;
    drop(progress);

    let (mut rows, mut observations) = (Vec::new(), Observations::default());
    for output in outputs {
        rows.extend(output.rows);
        record.trainings.extend(output.training);
        record.not_applicable.extend(output.not_applicable);
        observations.merge(output.observations);
    }
    record.not_applicable = record.not_applicable.into_iter().unique().collect();
    for note in &record.not_applicable {
        eprintln!("note: {note}");
    }
    record.exhibits = observations.into_exhibits(plan);
    record.seconds = started.elapsed().as_secs_f64().round();
    rows.sort_by(|a, b| (&a.setting, &a.method, &a.name.project).cmp(&(&b.setting, &b.method, &b.name.project)));
    Record::clear(out);
    scores::write(&out.join(if options.gzip { "scores.csv.gz" } else { "scores.csv" }), &rows)?;
    record.save(out)
}

fn episodes<'a>(plan: &'a Plan, notes: &mut Vec<String>) -> Episodes<'a> {
    let settings = plan.entries.iter().flat_map(|entry| entry.settings.clone()).unique().collect_vec();
    let mut all = Episodes::new();
    for (setting, dataset) in iproduct!(settings, &plan.datasets) {
        let mut short = Vec::new();
        for Member { project, .. } in &plan.members {
            let episodes = project.episodes(dataset, setting);
            let missing = episodes.iter().filter(|episode| episode.is_none()).count();
            short.extend((missing > 0).then(|| format!("{missing} of {} in {}", episodes.len(), project.name())));
            all.insert((project.name(), setting, dataset), episodes.into_iter().flatten().collect());
        }
        if !short.is_empty() {
            notes.push(format!("{setting}, {dataset}: too few harmless edits to make a diff for {}", short.join(", ")));
        }
    }
    all
}

/// Trainings come first, so that the short jobs fill the end.
fn jobs(plan: &Plan) -> Vec<Job<'_>> {
    let key = |entry: &Entry| {
        (entry.knows_change(), entry.method.training_key().unwrap_or_else(|| entry.method.name.clone()))
    };
    let leads =
        plan.entries.iter().unique_by(|entry| key(entry)).sorted_by_key(|entry| entry.method.training_key().is_none());
    let groups = leads.map(|lead| plan.entries.iter().filter(|entry| key(entry) == key(lead)).collect_vec());
    let folds = plan.members.iter().map(|member| member.fold).sorted().dedup().collect_vec();
    iproduct!(groups, folds, &plan.seeds).map(|(entries, fold, &seed)| Job { entries, fold, seed }).collect()
}

fn record(plan: &Plan, options: &Options) -> Record {
    let subject = |Member { project, lockbox, fold }: &Member| SubjectRecord {
        name: project.name().into(),
        family: project.manifest.family.clone(),
        origin: project.manifest.origin.clone(),
        sha256: files::sha256(project.manifest.checksums.values().join(" ").as_bytes()),
        lockbox: *lockbox,
        fold: *fold,
        tests: project.evidence.tests,
        nodes: project.evidence.program.nodes.len(),
        evidence_mutants: project.evidence.kills.iter().flat_map(|kills| &kills.by_method).map(Vec::len).sum(),
        episodes: plan
            .datasets
            .iter()
            .map(|dataset| (dataset.clone(), project.episodes(dataset, Setting::Blind).len()))
            .collect(),
        suite_seconds: project
            .evidence
            .seconds
            .as_ref()
            .map(|seconds| (seconds.iter().sum::<f64>() * 1e3).round() / 1e3),
        mutation_seconds: project.manifest.mutation_seconds,
    };
    let method = |entry: &Entry| MethodRecord {
        name: entry.method.name.clone(),
        knows_change: entry.knows_change(),
        uses_mutants: entry.method.uses_mutants(),
        parameters: entry.method.parameters.clone(),
    };
    Record {
        format_version: FORMAT_VERSION,
        firstfail: env!("CARGO_PKG_VERSION").into(),
        study: plan.name.clone(),
        title: plan.title.clone(),
        sha256: plan.sha256.clone(),
        quick: plan.quick,
        seconds: 0.0,
        threads: options.threads,
        seeds: plan.seeds.clone(),
        datasets: plan.datasets.clone(),
        split: plan.split,
        budget_percent: plan.budget_percent,
        subjects: plan.members.iter().map(subject).collect(),
        methods: plan.entries.iter().map(method).collect(),
        not_applicable: Vec::new(),
        outline: plan.outline.clone(),
        trainings: Vec::new(),
        exhibits: Default::default(),
    }
}
