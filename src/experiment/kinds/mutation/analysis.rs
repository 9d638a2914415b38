//! The tasks that `[mutation]` adds: analysing mutants, testing the models that predict kills, and pricing matrices.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::{Itertools, iproduct};

use super::extra_subjects::{EarlierRelease, ExtraSubjects};
use crate::cache::Key;
use crate::evaluate::mean;
use crate::experiment::config::sources;
use crate::experiment::execute::Task;
use crate::experiment::plan::{Plan, StudySubject};
use crate::learn::kills::{KillModel, KillPredictor};
use crate::mutation::findings::{MethodCost, MutationFindings, PredictionResult, ReleasePrediction, SubjectAnalysis};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::mutation::prediction::{self, Accuracy, LabelledSubject};
use crate::prioritize::Method;
use crate::subject::{Mutant, Subject};
use crate::support::files;

const LOCKBOX_ROW: &str = "the lockbox, together";

/// Each gives a part of the study's [`MutationFindings`].
pub enum AnalysisTask {
    /// Subsumption, adequacy and coupling in one subject.
    Analyse { path: PathBuf, lockbox: bool },
    /// How well models of other families predict the kills of the subject at this position in the plan.
    Predict { subject: usize },
    /// How well they do after learning from an earlier release.
    PredictFromRelease(EarlierRelease),
    /// What share of all mutants each method needs to run.
    Costs,
}

impl AnalysisTask {
    pub fn all(plan: &Plan, extra: ExtraSubjects, models: &[KillModel]) -> Vec<Self> {
        let ranked = plan.subjects.iter().map(|subject| (subject.path().to_owned(), subject.record.lockbox));
        let analysed = ranked.chain(extra.others.into_iter().map(|path| (path, false)));
        let predicted =
            plan.subjects.iter().positions(|subject| !models.is_empty() && !subject.manifest.first_killer_only);
        let mut tasks = analysed.map(|(path, lockbox)| Self::Analyse { path, lockbox }).collect_vec();
        tasks.extend(predicted.map(|subject| Self::Predict { subject }));
        tasks.extend(extra.earlier.into_iter().map(Self::PredictFromRelease));
        tasks.push(Self::Costs);
        tasks
    }

    pub fn describe(&self, plan: &Plan, models: &[KillModel]) -> Task {
        let with_subject =
            |key: Key, path: &Path, lockbox: bool| key.with("subject", &(sources::manifest_bytes(path), lockbox));
        let of_predictor =
            || Key::of_scoring_code().with("the predictor's teachers", &prediction::training_subjects_stamp());
        let of_prediction = |subject: &StudySubject| {
            with_subject(of_predictor().with("models", &models), subject.path(), subject.record.lockbox)
        };
        let (action, subject, key) = match self {
            Self::Analyse { path, lockbox } => {
                ("analyse", files::plain_name(path), with_subject(Key::of_scoring_code(), path, *lockbox))
            }
            Self::Predict { subject } => {
                let subject = &plan.subjects[*subject];
                ("predict", subject.manifest.name.clone(), of_prediction(subject))
            }
            Self::PredictFromRelease(EarlierRelease { path, later }) => {
                let later = &plan.subjects[*later];
                let key = of_prediction(later).with("earlier release", &sources::manifest_bytes(path));
                ("predict", format!("{} from {}", later.manifest.name, files::plain_name(path)), key)
            }
            Self::Costs => {
                let methods = distinct_methods(plan).map(|method| (&method.name, method.matrix, method.uses_mutants()));
                let key = of_predictor()
                    .with("methods", &methods.collect_vec())
                    .with("subjects", &plan.subjects.iter().map(|subject| &subject.digest).collect_vec())
                    .with("seeds", &plan.seeds);
                ("price", "all".into(), key)
            }
        };
        let task = Task::new(action, &subject, key.with("task", &action));
        // Subjects share their predictors within a process, so one shard trains them all.
        if matches!(self, Self::Predict { .. }) { Task { shard_group: action.into(), ..task } } else { task }
    }

    pub fn run(&self, plan: &Plan, models: &[KillModel]) -> Result<MutationFindings> {
        let mut findings = MutationFindings::default();
        match self {
            Self::Analyse { path, lockbox } => findings.subjects.extend(analyse(path, *lockbox)?),
            Self::Predict { subject } => findings.predictions = predict(&plan.subjects[*subject], models)?,
            Self::PredictFromRelease(EarlierRelease { path, later }) => {
                findings.releases = predict_from_release(path, &plan.subjects[*later], models)?
            }
            Self::Costs => findings.costs = costs(plan)?,
        }
        Ok(findings)
    }
}

/// `None` for a subject without mutants.
fn analyse(path: &Path, lockbox: bool) -> Result<Option<SubjectAnalysis>> {
    let subject = sources::load_subject(path)?;
    let manifest = &subject.manifest;
    let row =
        manifest.project.as_ref().map_or(&manifest.name, |project| manifest.collection.as_ref().unwrap_or(project));
    Ok(subject.mutants.is_some().then(|| SubjectAnalysis::of(&subject, if lockbox { LOCKBOX_ROW } else { row })))
}

fn test_predictor(
    subject: &StudySubject,
    example: &LabelledSubject,
    model: KillModel,
    predictor: &KillPredictor,
) -> Option<PredictionResult> {
    Some(PredictionResult {
        subject: subject.manifest.name.clone(),
        family: subject.manifest.family.clone(),
        lockbox: subject.record.lockbox,
        model,
        accuracy: Accuracy::of(&example.labelled.mutants, &predictor.forecast(&example.labelled.features))?,
    })
}

fn predict(subject: &StudySubject, models: &[KillModel]) -> Result<Vec<PredictionResult>> {
    let loaded = sources::load_subject(subject.path())?;
    if prediction::missing_evidence(&loaded).is_some() {
        return Ok(Vec::new());
    }
    let (example, mut predictions) = (LabelledSubject::of(loaded), Vec::new());
    for &model in models {
        let predictor = prediction::model_that_never_saw(model, &example.family, &example.classes)?;
        predictions.extend(test_predictor(subject, &example, model, &predictor));
    }
    Ok(predictions)
}

fn predict_from_release(earlier: &Path, later: &StudySubject, models: &[KillModel]) -> Result<Vec<ReleasePrediction>> {
    let (old, new) = (sources::load_subject(earlier)?, sources::load_subject(later.path())?);
    let (earlier, known) = (old.manifest.name.clone(), mutant_signatures(&old).collect::<HashSet<_>>());
    let repeated = mean(mutant_signatures(&new).map(|signature| f64::from(known.contains(&signature)))).unwrap_or(0.0);
    let (old, new) = (LabelledSubject::of(old), LabelledSubject::of(new));
    let others = prediction::training_subjects(&new.family, &new.classes)?;
    let release = |(&model, with_others): (&KillModel, bool)| {
        let others = others.iter().map(|&(_, training_set)| training_set).filter(|_| with_others);
        let predictor = KillPredictor::train(model, &[&old.labelled].into_iter().chain(others).collect_vec(), 0);
        let prediction = test_predictor(later, &new, model, &predictor)?;
        Some(ReleasePrediction { earlier: earlier.clone(), with_others, repeated, prediction })
    };
    Ok(iproduct!(models, [false, true]).filter_map(release).collect())
}

/// What stays the same of each mutant from one release to the next: its method, its operator and its words.
fn mutant_signatures(subject: &Subject) -> impl Iterator<Item = String> {
    let signature = |mutant: &Mutant| {
        let program = subject.program.as_ref()?;
        let method = &program.methods[program.method_of(mutant.nodes[0]) as usize];
        Some(format!("{} {} {} {}", method.class, method.signature, mutant.operator, mutant.tokens))
    };
    subject.mutants.iter().flatten().filter_map(signature)
}

fn distinct_methods(plan: &Plan) -> impl Iterator<Item = &Method> {
    plan.methods.iter().map(|planned| &planned.method).unique_by(|method| &method.name)
}

/// A reduced matrix's share of the full one, on one subject under one seed.
struct MatrixShare {
    matrix: MatrixReduction,
    mutants: f64,
    seconds: f64,
}

fn costs(plan: &Plan) -> Result<Vec<MethodCost>> {
    let (matrices, mut shares) =
        (distinct_methods(plan).map(|method| method.matrix).unique().collect_vec(), Vec::new());
    for subject in &plan.subjects {
        let project = subject.project()?;
        let whole = MatrixReduction::Full.cost(&project, 0);
        for (&matrix, &seed) in iproduct!(&matrices, &plan.seeds).filter(|_| whole.seconds > 0.0) {
            let cost = matrix.cost(&project, seed);
            let (mutants, seconds) = (cost.mutants as f64 / whole.mutants as f64, cost.seconds / whole.seconds);
            shares.push(MatrixShare { matrix, mutants, seconds });
        }
    }
    let cost_of = |method: &Method| {
        let matrix = method.uses_mutants().then_some(method.matrix);
        let of_matrix = || shares.iter().filter(|share| Some(share.matrix) == matrix);
        MethodCost {
            method: method.name.clone(),
            matrix,
            mutants: mean(of_matrix().map(|share| share.mutants)).unwrap_or(0.0),
            seconds: mean(of_matrix().map(|share| share.seconds)).unwrap_or(0.0),
        }
    };
    Ok(distinct_methods(plan).map(cost_of).collect())
}
