//! Predicts a project's kills with a model that never saw it, and scores such predictions.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::episode::{ClassHashes, EpisodeOptions, Evidence, Project};
use crate::evaluate::correlation::auc;
use crate::evaluate::mean;
use crate::graph::mutant_features::MutantFeatures;
use crate::learn::kills::{KillForecast, KillModel, KillPredictor, LabelledMutants};
use crate::subject::{Mutant, Subject, bundled};

/// The bundled development subjects. No model learns from the lockbox.
const TRAINING_SUBJECTS: [&str; 7] =
    ["commons-cli", "commons-jxpath", "commons-lang3", "commons-text", "commons-validator", "flask", "sqlparse"];
/// A test is predicted to kill a mutant if its chance is at least this.
const LIKELY: f64 = 0.5;

/// A subject with all its mutants, ready to learn from or to predict.
pub struct LabelledSubject {
    pub family: String,
    pub classes: ClassHashes,
    pub labelled: LabelledMutants,
}

impl LabelledSubject {
    pub fn of(subject: Subject) -> Self {
        let (mutants, mutant_analyses) = (subject.mutants.clone().unwrap_or_default(), subject.mutant_analyses.clone());
        let project = Project::new(Subject { mutants: None, pairs: Vec::new(), ..subject }, EpisodeOptions::default());
        let labelled =
            LabelledMutants { features: MutantFeatures::new(&project.evidence, &mutants, &mutant_analyses), mutants };
        Self { family: project.manifest.family.clone(), classes: ClassHashes::of(&project), labelled }
    }
}

/// What a subject lacks for its kills to be predicted, if anything.
pub fn missing_evidence(subject: &Subject) -> Option<&'static str> {
    let has_cover = subject.mutants.iter().flatten().any(|mutant| !mutant.covering.is_empty());
    let has_graph = subject.traces.is_some() && subject.program.as_ref().is_some_and(|own| !own.edges.is_empty());
    [(has_cover, "mutants with covering tests"), (has_graph, "dependence graph with traces")]
        .into_iter()
        .find_map(|(has, what)| (!has).then_some(what))
}

/// The bundled development subjects that are not versions of this code, with their names.
pub fn training_subjects(family: &str, classes: &ClassHashes) -> Result<Vec<(&'static str, &'static LabelledMutants)>> {
    static ALL: LazyLock<Result<Vec<LabelledSubject>>> =
        LazyLock::new(|| TRAINING_SUBJECTS.iter().map(|name| bundled::load(name).map(LabelledSubject::of)).collect());
    let all = TRAINING_SUBJECTS.into_iter().zip(ALL.as_ref().map_err(|problem| anyhow!("{problem:#}"))?);
    let others = all.filter(|(_, own)| own.family != family && !own.classes.mostly_shared_with(classes));
    Ok(others.map(|(name, own)| (name, &own.labelled)).collect())
}

/// Changes whenever a training subject does, for the cache's keys.
pub fn training_subjects_stamp() -> Vec<Option<Vec<u8>>> {
    TRAINING_SUBJECTS.map(bundled::manifest).into()
}

/// A model that never saw this code. Projects with the same training subjects share one, which is trained once.
pub fn model_that_never_saw(kind: KillModel, family: &str, classes: &ClassHashes) -> Result<Arc<KillPredictor>> {
    type Trained = HashMap<(KillModel, Vec<&'static str>), Arc<OnceLock<Arc<KillPredictor>>>>;
    static TRAINED: LazyLock<Mutex<Trained>> = LazyLock::new(Mutex::default);
    let (names, training_sets): (Vec<_>, Vec<_>) = training_subjects(family, classes)?.into_iter().unzip();
    ensure!(
        !training_sets.is_empty(),
        "every bundled subject is a version of {family}, so none is left to train a model on"
    );
    let slot = TRAINED.lock().unwrap_or_else(PoisonError::into_inner).entry((kind, names)).or_default().clone();
    Ok(slot.get_or_init(|| Arc::new(KillPredictor::train(kind, &training_sets, 0))).clone())
}

/// The mutants that are evidence, with their likely killers in place of the real ones.
pub fn predicted(project: &Project, evidence: &Evidence) -> Result<Vec<Mutant>> {
    let model = model_that_never_saw(KillModel::Gnn, &project.manifest.family, &ClassHashes::of(project))?;
    let mutants = project.known_mutants();
    let forecasts = model.forecast(&MutantFeatures::new(evidence, &mutants, &project.mutant_analyses));
    Ok(mutants.iter().zip(&forecasts).map(|(mutant, forecast)| with_likely_killers(mutant, forecast)).collect())
}

fn with_likely_killers(mutant: &Mutant, forecast: &KillForecast) -> Mutant {
    let killers =
        mutant.covering.iter().zip(&forecast.by_test).filter_map(|(&test, &chance)| (chance >= LIKELY).then_some(test));
    Mutant { killers: Some(killers.collect()), status: "PREDICTED".into(), ..mutant.clone() }
}

/// How good a prediction is, over the mutants whose killers are known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// The number of pairs of a mutant and a test that covers it.
    pub pairs: usize,
    pub auc: Option<f64>,
    /// The AUC for whether any test kills a covered mutant.
    pub mutant_auc: Option<f64>,
    /// The share of the mutants that some test covers.
    pub covered: f64,
    pub score: f64,
    pub predicted_score: f64,
}

impl Accuracy {
    /// `None` if no covered mutant has been run.
    pub fn of(mutants: &[Mutant], forecasts: &[KillForecast]) -> Option<Self> {
        let known = mutants
            .iter()
            .zip(forecasts)
            .filter_map(|(mutant, forecast)| Some((mutant, mutant.killers.as_ref()?, forecast)));
        let known = known.collect_vec();
        let covered = || known.iter().filter(|(mutant, ..)| !mutant.covering.is_empty());
        let pairs = covered().flat_map(|(mutant, killers, forecast)| {
            forecast.by_test.iter().copied().zip(mutant.covering.iter().map(|test| killers.binary_search(test).is_ok()))
        });
        let (chances, kills): (Vec<f64>, Vec<bool>) = pairs.unzip();
        let (any, is_killed): (Vec<f64>, Vec<bool>) =
            covered().map(|(_, killers, forecast)| (forecast.killed, !killers.is_empty())).unzip();
        Some(Self {
            pairs: Some(chances.len()).filter(|&count| count > 0)?,
            auc: auc(&chances, &kills),
            mutant_auc: auc(&any, &is_killed),
            covered: mean(known.iter().map(|(mutant, ..)| f64::from(!mutant.covering.is_empty())))?,
            score: mean(known.iter().map(|(_, killers, _)| f64::from(!killers.is_empty())))?,
            predicted_score: mean(known.iter().map(|(.., forecast)| forecast.killed))?,
        })
    }
}
