//! The kinds of table that a study can ask for.

mod agreement;
mod best_values;
mod comparison;
pub mod content;
mod definitions;
mod details;
pub mod headings;
mod leaderboard;
mod lexical;
mod many_methods;
mod other_methods;
mod overview;
mod paper;
mod sweep;

use super::scored_run::ScoredRun;
use super::table::Table;
use super::{metric_notes, mutation};
use crate::mutation::findings::MutationFindings;
use crate::record::outline::TableKind;
use content::{TableContent, TableItem};

pub use agreement::matches as reference_matches;
pub use many_methods::friedman_sentence;
pub use paper::against_best;

pub fn make(item: &TableItem, run: &ScoredRun) -> Table {
    let none = MutationFindings::default();
    let findings = run.record.figure_data.mutation.as_ref().unwrap_or(&none);
    let TableContent { rows, note } = match item.kind {
        TableKind::Methods => paper::methods(item, run),
        TableKind::Datasets => paper::datasets(item, run),
        TableKind::Ablation => paper::ablation(item, run),
        TableKind::Comparison => comparison::comparison(item, run),
        TableKind::Ranking => comparison::ranking(item, run),
        TableKind::Friedman => many_methods::friedman(item, run),
        TableKind::ScottKnott => many_methods::scott_knott(item, run),
        TableKind::Sweep => sweep::trials(item, run),
        TableKind::Discovery => details::discovery(item, run),
        TableKind::Costs => details::costs(item, run),
        TableKind::Subjects => details::subjects(run),
        TableKind::Leaderboard => leaderboard::leaderboard(item, run),
        TableKind::Projects => leaderboard::projects(item, run),
        TableKind::Overview => overview::overview(item, run),
        TableKind::Immediacy => lexical::immediacy(item, run),
        TableKind::Changes => lexical::changes(item, run),
        TableKind::Subsumption => mutation::study::subsumption(findings),
        TableKind::SecondOrder => mutation::study::second_order(findings),
        TableKind::MutationClaims => mutation::claims::verdicts(run.record.outline.mutation_claims.as_ref(), findings),
        TableKind::Adequacy => mutation::study::adequacy(findings),
        TableKind::Funnel => mutation::study::funnel(findings),
        TableKind::Coupling => mutation::study::coupling(findings),
        TableKind::Prediction => mutation::prediction::models(findings),
        TableKind::PredictionByProject => mutation::prediction::projects(findings),
        TableKind::Releases => mutation::prediction::releases(findings),
        TableKind::MutationCost => mutation::cost::table(item, run, findings),
        TableKind::Agreement => agreement::summary(run),
        TableKind::Misses => agreement::each(run, true),
        TableKind::References => agreement::each(run, false),
        TableKind::OtherMethods => other_methods::beside_ours(item, run),
    };
    #[cfg(test)]
    for (heading, _) in rows.iter().flatten() {
        assert!(headings::of(item).contains(heading), "headings.rs lacks `{heading}` for {:?}", item.kind);
    }
    let note = if item.kind.shows_scores() { metric_notes::appended_to(note, item, run) } else { note };
    let mut table = Table::new(&item.name, item.title(), note, rows);
    table.columns.iter_mut().for_each(|column| column.definition = definitions::of(column.heading, item, run));
    if pools_both_halves(&table, item, run) {
        table.note += " Figures pool the development data and the lockbox, unless their heading names the lockbox.";
    }
    best_values::with_directions(table, item, run).with_columns(&item.columns)
}

/// The note must say so, since a paper may show the table without the lockbox's columns.
fn pools_both_halves(table: &Table, item: &TableItem, run: &ScoredRun) -> bool {
    item.kind.shows_scores()
        && item.kind != TableKind::Projects
        && table.columns.iter().any(|column| column.heading.starts_with(headings::LOCKBOX))
        && run.record.subjects.iter().any(|subject| !subject.lockbox)
}
