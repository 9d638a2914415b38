//! One subject of a study: what planning needs at hand, and its evidence loaded when a job needs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::{Result, ensure};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key, Stage};
use crate::episode::{AvailableEvidence, ClassHashes, EpisodeOptions, Failures, MUTANTS, Project, Setting};
use crate::experiment::config::sources;
use crate::prioritize::{ExternalMethod, Method};
use crate::record::manifest::SubjectRecord;
use crate::subject::{Manifest, is_text_table, mutant_analysis};
use crate::support::files;

/// Matrix cells and tests' runs that stay in memory, at about 25 bytes each. Subjects beyond them are read again when
/// they are needed.
const RESIDENT_CELLS: usize = 40_000_000;

#[derive(Serialize, Deserialize)]
pub struct StudySubject {
    pub manifest: Manifest,
    /// Of the manifest, which has the tables' checksums, and of the episode options. The source text is left out, so
    /// that getting it does not make every method run again.
    pub digest: String,
    digest_with_text: String,
    pub record: SubjectRecord,
    pub available: AvailableEvidence,
    pub classes: ClassHashes,
    /// Ids by setting and dataset. `None` is a fault for which no diff can be made.
    episodes: BTreeMap<(Setting, String), Vec<Option<String>>>,
    /// The dataset of each fault but the mutants, and the ids of the tests that fail on it.
    pub named_faults: Vec<(String, Vec<String>)>,
    pub has_located_faults: bool,
    pub has_whole_diffs: bool,
    pub unlocated_diffs: usize,
    cells: usize,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    episode_options: EpisodeOptions,
    /// It stays in memory once it has been read.
    #[serde(skip)]
    is_resident: bool,
    #[serde(skip)]
    loaded: Mutex<LoadedProject>,
}

#[derive(Default)]
struct LoadedProject {
    /// Lives for as long as any task uses the subject.
    shared: Weak<Project>,
    /// Keeps a resident subject alive between tasks.
    kept: Option<Arc<Project>>,
}

impl StudySubject {
    /// Reads no table of a subject that the cache knows. `cells` counts what the study's subjects keep in memory.
    pub fn load(
        path: &Path,
        lockbox: bool,
        episode_options: EpisodeOptions,
        settings: &[Setting],
        cells: &AtomicUsize,
        cache: &Cache,
    ) -> Result<Self> {
        let key = Key::of_scoring_code().with("subject", &(sources::stamp(path), lockbox, episode_options, settings));
        let mut loaded = None;
        let read = || {
            let project = loaded.insert(Arc::new(Project::new(sources::load_subject(path)?, episode_options)));
            Ok(Self::of(project, lockbox, episode_options, settings))
        };
        let subject = cache.get_or(Stage::Subjects, &key, read, |_| true)?;
        let fits = cells.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |held| {
            Some(held + subject.cells).filter(|&held| held <= RESIDENT_CELLS)
        });
        let kept = loaded.filter(|_| fits.is_ok());
        let loaded = Mutex::new(LoadedProject { shared: Weak::new(), kept });
        Ok(Self { path: path.into(), episode_options, is_resident: fits.is_ok(), loaded, ..subject })
    }

    fn of(project: &Project, lockbox: bool, episode_options: EpisodeOptions, settings: &[Setting]) -> Self {
        let faults =
            || project.pools.iter().flat_map(|pool| pool.faults.iter().map(move |fault| (&pool.dataset, fault)));
        let ids = |tests: &[u32]| tests.iter().map(|&test| project.test_ids[test as usize].clone()).collect();
        let of_faults = iproduct!(settings, &project.pools).map(|(&setting, pool)| {
            let ids = project.episodes(&pool.dataset, setting).into_iter().map(|episode| Some(episode?.id));
            ((setting, pool.dataset.clone()), ids.collect())
        });
        let of_builds = settings.iter().filter(|setting| project.has_commits() || !setting.knows_commit());
        // A study of new failures alone still trains on every history that has a failure.
        let of_builds = of_builds.flat_map(|setting| [*setting, setting.kind()]).unique().filter_map(|setting| {
            let ids =
                project.scored_cycles(setting.failures()?).into_iter().map(|scored| Some(scored.cycle.id.clone()));
            Some(((setting, project.manifest.history_dataset().to_owned()), ids.collect()))
        });
        let digest_of = |manifest: &Manifest| Key::default().with("subject", &(manifest, episode_options)).digest();
        let mut without_text = project.manifest.clone();
        without_text.checksums.retain(|file, _| !is_text_table(file));
        Self {
            manifest: project.manifest.clone(),
            digest: digest_of(&without_text),
            digest_with_text: digest_of(&project.manifest),
            record: record(project, lockbox),
            available: project.available(),
            classes: ClassHashes::of(project),
            episodes: of_faults.chain(of_builds).collect(),
            named_faults: faults()
                .filter(|(dataset, _)| *dataset != MUTANTS && !project.manifest.faults_together)
                .map(|(dataset, fault)| (dataset.clone(), ids(&fault.outcome.failing)))
                .collect(),
            has_located_faults: faults().any(|(_, fault)| !fault.edit.nodes.is_empty()),
            has_whole_diffs: faults().any(|(_, fault)| fault.whole_diff && fault.suits(Setting::CHANGE)),
            unlocated_diffs: faults().filter(|(_, fault)| fault.whole_diff && !fault.suits(Setting::CHANGE)).count(),
            cells: project.evidence.cells() + project.history.iter().map(|cycle| cycle.runs.len()).sum::<usize>(),
            path: PathBuf::new(),
            episode_options,
            is_resident: false,
            loaded: Mutex::default(),
        }
    }

    pub fn project(&self) -> Result<Arc<Project>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let project = loaded.kept.clone().or_else(|| loaded.shared.upgrade()).map_or_else(|| self.read(), Ok)?;
        *loaded = LoadedProject { shared: Arc::downgrade(&project), kept: self.is_resident.then(|| project.clone()) };
        Ok(project)
    }

    fn read(&self) -> Result<Arc<Project>> {
        let path = &self.path;
        let project = Project::new(sources::load_subject(path)?, self.episode_options);
        ensure!(project.manifest == self.manifest, "{} changed during the run; run the study again", path.display());
        Ok(Arc::new(project))
    }

    /// Of all of it that can change the method's results.
    pub fn digest_for(&self, method: &Method) -> &str {
        // The text decides which ready-made orders fit.
        let is_ready_made = matches!(method.external(), Some(ExternalMethod::Orders(..)));
        if method.reads_source_text() || is_ready_made { &self.digest_with_text } else { &self.digest }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_resident(&self) -> bool {
        self.is_resident
    }

    /// The `project` column of its scores.
    pub fn label(&self) -> &str {
        self.record.label()
    }

    /// Tells it from the same project in another dataset.
    pub fn label_with_dataset(&self) -> String {
        let dataset = self.manifest.dataset.as_ref().filter(|_| self.manifest.project.is_some());
        dataset.map_or(self.label().into(), |dataset| format!("{} of {dataset}", self.label()))
    }

    pub fn episode_ids(&self, setting: Setting, dataset: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.attempted(setting, dataset).iter().flatten()
    }

    pub fn attempted(&self, setting: Setting, dataset: &str) -> &[Option<String>] {
        self.episodes.get(&(setting, dataset.into())).map_or(&[], Vec::as_slice)
    }

    pub fn has_episodes(&self, setting: Setting, dataset: &str) -> bool {
        self.episode_ids(setting, dataset).next().is_some()
    }
}

fn record(project: &Project, lockbox: bool) -> SubjectRecord {
    let (manifest, evidence) = (&project.manifest, &project.evidence);
    let mut episodes: BTreeMap<String, usize> =
        project.pools.iter().map(|pool| (pool.dataset.clone(), project.episode_ids(pool).len())).collect();
    let cycles = project.scored_cycles(Failures::All);
    episodes.extend((!cycles.is_empty()).then(|| (manifest.history_dataset().into(), cycles.len())));
    let later = cycles.iter().filter(|scored| lockbox || project.is_later_cycle(scored.position));
    let later = later.map(|scored| scored.cycle.id.clone());
    // Versions listed under one project may lie in different halves.
    let of_version = project
        .pools
        .iter()
        .filter(|_| lockbox && manifest.project.is_some())
        .flat_map(|pool| project.episode_ids(pool));
    // Amending a subject leaves it the one that earlier runs recorded.
    let tables =
        manifest.checksums.iter().filter(|(file, _)| !mutant_analysis::is_analysis_table(file) && !is_text_table(file));
    SubjectRecord {
        name: manifest.name.clone(),
        project: manifest.project.clone(),
        family: manifest.family.clone(),
        origin: manifest.origin.clone(),
        sha256: files::sha256(tables.map(|(_, checksum)| checksum).join(" ").as_bytes()),
        lockbox,
        lockbox_episodes: later.chain(of_version).collect(),
        fold: 0,
        tests: evidence.tests,
        nodes: evidence.program.nodes.len(),
        evidence_mutants: evidence.kills.iter().flat_map(|kills| &kills.by_method).map(Vec::len).sum(),
        cycles: cycles.len(),
        undetected: project.undetected,
        episodes,
        groups: super::change_groups::of(project),
        suite_seconds: evidence.seconds.as_ref().map(|seconds| (seconds.iter().sum::<f64>() * 1e3).round() / 1e3),
        mutation_seconds: manifest.mutation_seconds,
    }
}
