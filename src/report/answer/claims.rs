//! The findings of a study that checks other people's claims or figures, or that analyses mutants.

use crate::mutation::findings::MutationFindings;
use crate::mutation::redundancy::share;
use crate::report::document::Report;
use crate::report::grammar::{counted, listed};
use crate::report::mutation;
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, Table};
use crate::report::tables::reference_matches;
use crate::report::verdicts::rules::ClaimVerdict;

/// Adds them to the report's answer: in front, if the study's first table is about them.
pub fn add_to(report: &mut Report, run: &ScoredRun) {
    let (outline, of_mutants) = (&run.record.outline, run.record.figure_data.mutation.as_ref());
    let mutation_claims = of_mutants.map(|findings| {
        let content = mutation::claims::verdicts(outline.mutation_claims.as_ref(), findings);
        Table::new("", "", content.note, content.rows)
    });
    let mut findings: Vec<String> = report.opening_tables.iter().chain(&mutation_claims).filter_map(verdicts).collect();
    findings.extend(agreement(&reference_matches(run)));
    let answer = &mut report.answer;
    let comes_first = outline.tables.first().is_some_and(|first| !first.kind.shows_scores());
    let at = if comes_first { 0 } else { answer.findings.len() };
    answer.findings.splice(at..at, findings);
    answer.details.extend(of_mutants.and_then(redundancy));
}

fn redundancy(findings: &MutationFindings) -> Option<String> {
    let known = || findings.subjects.iter().map(|subject| &subject.counts).filter(|counts| counts.minimal_nodes > 0);
    let (killed, minimal) = (known().map(|own| own.killed).sum(), known().map(|own| own.minimal_nodes).sum());
    Some(format!(
        "Of the {killed} mutants whose killers are known, a minimal set of {minimal}, or {:.1}%, subsumes all the others.",
        100.0 * share(minimal, killed)?
    ))
}

/// Counts the verdicts in a table of claims.
pub fn verdicts(claims: &Table) -> Option<String> {
    let cells = &claims.columns.iter().find(|column| column.heading == "Verdict")?.cells;
    let words = [
        (ClaimVerdict::Holds, "holds", "hold"),
        (ClaimVerdict::DoesNotHold, "does not hold", "do not hold"),
        (ClaimVerdict::Inconclusive, "is inconclusive", "are inconclusive"),
        (ClaimVerdict::NotComparable, "is not comparable", "are not comparable"),
    ];
    let counts = words.into_iter().filter_map(|(verdict, one, several)| {
        let count = cells.iter().map(Cell::shown).filter(|shown| *shown == verdict.cell().shown()).count();
        (count > 0).then(|| counted(count, one, several))
    });
    Some(format!("Of the paper's {}, {}.", counted(cells.len(), "claim", "claims"), listed(counts)))
}

/// `matches` says of each reference figure whether ours is within its tolerance.
fn agreement(matches: &[bool]) -> Option<String> {
    let matched = matches.iter().filter(|&&is_match| is_match).count();
    let all = counted(matches.len(), "reference figure", "reference figures");
    (!matches.is_empty()).then(|| format!("firstfail matches {matched} of {all}, within their tolerances."))
}
