//! Makes a run's record of its plan and its outputs, and writes its files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::cautions;
use super::entries::Entry;
use super::exhibits::Observations;
use super::member::Member;
use super::plan::Plan;
use super::sources;
use super::turn::Output;
use crate::episode::Setting;
use crate::formats::{scores, speeds};
use crate::prioritize::Entrant;
use crate::record::exhibits::Exhibits;
use crate::record::folder::scores_name;
use crate::record::manifest::{
    EntrantRecord, FORMAT_VERSION, MethodRecord, Record, Source, SubjectRecord, TrainingRecord,
};
use crate::support::files;
use crate::{cache, report};

/// All that is known before any work.
pub fn of_plan(plan: &Plan) -> Record {
    let subject = |member: &Member| {
        let mut episodes = member.record.episodes.clone();
        episodes.retain(|dataset, _| plan.datasets.contains(dataset));
        SubjectRecord { episodes, ..member.record.clone() }
    };
    let method = |entry: &Entry| MethodRecord {
        name: entry.method.name.clone(),
        knows_change: entry.kind().knows_change(),
        knows_history: entry.kind() == Setting::History,
        uses_mutants: entry.method.uses_mutants(),
        parameters: entry.method.parameters.clone(),
        entrant: entry.method.entrant().map(of_entrant),
    };
    Record {
        format_version: FORMAT_VERSION,
        firstfail: env!("CARGO_PKG_VERSION").into(),
        code: cache::CODE.into(),
        study: plan.name.clone(),
        source: None,
        title: plan.title.clone(),
        sha256: plan.sha256.clone(),
        quick: plan.quick,
        seconds: 0.0,
        threads: 0,
        reused: 0.0,
        seeds: plan.seeds.clone(),
        datasets: plan.datasets.clone(),
        split: plan.split,
        budget_percent: plan.budget_percent,
        subjects: plan.members.iter().map(subject).collect(),
        methods: plan.entries.iter().map(method).collect(),
        not_applicable: cautions::not_applicable(plan),
        warnings: cautions::warnings(plan),
        credits: plan.members.iter().filter_map(|member| member.manifest.credit.clone()).unique().collect(),
        outline: plan.outline.clone(),
        trainings: Vec::new(),
        scores: None,
        gzip: None,
        exhibits: Default::default(),
    }
}

fn of_entrant(entrant: &Entrant) -> EntrantRecord {
    let declared = entrant.declaration();
    let read = entrant.program().map(|program| program.reads.at_start()).unwrap_or_default();
    let checksums =
        entrant.footprint().checksums.values().map(String::as_str).chain(read.own_files().map(|(_, digest)| digest));
    EntrantRecord {
        evidence: declared.map(|own| own.needs.iter().chain(&own.wants).map(|kind| kind.name()).unique().collect()),
        version: declared.and_then(|own| own.version.clone()),
        sha256: files::sha256(checksums.unique().join(" ").as_bytes()),
    }
}

/// Where the study and its subjects are, as seen from the run's folder.
pub fn source(study: &Path, subjects: &[PathBuf], out: &Path) -> Source {
    Source {
        study: sources::seen_from(out, study),
        subjects: subjects.iter().map(|path| sources::seen_from(out, path)).collect(),
    }
}

/// Writes the scores, the record and the report, and gives what the terminal is to show.
pub fn write(mut record: Record, mut outputs: Vec<(usize, Output)>, gzip: bool, folder: &Path) -> Result<String> {
    outputs.sort_by_key(|output| output.0);
    let (mut rows, mut times, mut observations) = (Vec::new(), Vec::new(), Observations::default());
    let mut trainings: IndexMap<String, TrainingRecord> = IndexMap::new();
    for (_, output) in outputs {
        rows.extend(output.rows);
        times.extend(output.speeds);
        record.not_applicable.extend(output.not_applicable);
        record.warnings.extend(output.warning);
        observations.merge(output.observations);
        if let Some((model, own)) = output.training {
            trainings.entry(model).or_insert_with(|| own.clone()).methods.extend(own.methods);
        }
    }
    let place = |name: &String| record.methods.iter().position(|method| method.name == *name);
    let mut trainings = trainings.into_values().collect_vec();
    for training in &mut trainings {
        training.methods = training.methods.iter().unique().sorted_by_key(|name| place(name)).cloned().collect();
    }
    trainings
        .sort_by_key(|training| (training.knows_change, place(&training.methods[0]), training.fold, training.seed));
    record.trainings = trainings;
    record.not_applicable = record.not_applicable.into_iter().unique().collect();
    record.warnings = record.warnings.into_iter().unique().collect();
    record.exhibits =
        Exhibits { mutation: record.exhibits.mutation.take(), ..observations.into_exhibits(&record.outline) };
    rows.sort_by(|a, b| (&a.setting, &a.method, &a.name.project).cmp(&(&b.setting, &b.method, &b.name.project)));
    scores::write(&folder.join(scores_name(gzip)), &rows)?;
    speeds::write(&folder.join(speeds::FILE), &times)?;
    drop(rows);
    let scores = record.load_scores(folder)?;
    (record.scores, record.gzip) = (Some(scores.checksum()), Some(gzip));
    record.save(folder)?;
    for note in &record.not_applicable {
        eprintln!("note: {note}");
    }
    report::write(record, scores, folder)
}
