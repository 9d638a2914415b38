//! One subject's tables of subsumption.

use itertools::Itertools;

use super::cells;
use crate::mutation::redundancy::{self, OperatorSummary, SubsumptionCounts, share};
use crate::mutation::second_order::SecondOrderFindings;
use crate::mutation::subsumption::SubsumptionGraph;
use crate::report::table::{Cell, Table};
use crate::subject::{Subject, TestIndex};

/// The most mutants that a cell lists.
const MOST_IDS: usize = 3;

/// At most `most_tests` of the tests that are a mutant's only killer are listed. A table with nothing to show is left out.
pub fn tables(subject: &Subject, graph: &SubsumptionGraph, most_tests: usize) -> Vec<Table> {
    let all = [
        summary(subject, graph),
        second_order(subject, graph),
        operators(subject, graph),
        sole_killers(subject, graph, most_tests),
    ];
    all.into_iter().filter(|table| !table.columns.is_empty()).collect()
}

fn summary(subject: &Subject, graph: &SubsumptionGraph) -> Table {
    let counts = SubsumptionCounts::of(subject, graph);
    let row = vec![
        ("Mutants", Cell::count(counts.mutants)),
        ("Killers known", Cell::count(counts.killed)),
        ("Unkilled", Cell::count(counts.unkilled)),
        ("Of them equivalent", Cell::count_if_any(counts.equivalent)),
        ("Killers unknown", Cell::count(counts.unknown)),
        ("Nodes", Cell::count(counts.nodes)),
        ("Minimal nodes", Cell::count(counts.minimal_nodes)),
        ("Mutants in them", Cell::count(counts.minimal_mutants)),
        ("Subsuming score (%)", Cell::percent(counts.subsuming_score(counts.minimal_nodes), 1)),
    ];
    let note = "Tests that kill one mutant of each minimal node kill all that the suite kills. The subsuming score is the \
        number of minimal nodes, divided by that number plus the unkilled mutants that are not proved equivalent.";
    Table::new("subsumption", "Subsumption", note.into(), vec![row])
}

fn second_order(subject: &Subject, graph: &SubsumptionGraph) -> Table {
    let row = SecondOrderFindings::of(subject, graph).map(|pairs| {
        [
            cells::second_order(&[&pairs]),
            vec![("Mutants saved (%)", Cell::percent(share(pairs.saved, graph.mutants()), 2))],
        ]
        .concat()
    });
    Table::new("second-order", "Second-order mutants", cells::SECOND_ORDER.into(), row.into_iter().collect())
}

fn operators(subject: &Subject, graph: &SubsumptionGraph) -> Table {
    let row = |operator: OperatorSummary| {
        vec![
            ("Operator", Cell::text(operator.operator)),
            ("Mutants", Cell::count(operator.mutants)),
            ("Killers known", Cell::count(operator.killed)),
            ("In minimal nodes", Cell::count(operator.minimal_mutants)),
            ("Nodes of its own", Cell::count(operator.own_nodes)),
            (
                "Redundant",
                Cell::text(if operator.killed == 0 {
                    "unknown"
                } else if operator.redundant {
                    "yes"
                } else {
                    "no"
                }),
            ),
        ]
    };
    let note = "Without all the redundant operators, every minimal node still has a mutant. That holds for this suite and these mutants.";
    Table::new(
        "operators",
        "Redundant operators",
        note.into(),
        redundancy::operators(subject, graph).into_iter().filter(|_| !graph.nodes.is_empty()).map(row).collect(),
    )
}

fn sole_killers(subject: &Subject, graph: &SubsumptionGraph, most: usize) -> Table {
    let (all, mutants) = (redundancy::sole_killers(graph), subject.mutants.as_deref().unwrap_or_default());
    let row = |&(test, killed): &(TestIndex, &[usize])| {
        let ids = killed
            .iter()
            .take(MOST_IDS)
            .map(|&mutant| mutants[mutant].id.as_str())
            .chain((killed.len() > MOST_IDS).then_some("…"));
        vec![
            ("Test", Cell::text(&subject.tests[test as usize].id)),
            ("Mutants", Cell::count(killed.len())),
            ("Which", Cell::Text({ ids }.join(", "))),
        ]
    };
    let more = (all.len() > most).then(|| format!(" These are {most} of {}; `subsume --json` lists all.", all.len()));
    let note = format!("Without one of these tests, its mutants would survive.{}", more.unwrap_or_default());
    Table::new("sole-killers", "Tests that are a mutant's only killer", note, all.iter().take(most).map(row).collect())
}
