//! Tables of how soon a failure comes, and in which kinds of change.

use std::collections::HashSet;

use itertools::Itertools;

use super::content::{MetricCells, TableContent, TableItem};
use super::headings::LOCKBOX;
use crate::formats::scores::{EpisodeName, Metric};
use crate::record::manifest::ChangeGroup;
use crate::report::paired::Comparison;
use crate::report::ranking::{MethodRanking, RankedMethod};
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

const GROUPS: [(ChangeGroup, &str); 5] = [
    (ChangeGroup::Small, "up to 3 statements"),
    (ChangeGroup::Medium, "4 to 12 statements"),
    (ChangeGroup::Large, "over 12 statements"),
    (ChangeGroup::GenericWords, "with a name of generic words"),
    (ChangeGroup::OtherNames, "with no such name"),
];

pub fn immediacy(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (ranking, cells) = (MethodRanking::of(item, run), MetricCells::new(item.metric(), 1));
    let row = |RankedMethod { name: method, values, .. }: &RankedMethod| {
        let (soon, seconds) =
            (ranking.shared.fails_within(method, 0.1), ranking.shared.metric(method, Metric::FirstFailureSeconds));
        vec![
            ("Method", Cell::text(method)),
            (ranking.metric.heading(), cells.estimate(values)),
            (LOCKBOX, cells.mean(&run.lockbox_only(values))),
            ("First failure (s)", Cell::estimate(seconds.estimate(), 3)),
            ("Lockbox (s)", Cell::number(run.lockbox_only(&seconds).mean(), 3)),
            ("Within 0.1 s (%)", Cell::estimate(soon.percent(), 1)),
            ("Within 1 s (%)", Cell::estimate(ranking.shared.fails_within(method, 1.0).percent(), 1)),
            ("Ranking (s)", Cell::number(ranking.shared.metric(method, Metric::RankSeconds).mean(), 3)),
        ]
    };
    let note = format!(
        "{} The time to a failure counts the tests alone, without the ranking or the start of the test runner.",
        ranking.scope
    );
    TableContent { rows: ranking.methods.iter().map(row).collect(), note }
}

pub fn changes(item: &TableItem, run: &ScoredRun) -> TableContent {
    let (ranking, main_method) = (MethodRanking::of(item, run), &item.methods[0]);
    let cells = MetricCells::new(ranking.metric, 1);
    let (mut rows, mut pairs): (Vec<TableRow>, Vec<_>) = Default::default();
    for (group, label) in GROUPS {
        let ids = run.record.subjects.iter().flat_map(|subject| {
            subject.groups.get(&group).into_iter().flatten().map(|id| (subject.label(), id.as_str()))
        });
        let ids: HashSet<_> = ids.collect();
        let within = |method: &str| {
            ranking.of_method(method).of_episodes(|name: &EpisodeName| ids.contains(&(&name.project, &name.episode)))
        };
        let ours = within(main_method);
        for rival in item.baselines.iter().filter(|_| ours.mean().is_some()) {
            rows.push(vec![
                ("Change", Cell::text(label)),
                ("Episodes", Cell::count(ours.values().len())),
                (ranking.metric.heading(), cells.estimate(&ours)),
                ("Against", Cell::text(rival)),
                ("Its score", cells.mean(&within(rival))),
            ]);
            pairs.push((ours.clone(), within(rival)));
        }
    }
    for (row, comparison) in rows.iter_mut().zip_eq(Comparison::holm_corrected(&pairs)) {
        row.extend(comparison.iter().flat_map(|comparison| cells.lead_and_result(comparison)));
    }
    let note = format!(
        "{} The scores are those of {main_method}, on faults seeded in real changes. A name counts as made of generic words if at \
         least one test function and at most 2% of them use it, while 5% or more use each of its words. Large changes \
         contain such a name more often. That group favours methods that keep whole names, because some test uses the name.",
        ranking.scope
    );
    TableContent { rows, note }
}
