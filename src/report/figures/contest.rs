//! Figures of the methods on one dataset.

use itertools::Itertools;

use super::{Drawn, Request};
use crate::evaluate::bootstrap::Estimate;
use crate::evaluate::nemenyi;
use crate::formats::scores::{Metric, Score};
use crate::report::Run;
use crate::report::analysis::{SIGNIFICANCE, Series};
use crate::report::charts::{Chart, Dots, Line, Lines, Points};
use crate::report::contest::Contest;

/// With a diff, nearly all is over within these.
const FIRST_TESTS: usize = 20;

pub fn detection(item: &Request, run: &Run) -> Drawn {
    let (contest, by_test) = (Contest::of(item, run), item.setting().knows_change());
    let found = |row: &Score, step: usize| match by_test {
        true => Some(f64::from(row.get(Metric::FirstFailureRank)? <= (step + 1) as f64)),
        false => row.get(Metric::FoundBy(step)),
    };
    let line = |(method, _): &(String, Series)| {
        let steps = 0..if by_test { FIRST_TESTS } else { 10 };
        let shares = steps.filter_map(|step| contest.arena.series(method, |row| found(row, step)).mean());
        Line { name: method.clone(), values: shares.map(|share| 100.0 * share).collect(), reference: false }
    };
    let axes = if by_test {
        ["Tests run", "Episodes with a failure (%)"]
    } else {
        ["Tenths of the suite run", "Faults found (%)"]
    };
    let lines = contest.standings.iter().map(line).collect_vec();
    (!lines.is_empty()).then(|| (Chart::Lines(Lines { axes: axes.map(String::from), lines }), contest.scope))
}

pub fn critical_difference(item: &Request, run: &Run) -> Drawn {
    let contest = Contest::of(item, run);
    let scores = contest.standings.iter().map(|own| own.1.by_family().into_values().collect_vec()).collect_vec();
    let ranking = nemenyi::rank(&scores, SIGNIFICANCE)?;
    let rows = contest
        .standings
        .iter()
        .zip(&ranking.mean_ranks)
        .map(|(own, &mean)| (own.0.clone(), Estimate { mean, interval: None }));
    let caption = format!(
        "{} Each method's mean rank over projects; 1 is the best. A bar joins methods that Nemenyi's test cannot tell apart, \
         being within the critical difference of {:.1}.",
        contest.scope, ranking.critical_difference
    );
    let rows = rows.sorted_by(|a, b| a.1.mean.total_cmp(&b.1.mean)).collect();
    let axis = format!("Mean rank by {}", contest.measure.heading().trim_end_matches(" (%)"));
    Some((Chart::Dots(Dots { axis, rows, groups: ranking.groups(), mark: None }), caption))
}

pub fn leads(item: &Request, run: &Run) -> Drawn {
    let (contest, lead) = (Contest::of(item, run), &item.methods[0]);
    let ours = contest.of_method(lead);
    let others = contest.standings.iter().filter(|own| own.0 != *lead);
    let rows =
        others.filter_map(|(method, theirs)| Some((method.clone(), ours.minus(theirs).percent()?))).collect_vec();
    let axis = format!("Lead of {lead}, in points of {}", contest.measure.heading().trim_end_matches(" (%)"));
    let caption = format!("{} Whiskers are 95% intervals of the paired difference, over projects.", contest.scope);
    (!rows.is_empty()).then(|| (Chart::Dots(Dots { axis, rows, groups: Vec::new(), mark: Some(0.0) }), caption))
}

pub fn tradeoff(item: &Request, run: &Run) -> Drawn {
    let contest = Contest::of(item, run);
    let is_timed = contest.standings.iter().all(|own| contest.arena.cost(&own.0).mean().is_some());
    let point = |(method, series): &(String, Series)| {
        let cost =
            if is_timed { contest.arena.cost(method) } else { contest.arena.metric(method, Metric::RankSeconds) };
        Some((method.clone(), (cost.mean()?.max(1e-6), 100.0 * series.mean()?)))
    };
    let cost = if is_timed { "Ranking and tests up to the first failure" } else { "Ranking" };
    let points = contest.standings.iter().filter_map(point).collect_vec();
    let axes = [format!("{cost} (seconds, log scale)"), contest.measure.heading().into()];
    let caption =
        format!("{} Higher and further left is better. Training and mutation are not included.", contest.scope);
    (!points.is_empty()).then_some((Chart::Points(Points { axes, points }), caption))
}
