//! Columns and notes that a study's tables share with a subject's.

use crate::evaluate::mean;
use crate::mutation::adequacy::Measures;
use crate::mutation::coupling::{Coupling, ORDERS};
use crate::mutation::redundancy::share;
use crate::mutation::second_order::{CLASSES, Findings};
use crate::report::table::{Cell, Line};

pub const ADEQUACY: &str = "A branch is an outcome of a whole decision, and a condition's outcomes are those of its simple \
    parts. Def-use counts pairs of a local variable's definition and a use. Mutation coverage counts a time-out as a kill, \
    and leaves out the mutants that are proved equivalent or were not judged; other survivors may be equivalent too.";
pub const FUNNEL: &str = "Only mutants whose infection can be observed: not removed calls, nor mutants of your own. A mutant \
    is infected, or weakly killed, if its expression had another value than the original's in some test. Unexplained mutants \
    were killed with no infection seen, and count as infected.";
pub const SECOND_ORDER: &str = "An SS2OM is a pair of mutants that is killed, but only by tests that kill both parts. Candidates \
    are the pairs with a common killer. Half of a budget is drawn from them evenly, and only that half is classed; the other \
    half goes to pairs with like killers. Of both halves, across minimal are the SS2OMs with parts in different minimal \
    nodes, and beyond minimal those that subsume several minimal nodes.";

pub fn coupling_note() -> String {
    format!(
        "A fault is coupled if some mutant is killed by none but the fault's failing tests, and nearby if such a mutant is in \
         a method that the fault changes; a sample of mutants understates both. The APFDs are means over {ORDERS} random \
         orders, and the correlation is Spearman's between the two over those orders."
    )
}

pub fn adequacy(own: &Measures) -> Line {
    let judged = own.mutants.all as usize;
    vec![
        ("Line (%)", Cell::percent(own.lines.share(), 1)),
        ("Statement (%)", Cell::percent(own.statements.share(), 1)),
        ("Branch (%)", Cell::percent(own.goals.branches.share(), 1)),
        ("Condition (%)", Cell::percent(own.goals.conditions.share(), 1)),
        ("Def-use (%)", Cell::percent(own.goals.def_uses.share(), 1)),
        ("Mutation (%)", Cell::percent(own.mutants.share(), 1)),
        ("Killed", Cell::count(own.mutants.met as usize)),
        ("Not killed", Cell::count(judged - own.mutants.met as usize)),
        ("Equivalent", Cell::count(own.equivalent)),
        ("Not judged", Cell::count_if_any(own.unjudged)),
    ]
}

/// `None` if no infection was observed.
pub fn funnel(Measures { funnel, .. }: &Measures) -> Option<Line> {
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

/// Of one dataset in several subjects.
pub fn coupling(all: &[&Coupling]) -> Line {
    let sum = |of: fn(&Coupling) -> usize| all.iter().map(|own| of(own)).sum();
    let usual = |of: fn(&Coupling) -> Option<f64>| mean(all.iter().filter_map(|own| of(own)));
    vec![
        ("Dataset", Cell::text(&all[0].dataset)),
        ("Faults", Cell::count(sum(|own| own.faults))),
        ("Coupled faults", Cell::count(sum(|own| own.coupled))),
        ("Coupled (%)", Cell::percent(share(sum(|own| own.coupled), sum(|own| own.faults)), 1)),
        ("Nearby (%)", Cell::percent(share(sum(|own| own.coupled_nearby), sum(|own| own.faults)), 1)),
        ("Mutant APFD (%)", Cell::percent(usual(|own| own.mutant_apfd), 1)),
        ("Fault APFD (%)", Cell::percent(usual(|own| Some(own.fault_apfd)), 1)),
        ("Correlation", Cell::number(usual(|own| own.correlation), 2)),
    ]
}

pub fn second_order(all: &[&Findings]) -> Line {
    let sum = |of: &dyn Fn(&Findings) -> usize| all.iter().map(|own| of(own)).sum();
    let mut line = vec![
        ("Candidates", Cell::count_if_any(sum(&|own| own.candidates))),
        ("Pairs run", Cell::count_if_any(sum(&|own| own.run))),
        ("Drawn", Cell::count_if_any(sum(&|own| own.drawn))),
        ("SS2OMs", Cell::count(sum(&|own| own.found))),
    ];
    if all.iter().all(|own| own.classes.len() == CLASSES.len()) {
        line.extend(CLASSES.iter().enumerate().map(|(at, &class)| (class, Cell::count(sum(&|own| own.classes[at])))));
        line.push(("Across minimal", Cell::count(sum(&|own| own.across_minimal))));
        line.push(("Beyond minimal", Cell::count(sum(&|own| own.beyond_minimal))));
    }
    line
}

pub fn headed(heading: &'static str, name: &str, cells: Line) -> Line {
    [vec![(heading, Cell::text(name))], cells].concat()
}
