//! Judges a paper's claims by the rules written beside them.

pub(super) mod rules;

use itertools::{Itertools, izip};

use super::Run;
use super::analysis::{Arena, Comparison, Series};
use super::table::{Cell, Line, Table};
use super::tables::decimals;
use crate::formats::scores::Metric;
use crate::record::claims::{BEST_BASELINE, Claim, ClaimRule, Claims};
use rules::{Verdict, level};

/// A verdict with the figures behind it; `None` when the run has none.
type Judged = Option<(Verdict, String)>;

pub fn of_claims(run: &Run) -> Option<Table> {
    let claims = run.record.outline.claims.as_ref().filter(|claims| !claims.claims.is_empty())?;
    let line = |(claim, overall, lockbox): (&Claim, Judged, Judged)| {
        let (verdict, measured) = overall.unwrap_or((Verdict::Inconclusive, "This run has no scores for it.".into()));
        vec![
            ("Claim", Cell::text(&claim.text)),
            ("Verdict", verdict.cell()),
            ("On the lockbox alone", lockbox.map_or(Cell::Empty, |judged| judged.0.cell())),
            ("Measured", Cell::Text(measured)),
        ]
    };
    let lines = izip!(&claims.claims, judge_all(claims, run, false), judge_all(claims, run, true)).map(line);
    let note = "A level holds if our mean is in the claimed range. A lead holds if it is a win, and in range where one is claimed. \
                Either does not hold if our whole interval is outside the range, or at or below zero for a lead. Differences are in APFD points.";
    Some(Table::new(&run.record.outline.verdicts_table_name(), "The paper's claims", note.into(), lines.collect()))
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
    Some(Table::new(&run.record.outline.printed_table_name(), "Each printed APFD", note, lines.collect()))
}

/// Every method that the names may stand for.
fn field(method: &String, against: &[String], claims: &Claims) -> Vec<String> {
    let names = against.iter().chain([method]);
    names.flat_map(|name| if name == BEST_BASELINE { claims.baselines.clone() } else { vec![name.clone()] }).collect()
}

fn resolve<'a>(name: &'a String, arena: &Arena, claims: &'a Claims) -> Option<&'a String> {
    if name == BEST_BASELINE { arena.best(&claims.baselines) } else { Some(name) }
}

/// A claim with what it is about.
struct Trial<'a> {
    claim: &'a Claim,
    arena: Arena<'a>,
    method: &'a String,
    rivals: Vec<&'a String>,
}

/// All comparisons of the table are one family for Holm's correction.
fn judge_all<'a>(claims: &'a Claims, run: &'a Run, lockbox: bool) -> Vec<Judged> {
    let trial = |claim: &'a Claim| {
        let method = claim.method.as_ref()?;
        let mut arena =
            run.scores.arena(claim.setting, claim.dataset.as_deref(), &field(method, &claim.against, claims));
        arena.episodes.retain(|name| !lockbox || run.record.in_lockbox(name));
        let rivals = claim.against.iter().map(|name| resolve(name, &arena, claims)).collect::<Option<_>>()?;
        Some(Trial { claim, method: resolve(method, &arena, claims)?, rivals, arena })
    };
    let trials = claims.claims.iter().map(trial).collect_vec();
    let pairs = trials
        .iter()
        .flatten()
        .flat_map(|trial| trial.rivals.iter().map(|rival| (trial.measure(trial.method), trial.measure(rival))));
    let mut comparisons = Comparison::family(&pairs.collect_vec()).into_iter();
    let judge = |(claim, trial): (&Claim, &Option<Trial>)| {
        let own = comparisons.by_ref().take(trial.as_ref().map_or(0, |trial| trial.rivals.len())).collect_vec();
        match claim.rule {
            ClaimRule::NotComparable | ClaimRule::Clusters if lockbox => None,
            ClaimRule::NotComparable => Some((Verdict::NotComparable, claim.reason.clone()?)),
            ClaimRule::Clusters => clusters(claim.method.as_ref()?, run),
            ClaimRule::Level => trial.as_ref()?.level(),
            // Zeros do not vary.
            ClaimRule::Steadier if trial.as_ref()?.has_failed_rows() => {
                Some((Verdict::Inconclusive, "A method has failed rows.".into()))
            }
            ClaimRule::Beats | ClaimRule::Steadier | ClaimRule::Quicker => {
                trial.as_ref()?.leads(&own.into_iter().collect::<Option<Vec<_>>>()?)
            }
        }
    };
    claims.claims.iter().zip(&trials).map(judge).collect()
}

impl<'a> Trial<'a> {
    fn range(&self) -> (f64, f64) {
        (self.claim.min.unwrap_or(f64::NEG_INFINITY), self.claim.max.unwrap_or(f64::INFINITY))
    }

    fn has_failed_rows(&self) -> bool {
        let failed = |method: &&String| self.arena.series(method, |row| row.error.map(|_| 1.0)).mean().is_some();
        self.rivals.iter().chain([&self.method]).any(failed)
    }

    /// Turned so that higher is better.
    fn measure(&self, method: &str) -> Series<'a> {
        let apfd = self.arena.apfd(method).map(|share| 100.0 * share);
        let centre = apfd.mean().unwrap_or(0.0);
        match self.claim.rule {
            ClaimRule::Quicker => self.arena.metric(method, Metric::RankSeconds).map(|seconds| -1000.0 * seconds),
            ClaimRule::Steadier => apfd.map(|value| -(value - centre).powi(2)),
            _ => apfd,
        }
    }

    fn level(&self) -> Judged {
        let (ours, (min, max)) = (self.measure(self.method).estimate()?, self.range());
        Some((level(ours, min, max), format!("{}: APFD {}", self.method, Cell::Estimate(ours, 1).shown())))
    }

    fn leads(&self, comparisons: &[Comparison]) -> Judged {
        let shown = |(comparison, rival): (&Comparison, &&String)| {
            let (better, size) = (comparison.difference.mean >= 0.0, decimals(self.claim.setting));
            let words = match self.claim.rule {
                ClaimRule::Quicker => ["ms slower than", "ms quicker than"],
                ClaimRule::Steadier => ["more variance than", "less variance than"],
                _ => ["below", "above"],
            };
            let gap = if better { comparison.difference } else { comparison.difference.scaled(-1.0) };
            format!("{} {} {rival}", Cell::Estimate(gap, size).shown(), words[usize::from(better)])
        };
        let (min, max) = self.range();
        let verdict = comparisons.iter().map(|comparison| rules::lead(comparison, min, max)).min()?;
        Some((verdict, format!("{}: {}", self.method, comparisons.iter().zip(&self.rivals).map(shown).join("; "))))
    }
}

fn clusters(method: &str, run: &Run) -> Judged {
    let shown = run.record.exhibits.embeddings.iter().find(|embeddings| embeddings.method == method)?;
    let score = shown.clustering.as_ref()?;
    let measured = format!(
        "{method} on {}: silhouette {:.2}, against {:.2} with shuffled labels (95th percentile {:.2}); it must pass that, and {}.",
        shown.project,
        score.silhouette,
        score.shuffled,
        score.shuffled_high,
        rules::LEAST_SILHOUETTE
    );
    Some((rules::clusters(score), measured))
}
