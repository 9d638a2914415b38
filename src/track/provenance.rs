//! Makes a run's snapshot: its means, with the commit, the machine and the versions.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::episode_means::{episode_means, row_names};
use super::speed;
use crate::cache::Key;
use crate::evaluate::mean;
use crate::formats::scores::SeriesName;
use crate::formats::speeds;
use crate::prioritize::method_stem;
use crate::record::folder::scores_path;
use crate::record::manifest::RunRecord;
use crate::record::scoring_rules::ScoringRules;
use crate::record::snapshot::{Machine, MeanApfd, RankingTime, RunSnapshot};
use crate::support::{git, workers};

pub const FORMAT_VERSION: u32 = 1;

/// Without a `commit`, it records the HEAD of the repository that holds the study, or else of the current folder.
pub fn snapshot(run: &Path, record: &RunRecord, commit: Option<&str>) -> Result<RunSnapshot> {
    let table = record.load_scores(run)?;
    let mean_apfds = row_names(&table).into_iter().filter_map(|row| {
        let episodes = episode_means(&table, &row);
        let apfd = mean(episodes.iter().filter_map(|episode| episode.value))?;
        let names = episodes.iter().map(|episode| (&episode.name.project, &episode.name.episode));
        let episodes_digest = digest(&names.collect_vec());
        let (dataset, SeriesName { setting, method }) = (row.dataset, row.series);
        Some(MeanApfd { dataset, setting, method, apfd, episodes: episodes.len(), episodes_digest })
    });
    let speeds = speed::file_beside(&scores_path(run)).map(|path| speeds::read(&path)).transpose()?;
    let ranking_times =
        speed::timings(&speeds.unwrap_or_default()).into_iter().filter_map(|((setting, method), subjects)| {
            mean(subjects.values().map(|timing| timing.seconds))
                .filter(|&seconds| seconds >= speed::SHORTEST_SECONDS)?;
            let ratio = mean(subjects.values().map(|timing| timing.ratio))?;
            Some(RankingTime { setting, method, ratio, subjects_digest: digest(&subjects.keys().collect_vec()) })
        });
    let of_study = record.source.as_ref().and_then(|source| Some(run.join(source.study.parent()?)));
    let repository = of_study
        .into_iter()
        .chain([".".into()])
        .find_map(|folder| Some((git::output(&folder, &["rev-parse", "HEAD"]).ok()?, folder)));
    let repository = repository.filter(|_| commit.is_none());
    let changes = repository
        .as_ref()
        .and_then(|(_, folder)| git::output(folder, &["status", "--porcelain", "--untracked-files=no"]).ok());
    Ok(RunSnapshot {
        format_version: FORMAT_VERSION,
        quick: record.quick,
        time: format!("{:.0}", jiff::Timestamp::now()),
        commit: commit.map(String::from).or(repository.map(|(head, _)| head)),
        uncommitted_changes: changes.is_some_and(|changes| !changes.is_empty()),
        machine: machine(record.gpus().as_ref()),
        versions: versions(record),
        failed_rows: table.all().filter(|(_, score)| score.error.is_some()).count(),
        scoring: ScoringRules::of(record),
        mean_apfds: mean_apfds.collect(),
        ranking_times: ranking_times.collect(),
    })
}

fn digest(value: &impl serde::Serialize) -> String {
    format!("{:.8}", Key::default().with("", value).digest())
}

fn machine(gpu: Option<&String>) -> Machine {
    let wanted =
        RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()).with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim().to_owned()).filter(|brand| !brand.is_empty());
    Machine {
        name: System::host_name().unwrap_or_default(),
        system: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
        processor: [&brand.unwrap_or_else(|| std::env::consts::ARCH.into())].into_iter().chain(gpu).join(" with "),
        cores: workers::cores(),
        memory_mb: system.total_memory() / 1_000_000,
    }
}

fn versions(record: &RunRecord) -> BTreeMap<String, String> {
    let ours = [
        ("firstfail", format!("{} ({:.8})", record.firstfail, record.code)),
        ("rustc", env!("FIRSTFAIL_RUSTC").split(' ').nth(1).unwrap_or_default().into()),
        ("study", format!("{:.8}", record.sha256)),
        ("subjects", digest(&record.subjects.iter().map(|subject| &subject.sha256).collect_vec())),
    ];
    let externals = record.methods.iter().filter_map(|method| {
        let external = method.external.as_ref()?;
        let version = external.version.as_ref().map_or(String::new(), |version| format!("{version} "));
        Some((format!("method {}", method_stem(&method.name)), format!("{version}({:.8})", external.sha256)))
    });
    ours.into_iter().map(|(name, version)| (name.into(), version)).chain(externals).collect()
}
