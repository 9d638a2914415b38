//! Tables of how soon a failure comes, and in which kinds of change.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Content, Request, in_lockbox};
use crate::formats::scores::{EpisodeName, Metric};
use crate::record::manifest::ChangeGroup;
use crate::report::Run;
use crate::report::analysis::{Comparison, Series};
use crate::report::contest::Contest;
use crate::report::table::{Cell, Line};

const GROUPS: [(ChangeGroup, &str); 5] = [
    (ChangeGroup::Small, "up to 3 statements"),
    (ChangeGroup::Medium, "4 to 12 statements"),
    (ChangeGroup::Large, "over 12 statements"),
    (ChangeGroup::GenericWords, "with a name of generic words"),
    (ChangeGroup::OtherNames, "with no such name"),
];

pub fn immediacy(item: &Request, run: &Run) -> Content {
    let contest = Contest::of(item, run);
    let line = |(method, series): &(String, Series)| {
        let (soon, seconds) =
            (contest.arena.fails_within(method, 0.1), contest.arena.metric(method, Metric::FirstFailureSeconds));
        vec![
            ("Method", Cell::text(method)),
            (contest.measure.heading(), Cell::estimate(series.percent(), 1)),
            ("Lockbox", Cell::percent(in_lockbox(series, run).mean(), 1)),
            ("First failure (s)", Cell::estimate(seconds.estimate(), 3)),
            ("Lockbox (s)", Cell::number(in_lockbox(&seconds, run).mean(), 3)),
            ("Within 0.1 s (%)", Cell::estimate(soon.percent(), 1)),
            ("Within 1 s (%)", Cell::estimate(contest.arena.fails_within(method, 1.0).percent(), 1)),
            ("Ranking (s)", Cell::number(contest.arena.metric(method, Metric::RankSeconds).mean(), 3)),
        ]
    };
    let note =
        format!("{} Times to a failure are the tests' own, without ranking or the runner's start.", contest.scope);
    (contest.standings.iter().map(line).collect(), note)
}

pub fn changes(item: &Request, run: &Run) -> Content {
    let (contest, lead) = (Contest::of(item, run), &item.methods[0]);
    let (mut lines, mut pairs): (Vec<Line>, Vec<_>) = Default::default();
    for (group, label) in GROUPS {
        let ids = run.record.subjects.iter().flat_map(|subject| {
            subject.groups.get(&group).into_iter().flatten().map(|id| (subject.label(), id.as_str()))
        });
        let ids: HashSet<_> = ids.collect();
        let within = |method: &str| {
            contest.of_method(method).of_episodes(|name: &EpisodeName| ids.contains(&(&name.project, &name.episode)))
        };
        let ours = within(lead);
        for rival in item.baselines.iter().filter(|_| ours.mean().is_some()) {
            lines.push(vec![
                ("Change", Cell::text(label)),
                ("Episodes", Cell::count(ours.values().len())),
                (contest.measure.heading(), Cell::estimate(ours.percent(), 1)),
                ("Against", Cell::text(rival)),
                ("Its score", Cell::percent(within(rival).mean(), 1)),
            ]);
            pairs.push((ours.clone(), within(rival)));
        }
    }
    for (line, comparison) in lines.iter_mut().zip_eq(Comparison::family(&pairs)) {
        line.extend(comparison.into_iter().flat_map(|own| {
            [
                ("Lead", Cell::Estimate(own.difference.scaled(100.0), 1)),
                ("p (Holm)", Cell::P(own.p_holm)),
                ("Result", Cell::Badge(own.result())),
            ]
        }));
    }
    let note = format!(
        "{} Scores of {lead}, on faults seeded in real changes. A name of generic words is used by some test functions but at most 2%, and each of \
         its words by 5% or more. Large changes have one more often, and since a test does use it, that group favours whole names.",
        contest.scope
    );
    (lines, note)
}
