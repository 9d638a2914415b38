//! Predicts a project's kills with a model that never saw it, and scores such predictions.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::episode::{Classes, Cut, Evidence, Project};
use crate::evaluate::correlation::auc;
use crate::evaluate::mean;
use crate::graph::survey::casebook::Casebook;
use crate::learn::kills::{Forecast, Kind, Lesson, Predictor};
use crate::subject::{Mutant, Subject, bundled};

/// The bundled development subjects. No model learns from the lockbox.
const TEACHERS: [&str; 7] =
    ["commons-cli", "commons-jxpath", "commons-lang3", "commons-text", "commons-validator", "flask", "sqlparse"];
/// A test is taken to kill from this chance on.
const LIKELY: f64 = 0.5;

/// A subject with all its mutants, ready to learn from or to predict.
pub struct Example {
    pub family: String,
    pub classes: Classes,
    pub lesson: Lesson,
}

impl Example {
    pub fn of(subject: Subject) -> Self {
        let (mutants, scrutiny) = (subject.mutants.clone().unwrap_or_default(), subject.scrutiny.clone());
        let project = Project::new(Subject { mutants: None, pairs: Vec::new(), ..subject }, Cut::default());
        let lesson = Lesson { casebook: Casebook::new(&project.evidence, &mutants, &scrutiny), mutants };
        Self { family: project.manifest.family.clone(), classes: Classes::of(&project), lesson }
    }
}

/// Why a subject's kills cannot be predicted, if they cannot.
pub fn lack(subject: &Subject) -> Option<&'static str> {
    let has_cover = subject.mutants.iter().flatten().any(|mutant| !mutant.covering.is_empty());
    let has_graph = subject.traces.is_some() && subject.program.as_ref().is_some_and(|own| !own.edges.is_empty());
    [(has_cover, "mutants with covering tests"), (has_graph, "dependence graph with traces")]
        .into_iter()
        .find_map(|(has, what)| (!has).then_some(what))
}

/// The bundled subjects that are no version of this code, by name.
pub fn teachers(family: &str, classes: &Classes) -> Result<Vec<(&'static str, &'static Lesson)>> {
    static ALL: LazyLock<Result<Vec<Example>>> =
        LazyLock::new(|| TEACHERS.iter().map(|name| bundled::load(name).map(Example::of)).collect());
    let all = TEACHERS.into_iter().zip(ALL.as_ref().map_err(|problem| anyhow!("{problem:#}"))?);
    let others = all.filter(|(_, own)| own.family != family && !own.classes.mostly_shared_with(classes));
    Ok(others.map(|(name, own)| (name, &own.lesson)).collect())
}

/// For the cache's keys.
pub fn teachers_stamp() -> Vec<Option<Vec<u8>>> {
    TEACHERS.map(bundled::manifest).into()
}

/// A model that never saw this code. It is trained once in a process, for all the projects that have the same teachers.
pub fn stranger(kind: Kind, family: &str, classes: &Classes) -> Result<Arc<Predictor>> {
    type Trained = HashMap<(Kind, Vec<&'static str>), Arc<OnceLock<Arc<Predictor>>>>;
    static TRAINED: LazyLock<Mutex<Trained>> = LazyLock::new(Mutex::default);
    let (names, lessons): (Vec<_>, Vec<_>) = teachers(family, classes)?.into_iter().unzip();
    ensure!(!lessons.is_empty(), "every bundled subject is a version of {family}, so none can teach a model of it");
    let slot = TRAINED.lock().unwrap_or_else(PoisonError::into_inner).entry((kind, names)).or_default().clone();
    Ok(slot.get_or_init(|| Arc::new(Predictor::train(kind, &lessons, 0))).clone())
}

/// The mutants that are evidence, with their likely killers in place of the real ones.
pub fn predicted(project: &Project, evidence: &Evidence) -> Result<Vec<Mutant>> {
    let model = stranger(Kind::Gnn, &project.manifest.family, &Classes::of(project))?;
    let mutants = project.known_mutants();
    let forecasts = model.forecast(&Casebook::new(evidence, &mutants, &project.scrutiny));
    Ok(mutants.iter().zip(&forecasts).map(|(mutant, forecast)| likely(mutant, forecast)).collect())
}

fn likely(mutant: &Mutant, forecast: &Forecast) -> Mutant {
    let killers = mutant.covering.iter().zip(&forecast.by_test).filter(|own| *own.1 >= LIKELY).map(|own| *own.0);
    Mutant { killers: Some(killers.collect()), status: "PREDICTED".into(), ..mutant.clone() }
}

/// Over the mutants whose killers are known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// Of a mutant and a test that covers it.
    pub pairs: usize,
    pub auc: Option<f64>,
    /// Of whether any test kills a covered mutant.
    pub mutant_auc: Option<f64>,
    /// The share of the mutants that some test covers.
    pub covered: f64,
    pub score: f64,
    pub predicted_score: f64,
}

impl Accuracy {
    /// `None` if no covered mutant has been run.
    pub fn of(mutants: &[Mutant], forecasts: &[Forecast]) -> Option<Self> {
        let known =
            mutants.iter().zip(forecasts).filter_map(|(own, forecast)| Some((own, own.killers.as_ref()?, forecast)));
        let known = known.collect_vec();
        let covered = || known.iter().filter(|own| !own.0.covering.is_empty());
        let pairs = covered().flat_map(|(mutant, killers, forecast)| {
            forecast.by_test.iter().copied().zip(mutant.covering.iter().map(|test| killers.binary_search(test).is_ok()))
        });
        let (chances, kills): (Vec<f64>, Vec<bool>) = pairs.unzip();
        let (any, is_killed): (Vec<f64>, Vec<bool>) = covered().map(|own| (own.2.killed, !own.1.is_empty())).unzip();
        Some(Self {
            pairs: Some(chances.len()).filter(|&count| count > 0)?,
            auc: auc(&chances, &kills),
            mutant_auc: auc(&any, &is_killed),
            covered: mean(known.iter().map(|own| f64::from(!own.0.covering.is_empty())))?,
            score: mean(known.iter().map(|own| f64::from(!own.1.is_empty())))?,
            predicted_score: mean(known.iter().map(|own| own.2.killed))?,
        })
    }
}
