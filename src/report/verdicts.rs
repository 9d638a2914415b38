//! Judges a paper's claims by the rules written beside them.

use itertools::Itertools;

use super::Run;
use super::analysis::{Arena, Comparison};
use super::claims::{BEST_BASELINE, Claim, Claims, Rule};
use super::table::{Cell, Line, Table};
use crate::evaluate::bootstrap::Estimate;
use crate::formats::scores::Metric;

pub const TABLES: [&str; 2] = ["verdicts", "printed"];

/// A claim with several parts gets the worst of their verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    DoesNotHold,
    Inconclusive,
    Holds,
    NotComparable,
}

impl Verdict {
    fn cell(self) -> Cell {
        Cell::Badge(["does not hold", "inconclusive", "holds", "not comparable"][self as usize])
    }
}

pub fn of_claims(run: &Run) -> Option<Table> {
    let claims = run.record.outline.claims.as_ref().filter(|claims| !claims.claims.is_empty())?;
    let line = |claim: &Claim| {
        let (verdict, measured) =
            judge(claim, claims, run).unwrap_or((Verdict::Inconclusive, "This run has no scores for it.".into()));
        vec![("Claim", Cell::text(&claim.text)), ("Verdict", verdict.cell()), ("Measured", Cell::Text(measured))]
    };
    let note = "A level holds if our mean is in the claimed range. A lead holds if it is a win, and in range where one is claimed. \
                Either does not hold if our whole interval is outside the range, or at or below zero for a lead. Differences are in APFD points.";
    Some(Table::new(TABLES[0], "The paper's claims", note.into(), claims.claims.iter().map(line).collect()))
}

pub fn of_printed(run: &Run) -> Option<Table> {
    let claims = run.record.outline.claims.as_ref().filter(|claims| !claims.printed.is_empty())?;
    let lines = claims.printed.iter().filter_map(|printed| -> Option<Line> {
        let (paper, arena) = (
            printed.apfd?,
            run.scores.arena(printed.setting, printed.dataset.as_deref(), &field(&printed.method, &[], claims)),
        );
        let ours = resolve(&printed.method, &arena, claims).and_then(|method| arena.apfd(method).percent());
        let verdict =
            ours.map_or(Verdict::Inconclusive, |ours| level(ours, paper - claims.tolerance, paper + claims.tolerance));
        Some(vec![
            ("Dataset", Cell::text(printed.dataset.as_deref().unwrap_or("all"))),
            ("Method", Cell::text(&printed.method)),
            ("APFD (%)", Cell::estimate(ours, 1)),
            ("Paper APFD (%)", Cell::Number(paper, 1)),
            ("Verdict", verdict.cell()),
        ])
    });
    let note = format!(
        "A figure holds if our mean is within {} points of it, and does not hold if our whole interval is further off, above or below.",
        claims.tolerance
    );
    Some(Table::new(TABLES[1], "Each printed APFD", note, lines.collect()))
}

/// Every method that the names may stand for.
fn field(method: &String, against: &[String], claims: &Claims) -> Vec<String> {
    let names = against.iter().chain([method]);
    names.flat_map(|name| if name == BEST_BASELINE { claims.baselines.clone() } else { vec![name.clone()] }).collect()
}

fn resolve<'a>(name: &'a String, arena: &Arena, claims: &'a Claims) -> Option<&'a String> {
    if name == BEST_BASELINE { arena.best(&claims.baselines) } else { Some(name) }
}

fn judge(claim: &Claim, claims: &Claims, run: &Run) -> Option<(Verdict, String)> {
    if claim.rule == Rule::NotComparable {
        return Some((Verdict::NotComparable, claim.reason.clone().unwrap_or_default()));
    }
    let arena = run.scores.arena(
        claim.setting,
        claim.dataset.as_deref(),
        &field(claim.method.as_ref()?, &claim.against, claims),
    );
    let method = resolve(claim.method.as_ref()?, &arena, claims)?;
    let (min, max) = (claim.min.unwrap_or(f64::NEG_INFINITY), claim.max.unwrap_or(f64::INFINITY));
    if claim.rule == Rule::Level {
        let ours = arena.apfd(method).percent()?;
        return Some((level(ours, min, max), format!("{method}: APFD {}", Cell::Estimate(ours, 1).shown())));
    }
    if claim.rule == Rule::Clusters {
        return clusters(method, run);
    }
    // Each measure is turned so that higher is better.
    let (measure, unit) = (
        |method: &str| match claim.rule {
            Rule::Quicker => arena.metric(method, Metric::RankSeconds).map(|seconds| -1000.0 * seconds),
            Rule::Steadier => {
                let apfd = arena.apfd(method).map(|share| 100.0 * share);
                let centre = apfd.mean().unwrap_or(0.0);
                apfd.map(|value| -(value - centre).powi(2))
            }
            _ => arena.apfd(method).map(|share| 100.0 * share),
        },
        match claim.rule {
            Rule::Quicker => " ms less than",
            Rule::Steadier => " less variance than",
            _ => " over",
        },
    );
    let rivals: Vec<&String> = claim.against.iter().map(|name| resolve(name, &arena, claims)).collect::<Option<_>>()?;
    let pairs = rivals.iter().map(|rival| (measure(method), measure(rival))).collect_vec();
    let comparisons: Vec<Comparison> = Comparison::family(&pairs).into_iter().collect::<Option<_>>()?;
    let decimals = if claim.setting.knows_change() { 2 } else { 1 };
    let mut shown = comparisons.iter().zip(rivals).map(|(comparison, rival)| {
        let sign = if comparison.difference.mean < 0.0 { "" } else { "+" };
        format!("{sign}{}{unit} {rival}", Cell::Estimate(comparison.difference, decimals).shown())
    });
    Some((
        comparisons.iter().map(|comparison| lead(comparison, min, max)).min()?,
        format!("{method}: {}", shown.join("; ")),
    ))
}

fn level(ours: Estimate, min: f64, max: f64) -> Verdict {
    match ours.interval {
        Some((low, high)) if high < min || low > max => Verdict::DoesNotHold,
        Some(_) if (min..=max).contains(&ours.mean) => Verdict::Holds,
        _ => Verdict::Inconclusive,
    }
}

fn lead(comparison: &Comparison, min: f64, max: f64) -> Verdict {
    let win = match comparison.difference.interval {
        Some((_, high)) if high <= 0.0 => Verdict::DoesNotHold,
        _ if comparison.wins() => Verdict::Holds,
        _ => Verdict::Inconclusive,
    };
    win.min(level(comparison.difference, min, max))
}

fn clusters(method: &str, run: &Run) -> Option<(Verdict, String)> {
    let shown = run.record.exhibits.embeddings.iter().find(|embeddings| embeddings.method == method)?;
    let score = shown.clustering.as_ref()?;
    let verdict = match score.silhouette {
        silhouette if silhouette <= score.shuffled_high => Verdict::DoesNotHold,
        silhouette if silhouette < 0.25 => Verdict::Inconclusive,
        _ => Verdict::Holds,
    };
    let measured = format!(
        "{method} on {}: silhouette {:.2}, against {:.2} with shuffled labels (95th percentile {:.2}); it must pass that, and 0.25.",
        shown.project, score.silhouette, score.shuffled, score.shuffled_high
    );
    Some((verdict, measured))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{DoesNotHold, Holds, Inconclusive};
    use super::*;
    use crate::evaluate::wilcoxon::SignedRank;

    fn around(mean: f64) -> Estimate {
        Estimate { mean, interval: Some((mean - 3.0, mean + 3.0)) }
    }

    #[test]
    fn a_level_needs_the_mean_to_hold_and_the_interval_to_fail() {
        let verdicts = [80.0, 85.0, 88.0, 92.0, 95.0].map(|mean| level(around(mean), 87.0, 91.0));
        assert_eq!(verdicts, [DoesNotHold, Inconclusive, Holds, Inconclusive, DoesNotHold]);
        assert_eq!(level(Estimate { mean: 88.0, interval: None }, 87.0, 91.0), Inconclusive);
    }

    #[test]
    fn a_lead_needs_a_win_of_the_claimed_size() {
        let judged = |mean, p, min| {
            let test = SignedRank { nonzero: 9, statistic: 0.0, p };
            lead(&Comparison { pairs: 9, difference: around(mean), test, p_holm: p, a12: 0.5 }, min, f64::INFINITY)
        };
        assert_eq!(
            [judged(4.0, 0.01, 0.0), judged(4.0, 0.2, 0.0), judged(2.0, 0.01, 0.0)],
            [Holds, Inconclusive, Inconclusive]
        );
        assert_eq!([judged(-3.5, 0.2, f64::NEG_INFINITY), judged(4.0, 0.01, 8.0)], [DoesNotHold, DoesNotHold]);
    }
}
