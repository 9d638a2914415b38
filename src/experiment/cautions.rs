//! What a run left out, and what a reader must know before trusting its figures.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use super::entries::Entry;
use super::member::Member;
use super::plan::Plan;
use crate::episode::Setting;
use crate::prioritize::Entrant;

pub fn not_applicable(plan: &Plan) -> Vec<String> {
    let mut notes = iproduct!(plan.settings(), &plan.datasets)
        .filter_map(|(setting, dataset)| too_few_harmless_edits(plan, setting, dataset))
        .collect_vec();
    notes.extend(unlocated_diffs(plan));
    for (entry, member) in iproduct!(&plan.entries, &plan.members) {
        if entry.meets(member, &plan.datasets) {
            notes.extend(entry.lacks(member).map(|need| entry.not_applicable(member, need)));
        }
    }
    notes.extend(undetected_faults(plan));
    notes.extend(plan.datasets.iter().filter_map(|dataset| unscored_subjects(plan, dataset)));
    notes
}

fn too_few_harmless_edits(plan: &Plan, setting: Setting, dataset: &str) -> Option<String> {
    let shortfall = |member: &Member| {
        let episodes = member.attempted(setting, dataset);
        let missing = episodes.iter().filter(|episode| episode.is_none()).count();
        (missing > 0).then(|| format!("{missing} of {} in {}", episodes.len(), member.manifest.name))
    };
    let short = plan.members.iter().filter_map(shortfall).join(", ");
    (!short.is_empty()).then(|| format!("{setting}, {dataset}: too few harmless edits to make a diff for {short}"))
}

fn unlocated_diffs(plan: &Plan) -> Option<String> {
    let members = plan.members.iter().filter(|member| member.unlocated_diffs > 0);
    let names = members.map(|member| &member.manifest.name).join(", ");
    (plan.settings().contains(&Setting::CHANGE) && !names.is_empty())
        .then(|| format!("change: no episode for a fault whose diff touches no known code, in {names}"))
}

fn undetected_faults(plan: &Plan) -> Vec<String> {
    let mut counts: BTreeMap<Option<&String>, usize> = BTreeMap::new();
    for member in plan.members.iter().filter(|member| member.record.undetected > 0) {
        *counts.entry(member.manifest.dataset.as_ref()).or_default() += member.record.undetected;
    }
    let note = |(dataset, count): (Option<&String>, usize)| {
        let of = dataset.map(|dataset| format!("{dataset}: ")).unwrap_or_default();
        format!("{of}faults that no test detects, and so are not scored: {count}")
    };
    counts.into_iter().map(note).collect()
}

fn unscored_subjects(plan: &Plan, dataset: &String) -> Option<String> {
    let has_it = |member: &&Member| member.record.episodes.get(dataset).is_some_and(|&count| count > 0);
    let is_scored =
        |member: &Member| plan.entries.iter().any(|entry| entry.meets(member, std::slice::from_ref(dataset)));
    let idle = plan.members.iter().filter(has_it).filter(|member| !is_scored(member)).collect_vec();
    let first = idle.first()?;
    let why = match first {
        _ if first.manifest.change_only => "their tests were chosen by the change, so only `change` is fair",
        _ if first.record.cycles > 0 => "a CI history runs in setting `history`",
        _ => "they have no episode in the settings that the study runs",
    };
    Some(format!("{dataset}: {} of the subjects, such as {}, are not scored: {why}", idle.len(), first.manifest.name))
}

pub fn warnings(plan: &Plan) -> Vec<String> {
    // Each gives nothing if there are none.
    let methods = |is: &dyn Fn(&Entry) -> bool| {
        let names =
            plan.entries.iter().filter(|entry| is(entry)).map(|entry| &entry.method.name).unique().collect_vec();
        (!names.is_empty()).then(|| names.iter().join(", "))
    };
    let subjects = |is: &dyn Fn(&Member) -> bool| {
        let count = plan.members.iter().filter(|member| is(member)).count();
        (count > 0).then(|| format!("{count} of {} subjects", plan.members.len()))
    };
    let learns =
        plan.entries.iter().any(|entry| entry.method.training_key().is_some() && entry.method.entrant().is_none());
    let runs_change = plan.settings().contains(&Setting::CHANGE);
    let is_partial = |entry: &Entry| {
        let met = plan.members.iter().filter(|member| entry.meets(member, &plan.datasets));
        !met.map(|member| entry.applies_to(member, &plan.datasets)).all_equal()
    };
    let scored = if plan.split.allow_first_killer {
        "are scored as asked, which favours the order that the tool ran"
    } else {
        "are evidence alone, and none is scored"
    };
    let warnings = [
        methods(&|entry| entry.method.ablation.stale).map(|names| {
            format!(
                "Staleness is simulated, by forgetting the traces and mutants of a random tenth of the tests and \
                 of the methods: {names}."
            )
        }),
        methods(&|entry| matches!(entry.method.entrant(), Some(Entrant::Orders(..)))).map(|names| {
            format!(
                "These are ready-made orders, so what their makers knew and how long they took cannot be \
                 checked: {names}."
            )
        }),
        methods(&is_partial).map(|names| {
            format!(
                "Only some subjects have what these need: {names}. A table with one of them covers those \
                 subjects alone, in all of its rows."
            )
        }),
        plan.on_other_subjects.then(|| "This run is on subjects given with --subjects, not on the study's own.".into()),
        subjects(&|member| learns && member.available.graph && !member.available.edges).map(|some| {
            format!(
                "{some} have no dependence edges and no order of calls. On them a GNN sees only which test \
                 touches which method, and the LSTM reads a test's methods from the most shared to the rarest."
            )
        }),
        subjects(&|member| learns && !member.available.durations)
            .map(|some| format!("{some} have no durations, so no method uses cost on them.")),
        subjects(&|member| member.manifest.first_killer_only)
            .map(|some| format!("{some} name only the first killer of each mutant. Their mutants {scored}.")),
        subjects(&|member| runs_change && member.has_whole_diffs).map(|some| {
            format!("In `change`, {some} use the diff that each fault came with, with no harmless edits mixed in.")
        }),
        methods(&|entry| entry.method.ties_first || entry.method.is_optimal()).map(|names| {
            format!(
                "These are reference rows, not rivals, since they use the suite's own order or the outcome: {names}."
            )
        }),
    ];
    let cautions = plan.members.iter().flat_map(|member| &member.manifest.cautions).unique().map(|caution| {
        subjects(&|member| member.manifest.cautions.contains(caution)).map(|some| format!("In {some}, {caution}."))
    });
    warnings.into_iter().chain(cautions).flatten().collect()
}
