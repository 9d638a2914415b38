//! A study's tables of its subjects' mutants.

use indexmap::IndexMap;
use itertools::Itertools;

use super::cells::{self, named_row};
use crate::mutation::adequacy::AdequacyMeasures;
use crate::mutation::findings::{MutationFindings, SubjectAnalysis};
use crate::mutation::redundancy::share;
use crate::report::table::{Cell, TableRow};
use crate::report::tables::content::TableContent;

/// The rows that `rows_of` makes for each group of subjects, with the group's name in front.
fn by_group<Rows: IntoIterator<Item = TableRow>>(
    findings: &MutationFindings,
    rows_of: impl Fn(&[&SubjectAnalysis]) -> Rows,
) -> Vec<TableRow> {
    let mut groups: IndexMap<&str, Vec<&SubjectAnalysis>> = IndexMap::new();
    findings.subjects.iter().for_each(|subject| groups.entry(&subject.row).or_default().push(subject));
    groups
        .iter()
        .flat_map(|(name, all)| rows_of(all).into_iter().map(|cells| named_row("Subject", name, cells)))
        .collect()
}

fn measures(all: &[&SubjectAnalysis]) -> AdequacyMeasures {
    AdequacyMeasures::sum(all.iter().map(|subject| &subject.measures))
}

pub fn subsumption(findings: &MutationFindings) -> TableContent {
    let row = |all: &[&SubjectAnalysis]| {
        let sum = |of: &dyn Fn(&SubjectAnalysis) -> usize| all.iter().map(|subject| of(subject)).sum::<usize>();
        let (mutants, nodes) = (sum(&|subject| subject.counts.mutants), sum(&|subject| subject.counts.minimal_nodes));
        let without = |left: usize| Cell::percent(share(mutants - left, mutants), 2);
        let mut row = vec![
            ("Mutants", Cell::count(mutants)),
            ("Unknown", Cell::count_if_any(sum(&|subject| subject.counts.unknown))),
        ];
        if nodes > 0 {
            row.extend([
                ("Killers known", Cell::count(sum(&|subject| subject.counts.killed))),
                ("Unkilled", Cell::count(sum(&|subject| subject.counts.unkilled))),
                ("Minimal nodes", Cell::count(nodes)),
                ("In them", Cell::count(sum(&|subject| subject.counts.minimal_mutants))),
                ("Subsuming score (%)", Cell::percent(share(nodes, nodes + sum(&|subject| subject.counts.live())), 1)),
                ("Saved by the graph (%)", without(sum(&|subject| subject.counts.minimal_mutants))),
                ("By a minimal set (%)", without(nodes)),
            ]);
        }
        if let Some(pairs) = all.iter().map(|subject| subject.pairs.as_ref()).collect::<Option<Vec<_>>>() {
            row.push(("By SS2OMs (%)", Cell::percent(share(pairs.iter().map(|pairs| pairs.saved).sum(), mutants), 2)));
            row.push((
                "Greedily (%)",
                Cell::percent(share(pairs.iter().map(|pairs| pairs.saved_greedily).sum(), mutants), 2),
            ));
            row.push((
                "Pairs",
                Cell::text(if pairs.iter().any(|pairs| pairs.is_sampled()) { "sampled" } else { "all" }),
            ));
        }
        [row]
    };
    let note = "As in Diniz's count, the graph saves every mutant outside the minimal nodes, including the unkilled and the \
        unknown ones. A minimal set keeps one mutant of each minimal node. SS2OMs save one mutant for each pair in a maximum \
        matching, and so at most half of the mutants. The column Greedily takes the pairs in their listed order instead. \
        Where pairs were sampled, these savings are lower bounds. The subsuming score is the number of minimal nodes divided \
        by the number of minimal nodes and survivors.";
    TableContent { rows: by_group(findings, row), note: note.into() }
}

pub fn second_order(findings: &MutationFindings) -> TableContent {
    let row = |all: &[&SubjectAnalysis]| {
        let pairs = all.iter().filter_map(|subject| subject.pairs.as_ref()).collect_vec();
        (!pairs.is_empty()).then(|| cells::second_order(&pairs))
    };
    TableContent {
        rows: by_group(findings, row),
        note: format!("{} Rows with no candidates come from published lists of SS2OMs.", cells::SECOND_ORDER),
    }
}

pub fn adequacy(findings: &MutationFindings) -> TableContent {
    let row = |all: &[&SubjectAnalysis]| {
        Some(measures(all)).filter(|measures| measures.statements.all > 0).as_ref().map(cells::adequacy)
    };
    TableContent { rows: by_group(findings, row), note: cells::ADEQUACY.into() }
}

pub fn funnel(findings: &MutationFindings) -> TableContent {
    TableContent { rows: by_group(findings, |all| cells::funnel(&measures(all))), note: cells::FUNNEL.into() }
}

pub fn coupling(findings: &MutationFindings) -> TableContent {
    let rows = |all: &[&SubjectAnalysis]| {
        let datasets = all.iter().flat_map(|subject| &subject.coupling).into_group_map_by(|coupling| &coupling.dataset);
        datasets.into_iter().sorted_by_key(|&(dataset, _)| dataset).map(|(_, all)| cells::coupling(&all)).collect_vec()
    };
    TableContent {
        rows: by_group(findings, rows),
        note: format!("{} A row that covers several subjects shows their mean.", cells::coupling_note()),
    }
}
