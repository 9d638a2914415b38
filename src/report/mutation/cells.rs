//! Columns and notes that a study's tables share with a subject's.

use crate::evaluate::mean;
use crate::mutation::adequacy::AdequacyMeasures;
use crate::mutation::coupling::{Coupling, ORDERS};
use crate::mutation::redundancy::share;
use crate::mutation::second_order::{CLASSES, SecondOrderFindings};
use crate::report::table::{Cell, TableRow};

pub const ADEQUACY: &str = "Branch coverage counts the outcomes of whole decisions, and condition coverage those of their \
    simple parts. Def-use coverage counts pairs of a local variable's definition and a use of it. Mutation coverage counts a \
    time-out as a kill, and leaves out the mutants that are proved equivalent or were not judged. Other survivors may be \
    equivalent too.";
pub const FUNNEL: &str = "The table counts only mutants whose infection can be observed, which excludes removed calls and \
    mutants of your own. A mutant is infected, or weakly killed, if in some test its expression had a different value from \
    the original's. Unexplained mutants were killed although no infection was seen, and count as infected.";
pub const SECOND_ORDER: &str = "A strongly subsuming second-order mutant (SS2OM) is a pair of mutants that is killed, but only \
    by tests that kill both parts. Candidates are the pairs whose parts have a killer in common. Half of the budget of pairs \
    is drawn evenly from the candidates, and only that half is divided into the five classes. The other half goes to pairs \
    with similar killers. The last two columns cover both halves: Across minimal counts the SS2OMs with parts in different \
    minimal nodes, and Beyond minimal those that subsume several minimal nodes.";

pub fn coupling_note() -> String {
    format!(
        "A fault is coupled if some mutant is killed only by the fault's failing tests. It is nearby if such a mutant is in \
         a method that the fault changes. With a sample of the mutants, both shares are underestimated. The APFDs are means over \
         {ORDERS} random orders, and the correlation is Spearman's between the two APFDs over those orders."
    )
}

/// Each with its heading.
pub fn coverage_shares(measures: &AdequacyMeasures) -> [(&'static str, Option<f64>); 6] {
    [
        ("Line (%)", measures.lines.share()),
        ("Statement (%)", measures.statements.share()),
        ("Branch (%)", measures.goals.branches.share()),
        ("Condition (%)", measures.goals.conditions.share()),
        ("Def-use (%)", measures.goals.def_uses.share()),
        ("Mutation (%)", measures.mutants.share()),
    ]
}

pub fn adequacy(measures: &AdequacyMeasures) -> TableRow {
    let judged = measures.mutants.all as usize;
    let shares = coverage_shares(measures).map(|(heading, share)| (heading, Cell::percent(share, 1)));
    let counts = [
        ("Killed", Cell::count(measures.mutants.met as usize)),
        ("Not killed", Cell::count(judged - measures.mutants.met as usize)),
        ("Equivalent", Cell::count(measures.equivalent)),
        ("Not judged", Cell::count_if_any(measures.unjudged)),
    ];
    shares.into_iter().chain(counts).collect()
}

/// `None` if no infection was observed.
pub fn funnel(AdequacyMeasures { funnel, .. }: &AdequacyMeasures) -> Option<TableRow> {
    Some(vec![
        ("Mutants", Cell::count(Some(funnel.observed).filter(|&count| count > 0)?)),
        ("Reached", Cell::count(funnel.reached)),
        ("Infected", Cell::count(funnel.infected)),
        ("Propagated", Cell::count(funnel.propagated)),
        ("Weak score (%)", Cell::percent(share(funnel.infected, funnel.observed), 1)),
        ("Strong score (%)", Cell::percent(share(funnel.propagated, funnel.observed), 1)),
        ("Unexplained", Cell::count(funnel.unexplained)),
    ])
}

/// The row of one dataset, over several subjects.
pub fn coupling(all: &[&Coupling]) -> TableRow {
    let sum = |of: fn(&Coupling) -> usize| all.iter().map(|coupling| of(coupling)).sum();
    let mean_of = |of: fn(&Coupling) -> Option<f64>| mean(all.iter().filter_map(|coupling| of(coupling)));
    vec![
        ("Dataset", Cell::text(&all[0].dataset)),
        ("Faults", Cell::count(sum(|coupling| coupling.faults))),
        ("Coupled faults", Cell::count(sum(|coupling| coupling.coupled))),
        ("Coupled (%)", Cell::percent(share(sum(|coupling| coupling.coupled), sum(|coupling| coupling.faults)), 1)),
        (
            "Nearby (%)",
            Cell::percent(share(sum(|coupling| coupling.coupled_nearby), sum(|coupling| coupling.faults)), 1),
        ),
        ("Mutant APFD (%)", Cell::percent(mean_of(|coupling| coupling.mutant_apfd), 1)),
        ("Fault APFD (%)", Cell::percent(mean_of(|coupling| Some(coupling.fault_apfd)), 1)),
        ("Correlation", Cell::number(mean_of(|coupling| coupling.correlation), 2)),
    ]
}

pub fn second_order(all: &[&SecondOrderFindings]) -> TableRow {
    let sum = |of: &dyn Fn(&SecondOrderFindings) -> usize| all.iter().map(|pairs| of(pairs)).sum();
    let mut row = vec![
        ("Candidates", Cell::count_if_any(sum(&|pairs| pairs.candidates))),
        ("Pairs run", Cell::count_if_any(sum(&|pairs| pairs.run))),
        ("Drawn", Cell::count_if_any(sum(&|pairs| pairs.drawn))),
        ("SS2OMs", Cell::count(sum(&|pairs| pairs.found))),
    ];
    if all.iter().all(|pairs| pairs.classes.len() == CLASSES.len()) {
        row.extend(
            CLASSES.iter().enumerate().map(|(at, &class)| (class, Cell::count(sum(&|pairs| pairs.classes[at])))),
        );
        row.push(("Across minimal", Cell::count(sum(&|pairs| pairs.across_minimal))));
        row.push(("Beyond minimal", Cell::count(sum(&|pairs| pairs.beyond_minimal))));
    }
    row
}

/// Puts a column of names in front of the cells.
pub fn named_row(heading: &'static str, name: &str, cells: TableRow) -> TableRow {
    [vec![(heading, Cell::text(name))], cells].concat()
}
