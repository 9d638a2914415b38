//! A paper's figures on subsumption and second-order mutants, and their verdicts.

use globset::{Glob, GlobMatcher};
use itertools::Itertools;

use crate::evaluate::bootstrap;
use crate::mutation::findings::{Analysis, Findings};
use crate::record::mutation_claims::{self, MutationClaim, MutationMeasure};
use crate::report::table::Cell;
use crate::report::tables::Content;
use crate::report::verdicts::rules::{Verdict, level};

/// A share of fewer is too rough to count.
const FEWEST: usize = 30;

impl MutationMeasure {
    /// A count, and for a percentage the whole that it is of. `None` if the subject cannot tell.
    fn of(self, Analysis { counts, pairs, .. }: &Analysis) -> Option<(usize, Option<usize>)> {
        let (graph, pairs) = (Some(counts).filter(|own| own.killed > 0), pairs.as_ref());
        let saved = || Some(counts.mutants - graph?.minimal_mutants);
        Some(match self {
            Self::Sum | Self::Reduction => return None,
            Self::Mutants => (graph?.mutants, None),
            Self::MinimalNodes => (graph?.minimal_nodes, None),
            Self::MinimalMutants => (graph?.minimal_mutants, None),
            Self::Ss2oms => (pairs?.found, None),
            Self::BeyondMinimal => (graph.and(pairs)?.beyond_minimal, None),
            Self::AcrossMinimal => (graph.and(pairs)?.across_minimal, None),
            Self::PairsAhead => ((pairs?.saved >= saved()?).into(), None),
            Self::SavedByGraph => (graph.and(pairs).and(saved())?, Some(counts.mutants)),
            Self::SavedByPairs => (pairs.filter(|own| !own.is_sampled())?.saved, Some(counts.mutants)),
            class => {
                let classes = &pairs?.classes;
                let whole = Some(classes.iter().sum()).filter(|&whole| whole > 0)?;
                (*classes.get(class as usize - Self::SameMinimal as usize)?, Some(whole))
            }
        })
    }
}

impl MutationClaim {
    fn pattern(&self) -> Option<GlobMatcher> {
        Some(Glob::new(self.subjects.as_deref()?).ok()?.compile_matcher())
    }

    /// `papers` match the paper's own subjects.
    fn judge(&self, subjects: &[Analysis], papers: &[GlobMatcher]) -> (Verdict, Cell, String) {
        let exactly = |ours: f64, decimals: usize, basis: String| {
            let holds = (ours - self.printed).abs() <= self.tolerance;
            (Verdict::of(holds), Cell::Number(ours, decimals), basis)
        };
        let pattern = self.pattern();
        let named = subjects.iter().filter(|own| pattern.as_ref().is_none_or(|pattern| pattern.is_match(&own.name)));
        let mut known = named.clone().filter_map(|own| Some((own, self.measure.of(own)?))).collect_vec();
        known.retain(|(own, (_, whole))| {
            let is_other = !papers.iter().any(|pattern| pattern.is_match(&own.name));
            pattern.is_some() || whole.is_none_or(|whole| is_other && whole >= FEWEST)
        });
        let might_catch_up = |Analysis { counts, pairs, .. }: &Analysis| {
            pairs.as_ref().is_some_and(|own| own.is_sampled())
                && counts.killed / 2 >= counts.mutants - counts.minimal_mutants
        };
        let (count, whole) = (known.iter().map(|own| own.1.0).sum::<usize>(), known.iter().map(|own| own.1.1).sum());
        let basis =
            format!("{} of {} subjects", known.len(), if pattern.is_some() { "the paper's" } else { "this study's" });
        match (self.measure, &self.numbers[..], whole) {
            (MutationMeasure::Sum, numbers, _) => exactly(numbers.iter().sum(), 0, "other printed figures".into()),
            (MutationMeasure::Reduction, [before, after], _) => {
                exactly(100.0 * (1.0 - after / before), 2, "other printed figures".into())
            }
            _ if known.is_empty() || pattern.is_some() && known.len() < named.count() => {
                (Verdict::NotComparable, Cell::Empty, "the data for it is unpublished, or not in this run".into())
            }
            (MutationMeasure::PairsAhead, ..) if count == 0 && known.iter().any(|own| might_catch_up(own.0)) => {
                (Verdict::Inconclusive, Cell::count(0), format!("{basis}; more pairs might catch up"))
            }
            (.., None::<usize>) => exactly(count as f64, 0, basis),
            (.., Some(whole)) if pattern.is_some() => exactly(100.0 * count as f64 / whole as f64, 2, basis),
            _ => {
                let shares = known.iter().filter_map(|(own, (part, whole))| {
                    Some((own.family.as_str(), 100.0 * *part as f64 / (*whole)? as f64))
                });
                let ours = bootstrap::estimate(shares);
                let (min, max) = (self.printed - self.tolerance, self.printed + self.tolerance);
                (ours.map_or(Verdict::Inconclusive, |ours| level(ours, min, max)), Cell::estimate(ours, 1), basis)
            }
        }
    }
}

pub(in crate::report) fn verdicts(claims: Option<&mutation_claims::MutationClaims>, findings: &Findings) -> Content {
    let Some(mutation_claims::MutationClaims { source, claims, .. }) = claims else { return Content::default() };
    let papers = claims.iter().filter_map(MutationClaim::pattern).collect_vec();
    let line = |claim: &MutationClaim| {
        let (verdict, ours, basis) = claim.judge(&findings.subjects, &papers);
        let shown = |number: f64| Cell::Number(number, number.to_string().split('.').nth(1).map_or(0, str::len));
        vec![
            ("Claim", Cell::text(&claim.text)),
            ("Verdict", verdict.cell()),
            ("Paper", shown(claim.printed)),
            ("Ours", ours),
            ("Tolerance", shown(claim.tolerance)),
            ("From", Cell::Text(basis)),
        ]
    };
    let note = format!(
        "The claims of {source}. On the paper's own subjects a figure holds within its tolerance. On this study's, a share is the \
         mean over the other subjects that have at least {FEWEST} to share: it holds if that is within the tolerance, and does \
         not if its 95% interval over families is outside."
    );
    (claims.iter().map(line).collect(), note)
}

pub use crate::record::mutation_claims::MutationClaims; // ALIAS
