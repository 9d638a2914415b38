//! Tables of one method against all its rivals.

use itertools::Itertools;

use super::{Content, Request, decimals, in_lockbox};
use crate::evaluate::mean;
use crate::formats::scores::{EpisodeName, Metric};
use crate::record::outline::ComparedMetric;
use crate::report::Run;
use crate::report::analysis::{Comparison, Series};
use crate::report::contest::Contest;
use crate::report::table::{Cell, Line};

pub fn leaderboard(item: &Request, run: &Run) -> Content {
    let (contest, lead, places) = (Contest::of(item, run), &item.methods[0], decimals(item.setting()));
    let ours = contest.of_method(lead);
    let rivals = contest.standings.iter().filter(|own| own.0 != *lead);
    let mut comparisons =
        Comparison::family(&rivals.map(|own| (ours.clone(), own.1.clone())).collect_vec()).into_iter();
    let other = if contest.measure == ComparedMetric::Apfd { ComparedMetric::Apfdc } else { ComparedMetric::Apfd };
    let line = |(method, series): &(String, Series)| {
        let mut line: Line = vec![
            ("Method", Cell::text(method)),
            (contest.measure.heading(), Cell::estimate(series.percent(), places)),
            ("Lockbox", Cell::percent(in_lockbox(series, run).mean(), places)),
        ];
        if let Some(comparison) = (method != lead).then(|| comparisons.next()).flatten().flatten() {
            let leads = ours.minus(series);
            let count = |sign: f64| leads.by_family().values().filter(|&lead| sign * lead > 1e-12).count();
            line.extend([
                ("Lead", Cell::Estimate(comparison.difference.scaled(100.0), places)),
                ("Lockbox lead", Cell::percent(in_lockbox(&leads, run).mean(), places)),
                ("p (Holm)", Cell::P(comparison.p_holm)),
                ("A12", Cell::Number(comparison.a12, 2)),
                ("Projects won", Cell::count(count(1.0))),
                ("Projects lost", Cell::count(count(-1.0))),
                ("Result", Cell::Badge(comparison.result())),
            ]);
        }
        let mean_of = |metric: Metric| contest.arena.metric(method, metric).mean();
        let trainings = run.record.trainings_of(method, item.setting()).map(|training| training.seconds);
        line.extend([
            (other.heading(), Cell::percent(mean_of(other.metric()), places)),
            ("First failure (s)", Cell::number(mean_of(Metric::FirstFailureSeconds), 3)),
            ("Ranking (s)", Cell::number(mean_of(Metric::RankSeconds), 3)),
            ("Training (s)", Cell::number(mean(trainings), 1)),
        ]);
        line
    };
    let note = format!(
        "{} From Lead to Result, each row says how {lead} fares against that method. Training is per model, on one thread.",
        contest.scope
    );
    (contest.standings.iter().map(line).collect(), note)
}

/// The lockbox's projects make one row, since it shows only totals.
pub fn projects(item: &Request, run: &Run) -> Content {
    let (contest, lead, places) = (Contest::of(item, run), &item.methods[0], decimals(item.setting()));
    let open = run
        .record
        .subjects
        .iter()
        .filter(|subject| !subject.lockbox)
        .map(|subject| subject.label())
        .sorted()
        .dedup()
        .collect_vec();
    let line = |project: Option<&str>| {
        let is_its =
            |name: &EpisodeName| project.map_or(!open.contains(&name.project.as_str()), |own| own == name.project);
        let ours = contest.of_method(lead).of_episodes(is_its);
        let rivals =
            contest.standings.iter().filter(|own| own.0 != *lead).map(|own| (&own.0, own.1.of_episodes(is_its)));
        let (best, rival, theirs) =
            rivals.filter_map(|(name, own)| Some((own.mean()?, name, own))).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let leads = ours.minus(&theirs);
        Some(vec![
            ("Project", Cell::text(project.unwrap_or("the lockbox's, together"))),
            ("Episodes", Cell::count(ours.values().len())),
            (contest.measure.heading(), Cell::percent(Some(ours.mean()?), places)),
            ("Best rival", Cell::text(rival)),
            ("Its score", Cell::percent(Some(best), places)),
            ("Lead", Cell::percent(leads.mean(), places)),
            ("Lockbox lead", Cell::percent(in_lockbox(&leads, run).mean(), places)),
        ])
    };
    let note = format!(
        "{} {lead} against the rival that turned out best in each row, which favours the rivals.",
        contest.scope
    );
    (open.iter().copied().map(Some).chain([None]).filter_map(line).collect(), note)
}
