//! Judges a paper's claims by the rules written beside them.

pub(super) mod rules;

use itertools::{Itertools, izip};

use super::paired::{Comparison, EpisodeValues, SharedEpisodes};
use super::table::{Cell, Table, TableRow};
use super::tables::content::decimals;
use crate::formats::scores::Metric;
use crate::record::claims::{BEST_BASELINE, Claim, ClaimRule, Claims};
use crate::report::scored_run::ScoredRun;
use rules::{ClaimVerdict, level};

struct ClaimResult {
    verdict: ClaimVerdict,
    /// The figures behind the verdict, in words.
    measured: String,
}

pub fn of_claims(run: &ScoredRun) -> Option<Table> {
    let claims = run.record.outline.claims.as_ref().filter(|claims| !claims.claims.is_empty())?;
    let row = |(claim, overall, lockbox): (&Claim, Option<ClaimResult>, Option<ClaimResult>)| {
        let unscored =
            ClaimResult { verdict: ClaimVerdict::Inconclusive, measured: "This run has no scores for it.".into() };
        let ClaimResult { verdict, measured } = overall.unwrap_or(unscored);
        vec![
            ("Claim", Cell::text(&claim.text)),
            ("Verdict", verdict.cell()),
            ("On the lockbox alone", lockbox.map_or(Cell::Empty, |judged| judged.verdict.cell())),
            ("Measured", Cell::Text(measured)),
        ]
    };
    let rows = izip!(&claims.claims, judge_all(claims, run, false), judge_all(claims, run, true)).map(row);
    let note = "A claimed APFD holds if our mean is in the claimed range. A claimed lead holds if it is a win, and is in the \
                claimed range if there is one. A claim does not hold if our whole interval is outside its range, or if the \
                whole interval of a lead is at or below zero. Differences are in APFD points.";
    Some(Table::new(&run.record.outline.verdicts_table_name(), "The paper's claims", note.into(), rows.collect()))
}

pub fn of_printed(run: &ScoredRun) -> Option<Table> {
    let claims = run.record.outline.claims.as_ref().filter(|claims| !claims.printed.is_empty())?;
    let rows = claims.printed.iter().filter_map(|printed| -> Option<TableRow> {
        let (paper, shared) = (
            printed.apfd?,
            run.scores.shared_episodes(
                printed.setting,
                printed.dataset.as_deref(),
                &possible_methods(&printed.method, &[], claims),
            ),
        );
        let ours = resolve(&printed.method, &shared, claims).and_then(|method| shared.apfd(method).percent());
        let verdict = ours
            .map_or(ClaimVerdict::Inconclusive, |ours| level(ours, paper - claims.tolerance, paper + claims.tolerance));
        Some(vec![
            ("Dataset", Cell::text(printed.dataset.as_deref().unwrap_or("all"))),
            ("Method", Cell::text(&printed.method)),
            ("APFD (%)", Cell::estimate(ours, 1)),
            ("Paper APFD (%)", Cell::Number(paper, 1)),
            ("Verdict", verdict.cell()),
        ])
    });
    let note = format!(
        "A figure holds if our mean is within {} points of it, and does not hold if our whole interval is further from it than that.",
        claims.tolerance
    );
    Some(Table::new(&run.record.outline.printed_table_name(), "Each printed APFD", note, rows.collect()))
}

/// Every method that the names may stand for.
fn possible_methods(method: &String, against: &[String], claims: &Claims) -> Vec<String> {
    let names = against.iter().chain([method]);
    names.flat_map(|name| if name == BEST_BASELINE { claims.baselines.clone() } else { vec![name.clone()] }).collect()
}

fn resolve<'a>(name: &'a String, shared: &SharedEpisodes, claims: &'a Claims) -> Option<&'a String> {
    if name == BEST_BASELINE { shared.best(&claims.baselines) } else { Some(name) }
}

/// A claim with the methods and the episodes that it is about.
struct ClaimScope<'a> {
    claim: &'a Claim,
    shared: SharedEpisodes<'a>,
    method: &'a String,
    rivals: Vec<&'a String>,
}

/// Holm's correction covers all comparisons of the table. A claim for which the run has no scores gives `None`.
fn judge_all<'a>(claims: &'a Claims, run: &'a ScoredRun, lockbox_only: bool) -> Vec<Option<ClaimResult>> {
    let scope = |claim: &'a Claim| {
        let method = claim.method.as_ref()?;
        let mut shared = run.scores.shared_episodes(
            claim.setting,
            claim.dataset.as_deref(),
            &possible_methods(method, &claim.against, claims),
        );
        shared.episodes.retain(|name| !lockbox_only || run.record.in_lockbox(name));
        let rivals = claim.against.iter().map(|name| resolve(name, &shared, claims)).collect::<Option<_>>()?;
        Some(ClaimScope { claim, method: resolve(method, &shared, claims)?, rivals, shared })
    };
    let scopes = claims.claims.iter().map(scope).collect_vec();
    let pairs = scopes.iter().flatten().flat_map(|scope| {
        scope.rivals.iter().map(|rival| (scope.compared_values(scope.method), scope.compared_values(rival)))
    });
    let mut comparisons = Comparison::holm_corrected(&pairs.collect_vec()).into_iter();
    let judge = |(claim, scope): (&Claim, &Option<ClaimScope>)| {
        let of_claim = comparisons.by_ref().take(scope.as_ref().map_or(0, |scope| scope.rivals.len())).collect_vec();
        match claim.rule {
            ClaimRule::NotComparable | ClaimRule::Clusters if lockbox_only => None,
            ClaimRule::NotComparable => {
                Some(ClaimResult { verdict: ClaimVerdict::NotComparable, measured: claim.reason.clone()? })
            }
            ClaimRule::Clusters => clusters(claim.method.as_ref()?, run),
            ClaimRule::Level => scope.as_ref()?.level(),
            // Failed rows all score zero, which would pass for low variance.
            ClaimRule::Steadier if scope.as_ref()?.has_failed_rows() => {
                Some(ClaimResult { verdict: ClaimVerdict::Inconclusive, measured: "A method has failed rows.".into() })
            }
            ClaimRule::Beats | ClaimRule::Steadier | ClaimRule::Quicker => {
                scope.as_ref()?.leads(&of_claim.into_iter().collect::<Option<Vec<_>>>()?)
            }
        }
    };
    claims.claims.iter().zip(&scopes).map(judge).collect()
}

impl<'a> ClaimScope<'a> {
    fn range(&self) -> (f64, f64) {
        (self.claim.min.unwrap_or(f64::NEG_INFINITY), self.claim.max.unwrap_or(f64::INFINITY))
    }

    fn has_failed_rows(&self) -> bool {
        let failed = |method: &&String| self.shared.series(method, |row| row.error.map(|_| 1.0)).mean().is_some();
        self.rivals.iter().chain([&self.method]).any(failed)
    }

    /// What the claim compares, with its sign chosen so that higher is better.
    fn compared_values(&self, method: &str) -> EpisodeValues<'a> {
        let apfd = self.shared.apfd(method).map(|share| 100.0 * share);
        let centre = apfd.mean().unwrap_or(0.0);
        match self.claim.rule {
            ClaimRule::Quicker => self.shared.metric(method, Metric::RankSeconds).map(|seconds| -1000.0 * seconds),
            ClaimRule::Steadier => apfd.map(|value| -(value - centre).powi(2)),
            _ => apfd,
        }
    }

    fn level(&self) -> Option<ClaimResult> {
        let (ours, (min, max)) = (self.compared_values(self.method).estimate()?, self.range());
        let measured = format!("{}: APFD {}", self.method, Cell::Estimate(ours, 1).shown());
        Some(ClaimResult { verdict: level(ours, min, max), measured })
    }

    fn leads(&self, comparisons: &[Comparison]) -> Option<ClaimResult> {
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
        let differences = comparisons.iter().zip(&self.rivals).map(shown).join("; ");
        Some(ClaimResult { verdict, measured: format!("{}: {differences}", self.method) })
    }
}

fn clusters(method: &str, run: &ScoredRun) -> Option<ClaimResult> {
    let shown = run.record.figure_data.embeddings.iter().find(|embeddings| embeddings.method == method)?;
    let score = shown.clustering.as_ref()?;
    let measured = format!(
        "{method} on {}: silhouette {:.2}, against {:.2} with shuffled labels (95th percentile {:.2}). The claim needs a silhouette above that percentile, and of at least {}.",
        shown.project,
        score.silhouette,
        score.shuffled,
        score.shuffled_high,
        rules::LEAST_SILHOUETTE
    );
    Some(ClaimResult { verdict: rules::clusters(score), measured })
}
