//! The warnings of a report, and its summary of the run.

use itertools::Itertools;

use super::grammar::listed;
use super::prose::code;
use crate::episode::FaultMapping;
use crate::episode::folds::SplitBy;
use crate::prioritize::method_stem;
use crate::record::manifest::{MethodRecord, RunRecord, TrainingRecord};
use crate::record::warning_scope::{WarningKind, WarningScope};

/// What marks each table and figure of a quick run.
pub fn label(is_quick: bool) -> Option<&'static str> {
    is_quick.then_some("quick run")
}

pub fn warnings(record: &RunRecord) -> Vec<(String, WarningScope)> {
    let capped = record.trainings.iter().filter(|training| !training.converged).collect_vec();
    let of_trainings = |trainings: Vec<&TrainingRecord>| {
        let methods = trainings.into_iter().flat_map(|training| &training.methods).unique().cloned();
        WarningScope::of_methods(WarningKind::General, methods.collect())
    };
    let quick = "This is a quick run, with fewer projects, seeds and epochs. It shows that the study works; its figures \
                 and verdicts are not results.";
    let one_project = "There is one project, so every interval, result and verdict holds on this project alone.";
    let by_version = "The split is by version: a model may have been trained on other versions of the code that it is \
                      scored on, so its scores say nothing of other projects.";
    let warnings = [
        record.quick.then(|| (quick.into(), WarningScope::default())),
        (record.subjects.iter().map(|subject| &subject.family).all_equal())
            .then(|| (one_project.into(), WarningScope::default())),
        (record.split.by == SplitBy::Version && !record.trainings.is_empty())
            .then(|| (by_version.into(), of_trainings(record.trainings.iter().collect()))),
        (!capped.is_empty() && !record.quick).then(|| {
            let (some, all) = (capped.len(), record.trainings.len());
            let text = format!("{some} of {all} trainings reached `max_epochs` while they might still have improved.");
            (text, of_trainings(capped))
        }),
    ];
    warnings.into_iter().flatten().chain(record.scoped_warnings()).collect()
}

pub fn paragraphs(record: &RunRecord) -> Vec<String> {
    let subjects = &record.subjects;
    let datasets = record.datasets.iter().map(|dataset| {
        let episodes: usize = subjects.iter().filter_map(|subject| subject.episodes.get(dataset)).sum();
        let what = match dataset.as_str() {
            "reverted" => " (real changes, reverted)",
            "sstubs" => " (seeded one-statement faults)",
            "mutants" => " (held-out mutants, which are seeded too)",
            "breaking" => " (real changes, most of them intended)",
            _ => "",
        };
        format!("{episodes} {dataset}{what}")
    });
    let mut paragraphs = vec![format!(
        "Subjects: {}, with {} tests. Episodes: {}. Seeds: {}. The run took {:.0} s{}; threads: {}{}; firstfail {}.",
        subjects.len(),
        subjects.iter().map(|subject| subject.tests).sum::<usize>(),
        { datasets }.join(", "),
        record.seeds.iter().join(", "),
        record.seconds,
        if record.reused > 0.0 {
            format!(", with {:.0}% of its rankings from the cache", 100.0 * record.reused)
        } else {
            String::new()
        },
        record.threads,
        record.gpus().map_or(String::new(), |gpu| format!("; GPU: {gpu}")),
        record.firstfail,
    )];
    if !record.trainings.is_empty() {
        let unseen = if record.split.by == SplitBy::Family { "families" } else { "versions" };
        let folds = subjects.iter().map(|subject| subject.fold).unique().count();
        paragraphs.push(format!(
            "Learned methods are scored on {unseen} that they never saw, in {folds} folds; {} models were trained.",
            record.trainings.len()
        ));
    }
    paragraphs.push(
        "Figures are means over episodes, each averaged over seeds. Brackets hold 95% bootstrap intervals. \
         A win needs a Holm-corrected Wilcoxon p below 0.05 and an interval of the paired difference above zero. The p-value \
         is over episodes, and says nothing of other projects. With six families of projects or more, the interval resamples \
         families, and a result reaches across projects. With fewer, it resamples their changes or blocks of builds, and a \
         result holds only on these projects."
            .into(),
    );
    let lockbox = subjects.iter().filter(|subject| subject.lockbox).map(|subject| &subject.family).unique().count();
    if lockbox > 0 {
        paragraphs.push(format!(
            "Lockbox columns cover only the {lockbox} projects that the study keeps out of design and tuning."
        ));
    }
    if subjects.iter().any(|subject| subject.cycles > 0) {
        paragraphs.push(format!(
            "On a CI history, an episode is a cycle with a failure and at least {} test runs{}. \
             In `history` a method knows only the cycles before it. The later half of a history is in the lockbox{}, unless \
             its dataset is split by family.",
            record.split.fewest_runs,
            if record.faults == FaultMapping::OneForAll { "" } else { ", and each failing run is a fault" },
            if record.split.score_later_cycles { "" } else { " and was not scored" }
        ));
    }
    if record.methods.iter().any(|method| method.knows_commit) {
        paragraphs.push(
            "In `commit` a method also knows the build's change and its sources. A setting that ends in `-new` leaves out \
             the tests that failed in the parent commit's build, and one that ends in `-first` those that ever failed before."
                .into(),
        );
    }
    paragraphs.extend(record.methods.iter().filter_map(external_method).unique());
    paragraphs.extend(record.methods.iter().filter_map(external_parameters).unique());
    paragraphs.extend(record.credits.iter().map(|credit| format!("Data: {credit}")));
    paragraphs.extend(
        record
            .outline
            .claims
            .iter()
            .map(|claims| format!("Columns marked “paper” hold the figures printed in: {}", claims.source)),
    );
    paragraphs
}

fn external_method(method: &MethodRecord) -> Option<String> {
    let (external, name) = (method.external.as_ref()?, method_stem(&method.name));
    let version = external.version.as_ref().map_or(String::new(), |version| format!(", version {version},"));
    let evidence = external.evidence.as_ref()?;
    let evidence = if evidence.is_empty() { "no evidence".into() } else { evidence.join(", ") };
    Some(format!("{name}{version} is an external program. It asked for: {evidence}."))
}

/// A variant's name tells how it differs from these.
fn external_parameters(method: &MethodRecord) -> Option<String> {
    let is_told =
        method.external.is_some() && method_stem(&method.name) == method.name && !method.parameters.is_empty();
    let parameters = method.parameters.iter().map(|(key, value)| code(&format!("{key} = {value}")));
    is_told.then(|| format!("{} ran with {}.", code(&method.name), listed(parameters)))
}
