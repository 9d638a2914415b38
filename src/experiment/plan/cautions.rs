//! What a run left out, and what a reader must know before trusting its figures.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use itertools::{Itertools, chain, iproduct};

use super::comparison::Plan;
use super::methods::PlannedMethod;
use super::source_text;
use super::study_subject::StudySubject;
use crate::episode::Setting;
use crate::experiment::config::sources;
use crate::experiment::config::study_file::IncludedFile;
use crate::prioritize::ExternalMethod;
use crate::record::warning_scope::{WarningKind, WarningScope};

/// They name the bundled subjects of the lockbox.
const LOCKBOX_FILES: [&str; 3] = ["lockbox", "python", "breaking-lockbox"];

pub fn not_applicable(plan: &Plan) -> Vec<String> {
    let mut notes = iproduct!(plan.settings(), &plan.datasets)
        .filter_map(|(setting, dataset)| too_few_harmless_edits(plan, setting, dataset))
        .collect_vec();
    notes.extend(unlocated_diffs(plan));
    notes.extend(lacking_evidence(plan));
    notes.extend(undetected_faults(plan));
    notes.extend(plan.datasets.iter().filter_map(|dataset| unscored_subjects(plan, dataset)));
    notes
}

pub fn not_applicable_note(methods: &str, subjects: &str, need: &str) -> String {
    format!("{methods} on {subjects}: not applicable: needs {need}")
}

/// One note for all the methods that lack the same thing on the same subjects.
fn lacking_evidence(plan: &Plan) -> Vec<String> {
    let mut methods = IndexMap::<(String, &str), IndexSet<&str>>::new();
    for planned in &plan.methods {
        let met = plan.subjects.iter().filter(|subject| planned.has_episodes_on(subject, &plan.datasets)).collect_vec();
        for need in met.iter().filter_map(|subject| planned.lacks(subject)).unique() {
            let lacks = |subject: &&&StudySubject| planned.lacks(subject) == Some(need);
            let is_whole = |dataset: &&String| {
                let members = met.iter().filter(|subject| subject.manifest.dataset.as_ref() == Some(dataset));
                members.clone().count() > 1 && members.clone().all(|subject| lacks(&subject))
            };
            let place = |subject: &&StudySubject| {
                subject
                    .manifest
                    .dataset
                    .as_ref()
                    .filter(is_whole)
                    .cloned()
                    .unwrap_or_else(|| subject.label_with_dataset())
            };
            let places = met.iter().filter(lacks).map(place).unique().join(", ");
            methods.entry((places, need)).or_default().insert(&planned.method.name);
        }
    }
    methods.iter().map(|((places, need), names)| not_applicable_note(&names.iter().join(", "), places, need)).collect()
}

fn too_few_harmless_edits(plan: &Plan, setting: Setting, dataset: &str) -> Option<String> {
    let shortfall = |subject: &StudySubject| {
        let episodes = subject.attempted(setting, dataset);
        let missing = episodes.iter().filter(|episode| episode.is_none()).count();
        (missing > 0).then(|| format!("{missing} of {} faults in {}", episodes.len(), subject.manifest.name))
    };
    let short = plan.subjects.iter().filter_map(shortfall).join(", ");
    (!short.is_empty()).then(|| format!("{setting}, {dataset}: too few harmless edits to make a diff for {short}"))
}

fn unlocated_diffs(plan: &Plan) -> Option<String> {
    let subjects = plan.subjects.iter().filter(|subject| subject.unlocated_diffs > 0);
    let names = subjects.map(|subject| &subject.manifest.name).join(", ");
    (plan.settings().contains(&Setting::CHANGE) && !names.is_empty())
        .then(|| format!("change: no episode for a fault whose diff touches no known code, in {names}"))
}

fn undetected_faults(plan: &Plan) -> Vec<String> {
    let mut counts: BTreeMap<Option<&String>, usize> = BTreeMap::new();
    for subject in plan.subjects.iter().filter(|subject| subject.record.undetected > 0) {
        *counts.entry(subject.manifest.dataset.as_ref()).or_default() += subject.record.undetected;
    }
    let note = |(dataset, count): (Option<&String>, usize)| {
        let of = dataset.map(|dataset| format!("{dataset}: ")).unwrap_or_default();
        format!("{of}faults that no test detects, and so are not scored: {count}")
    };
    counts.into_iter().map(note).collect()
}

fn unscored_subjects(plan: &Plan, dataset: &String) -> Option<String> {
    let has_it = |subject: &&StudySubject| subject.record.episodes.get(dataset).is_some_and(|&count| count > 0);
    let is_scored = |subject: &StudySubject| {
        plan.methods.iter().any(|planned| planned.has_episodes_on(subject, std::slice::from_ref(dataset)))
    };
    let idle = plan.subjects.iter().filter(has_it).filter(|subject| !is_scored(subject)).collect_vec();
    let first = idle.first()?;
    let why = match first {
        _ if first.manifest.change_only => "the tests were chosen by the change, so only `change` is fair",
        _ if first.record.cycles > 0 => "a CI history runs in setting `history`, or in `commit` if it names commits",
        _ => "none of the faults suits the settings that the study runs",
    };
    let others = if idle.len() > 1 { format!(" and {} more of the subjects", idle.len() - 1) } else { String::new() };
    Some(format!("{dataset}: this dataset is not scored in {}{others}: {why}", first.manifest.name))
}

/// A warning, and the scores that it concerns.
type Warning = (String, WarningScope);

pub fn warnings(plan: &Plan) -> Vec<Warning> {
    let cautions = plan.subjects.iter().flat_map(|subject| &subject.manifest.cautions).unique().map(|caution| {
        let has_it = |subject: &StudySubject| subject.manifest.cautions.contains(caution);
        of_subjects(plan, has_it, |some| format!("In {some}, {caution}."))
    });
    let elsewhere = "This run is on subjects given with --subjects, not on the study's own.";
    let elsewhere = plan.on_other_subjects.then(|| (elsewhere.into(), WarningScope::default()));
    let on_text = source_text::warnings(&plan.methods, &plan.subjects, &plan.datasets);
    let on_text = on_text.into_iter().map(|warning| Some((warning, WarningScope::default())));
    let opened = lockbox_in_development(plan).map(|warning| (warning, WarningScope::default()));
    chain!(on_methods(plan), [elsewhere, opened], on_evidence(plan), cautions, on_text).flatten().collect()
}

/// Whoever tunes on such a subject can no longer be compared with the recorded figures of the lockbox.
pub fn lockbox_in_development(plan: &Plan) -> Option<String> {
    let read =
        |name: &str| sources::read(format!("bundled:configs/subjects/{name}.toml").as_ref())?.parse::<IncludedFile>();
    let files = LOCKBOX_FILES.map(|name| read(name).expect("the bundled lists of subjects are valid"));
    let reserved = files.iter().flat_map(|file| &file.subjects.lockbox).map(Path::new).collect_vec();
    let opened = plan.subjects.iter().filter(|subject| !subject.record.lockbox && reserved.contains(&subject.path()));
    let names = opened.map(|subject| &subject.manifest.name).join(", ");
    (!names.is_empty() && !plan.on_other_subjects).then(|| {
        format!(
            "The study's development subjects include some of firstfail's own lockbox: {names}. List them under \
             `subjects.lockbox`, and tune nothing on them."
        )
    })
}

fn on_methods(plan: &Plan) -> [Option<Warning>; 5] {
    // `text` gets the methods' names. There is no warning if there are none.
    let warning = |kind: WarningKind, is: &dyn Fn(&PlannedMethod) -> bool, text: fn(&str) -> String| {
        let names = plan.methods.iter().filter(|planned| is(planned)).map(|planned| planned.method.name.clone());
        let names = names.unique().collect_vec();
        (!names.is_empty()).then(|| (text(&names.join(", ")), WarningScope::of_methods(kind, names)))
    };
    let is_partial = |planned: &PlannedMethod| {
        let met = plan.subjects.iter().filter(|subject| planned.has_episodes_on(subject, &plan.datasets));
        !met.map(|subject| planned.applies_to(subject, &plan.datasets)).all_equal()
    };
    let is_ready_made = |planned: &PlannedMethod| matches!(planned.method.external(), Some(ExternalMethod::Orders(..)));
    let is_reference = |planned: &PlannedMethod| planned.method.ties_first || planned.method.is_optimal();
    [
        warning(WarningKind::General, &|planned| planned.method.ablation.stale, |names| {
            format!(
                "Staleness is simulated, by forgetting the traces and mutants of a random tenth of the tests and \
                 of the methods: {names}."
            )
        }),
        warning(WarningKind::General, &is_ready_made, |names| {
            format!(
                "These are ready-made orders, so what their makers knew and how long they took cannot be \
                 checked: {names}."
            )
        }),
        warning(WarningKind::General, &|planned| planned.method.hides_built_in, |names| {
            format!(
                "These are the study's own methods, or are based on them, and not the built-in ones of the same \
                 name: {names}."
            )
        }),
        warning(WarningKind::PartialEvidence, &is_partial, |names| {
            format!(
                "Only some subjects have what these need: {names}. A table with one of them covers those \
                 subjects alone, in all of its rows."
            )
        }),
        warning(WarningKind::ReferenceRows, &is_reference, |names| {
            format!(
                "These are reference rows, not rivals, since they use the suite's own order or the outcome: {names}."
            )
        }),
    ]
}

fn on_evidence(plan: &Plan) -> [Option<Warning>; 4] {
    let on_code = plan.methods.iter().filter(|planned| !planned.setting_kind().orders_builds());
    let learns = on_code
        .map(|planned| &planned.method)
        .any(|method| method.training_key().is_some() && method.external().is_none());
    let runs_change = plan.settings().contains(&Setting::CHANGE);
    let scored = if plan.split.allow_first_killer {
        "are scored as asked, which favours the order that the tool ran"
    } else {
        "are evidence alone, and none is scored"
    };
    let no_edges = |some: &str| {
        format!(
            "{some} have no dependence edges and no order of calls. On them a GNN sees only which test \
             touches which method, and the LSTM reads a test's methods from the most shared to the rarest."
        )
    };
    let no_durations = |some: &str| format!("{some} have no durations, so no method uses cost on them.");
    let first_killers =
        |some: &str| format!("{some} name only the first killer of each mutant. Their mutants {scored}.");
    let whole_diffs = |some: &str| {
        format!("In `change`, {some} use the diff that each fault came with, with no harmless edits mixed in.")
    };
    [
        of_subjects(plan, |subject| learns && subject.available.graph && !subject.available.edges, no_edges),
        of_subjects(plan, |subject| learns && !subject.available.durations, no_durations),
        of_subjects(plan, |subject| subject.manifest.first_killer_only, first_killers),
        of_subjects(plan, |subject| runs_change && subject.has_whole_diffs, whole_diffs)
            .map(|(text, scope)| (text, WarningScope { setting: Some(Setting::CHANGE), ..scope })),
    ]
}

/// `text` gets the subjects' number, in words. There is no warning if there are none.
fn of_subjects(plan: &Plan, is: impl Fn(&StudySubject) -> bool, text: impl Fn(&str) -> String) -> Option<Warning> {
    let some = plan.subjects.iter().filter(|subject| is(subject)).collect_vec();
    let warning = text(&format!("{} of {} subjects", some.len(), plan.subjects.len()));
    let datasets = some.iter().flat_map(|subject| subject.record.datasets()).unique().map(String::from);
    let scope = WarningScope::of_datasets(&warning, datasets.collect());
    (!some.is_empty()).then_some((warning, scope))
}
