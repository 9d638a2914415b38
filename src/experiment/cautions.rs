//! What a run left out, and what a reader must know before trusting its figures.

use itertools::{Itertools, iproduct};

use super::entries::Entry;
use super::member::Member;
use super::plan::Plan;
use crate::episode::Setting;
use crate::prioritize::Entrant;

pub fn not_applicable(plan: &Plan) -> Vec<String> {
    let mut notes = Vec::new();
    for (setting, dataset) in iproduct!(plan.settings(), &plan.datasets) {
        let short = plan.members.iter().filter_map(|member| {
            let episodes = member.attempted(setting, dataset);
            let missing = episodes.iter().filter(|episode| episode.is_none()).count();
            (missing > 0).then(|| format!("{missing} of {} in {}", episodes.len(), member.manifest.name))
        });
        let short = short.collect_vec();
        notes.extend(
            (!short.is_empty()).then(|| {
                format!("{setting}, {dataset}: too few harmless edits to make a diff for {}", short.join(", "))
            }),
        );
    }
    let runs_change = plan.settings().contains(&Setting::CHANGE);
    let changes = |member: &&Member| runs_change && member.unlocated_diffs > 0;
    let unlocated = plan.members.iter().filter(changes).map(|member| &member.manifest.name).join(", ");
    notes.extend(
        (!unlocated.is_empty())
            .then(|| format!("change: no episode for a fault whose diff touches no known code, in {unlocated}")),
    );
    for (entry, member) in
        iproduct!(&plan.entries, &plan.members).filter(|(entry, member)| entry.meets(member, &plan.datasets))
    {
        notes.extend(entry.lacks(member).map(|need| entry.not_applicable(member, need)));
    }
    for (dataset, members) in plan
        .members
        .iter()
        .into_group_map_by(|member| member.manifest.dataset.as_ref())
        .into_iter()
        .sorted_by_key(|group| group.0)
    {
        let undetected: usize = members.iter().map(|member| member.record.undetected).sum();
        let of = dataset.map(|dataset| format!("{dataset}: ")).unwrap_or_default();
        notes.extend(
            (undetected > 0).then(|| format!("{of}faults that no test detects, and so are not scored: {undetected}")),
        );
    }
    for dataset in &plan.datasets {
        let has_it = |member: &&Member| member.record.episodes.get(dataset).is_some_and(|&count| count > 0);
        let is_scored =
            |member: &Member| plan.entries.iter().any(|entry| entry.meets(member, std::slice::from_ref(dataset)));
        let idle = plan.members.iter().filter(has_it).filter(|member| !is_scored(member)).collect_vec();
        if let Some(first) = idle.first() {
            let why = match first {
                _ if first.manifest.change_only => "their tests were chosen by the change, so only `change` is fair",
                _ if first.record.cycles > 0 => "a CI history runs in setting `history`",
                _ => "they have no episode in the settings that the study runs",
            };
            notes.push(format!(
                "{dataset}: {} of the subjects, such as {}, are not scored: {why}",
                idle.len(),
                first.manifest.name
            ));
        }
    }
    notes
}

pub fn warnings(plan: &Plan) -> Vec<String> {
    let all = plan.members.len();
    let count = |is: &dyn Fn(&Member) -> bool| plan.members.iter().filter(|member| is(member)).count();
    let learns =
        plan.entries.iter().any(|entry| entry.method.training_key().is_some() && entry.method.entrant().is_none());
    let bare = count(&|member| learns && member.available.graph && !member.available.edges);
    let untimed = count(&|member| learns && !member.available.durations);
    let first_killers = count(&|member| member.manifest.first_killer_only);
    let runs_change = plan.settings().contains(&Setting::CHANGE);
    let whole_diffs = count(&|member| runs_change && member.has_whole_diffs);
    let references = plan.entries.iter().filter(|entry| entry.method.ties_first || entry.method.is_optimal());
    let references = references.map(|entry| &entry.method.name).unique().collect_vec();
    let scored = if plan.split.allow_first_killer {
        "are scored as asked, which favours the order that the tool ran"
    } else {
        "are evidence alone, and none is scored"
    };
    let is_partial = |entry: &&Entry| {
        let met = plan.members.iter().filter(|member| entry.meets(member, &plan.datasets));
        !met.map(|member| entry.applies_to(member, &plan.datasets)).all_equal()
    };
    let partial = plan.entries.iter().filter(is_partial).map(|entry| &entry.method.name).unique().collect_vec();
    let ready_made = plan.entries.iter().filter(|entry| matches!(entry.method.entrant(), Some(Entrant::Orders(..))));
    let ready_made = ready_made.map(|entry| &entry.method.name).unique().collect_vec();
    let stale = plan.entries.iter().filter(|entry| entry.method.ablation.stale);
    let stale = stale.map(|entry| &entry.method.name).unique().collect_vec();
    let warnings = [
        (
            stale.len(),
            format!(
                "Staleness is simulated, by forgetting the traces and mutants of a random tenth of the tests and of the methods: {}.",
                stale.iter().join(", ")
            ),
        ),
        (
            ready_made.len(),
            format!(
                "These are ready-made orders, so what their makers knew and how long they took cannot be checked: {}.",
                ready_made.iter().join(", ")
            ),
        ),
        (
            partial.len(),
            format!(
                "Only some subjects have what these need: {}. A table with one of them covers those subjects alone, in all of its rows.",
                partial.iter().join(", ")
            ),
        ),
        (
            usize::from(plan.on_other_subjects),
            "This run is on subjects given with --subjects, not on the study's own.".into(),
        ),
        (
            bare,
            format!(
                "{bare} of {all} subjects have no dependence edges and no order of calls. On them a GNN sees only which test touches which method, and the LSTM reads a test's methods from the most shared to the rarest."
            ),
        ),
        (untimed, format!("{untimed} of {all} subjects have no durations, so no method uses cost on them.")),
        (
            first_killers,
            format!(
                "{first_killers} of {all} subjects name only the first killer of each mutant. Their mutants {scored}."
            ),
        ),
        (
            whole_diffs,
            format!(
                "In `change`, {whole_diffs} of {all} subjects use the diff that each fault came with, with no harmless edits mixed in."
            ),
        ),
        (
            references.len(),
            format!(
                "These are reference rows, not rivals, since they use the suite's own order or the outcome: {}.",
                references.iter().join(", ")
            ),
        ),
    ];
    let cautions = plan.members.iter().flat_map(|member| &member.manifest.cautions).unique().map(|caution| {
        format!("In {} of {all} subjects, {caution}.", count(&|member| member.manifest.cautions.contains(caution)))
    });
    warnings.into_iter().filter_map(|(count, text)| (count > 0).then_some(text)).chain(cautions).collect()
}
