//! A study's tables of its subjects' mutants.

use indexmap::IndexMap;
use itertools::Itertools;

use super::cells::{self, headed};
use crate::mutation::adequacy::Measures;
use crate::mutation::findings::{Analysis, Findings};
use crate::mutation::redundancy::share;
use crate::report::table::{Cell, Line};
use crate::report::tables::Content;

fn by_row<Lines: IntoIterator<Item = Line>>(findings: &Findings, lines: impl Fn(&[&Analysis]) -> Lines) -> Vec<Line> {
    let mut rows: IndexMap<&str, Vec<&Analysis>> = IndexMap::new();
    findings.subjects.iter().for_each(|own| rows.entry(&own.row).or_default().push(own));
    rows.iter().flat_map(|(row, all)| lines(all).into_iter().map(|cells| headed("Subject", row, cells))).collect()
}

fn measures(all: &[&Analysis]) -> Measures {
    Measures::sum(all.iter().map(|own| &own.measures))
}

pub fn subsumption(findings: &Findings) -> Content {
    let line = |all: &[&Analysis]| {
        let sum = |of: &dyn Fn(&Analysis) -> usize| all.iter().map(|own| of(own)).sum::<usize>();
        let (mutants, nodes) = (sum(&|own| own.counts.mutants), sum(&|own| own.counts.minimal_nodes));
        let without = |left: usize| Cell::percent(share(mutants - left, mutants), 2);
        let mut line =
            vec![("Mutants", Cell::count(mutants)), ("Unknown", Cell::count_if_any(sum(&|own| own.counts.unknown)))];
        if nodes > 0 {
            line.extend([
                ("Killers known", Cell::count(sum(&|own| own.counts.killed))),
                ("Unkilled", Cell::count(sum(&|own| own.counts.unkilled))),
                ("Minimal nodes", Cell::count(nodes)),
                ("In them", Cell::count(sum(&|own| own.counts.minimal_mutants))),
                ("Subsuming score (%)", Cell::percent(share(nodes, nodes + sum(&|own| own.counts.live())), 1)),
                ("Saved by the graph (%)", without(sum(&|own| own.counts.minimal_mutants))),
                ("By a minimal set (%)", without(nodes)),
            ]);
        }
        if let Some(pairs) = all.iter().map(|own| own.pairs.as_ref()).collect::<Option<Vec<_>>>() {
            line.push(("By SS2OMs (%)", Cell::percent(share(pairs.iter().map(|own| own.saved).sum(), mutants), 2)));
            line.push((
                "Greedily (%)",
                Cell::percent(share(pairs.iter().map(|own| own.saved_greedily).sum(), mutants), 2),
            ));
            line.push(("Pairs", Cell::text(if pairs.iter().any(|own| own.is_sampled()) { "sampled" } else { "all" })));
        }
        [line]
    };
    let note = "The graph saves every mutant outside the minimal nodes, the unkilled and the unknown among them, as Diniz counts; \
        a minimal set keeps one mutant of each such node. SS2OMs save one mutant for each pair of a maximum matching, so at \
        most half, or greedily as listed; sampled pairs give a lower bound. The subsuming score is minimal nodes over those and the survivors.";
    (by_row(findings, line), note.into())
}

pub fn second_order(findings: &Findings) -> Content {
    let line = |all: &[&Analysis]| {
        let pairs = all.iter().filter_map(|own| own.pairs.as_ref()).collect_vec();
        (!pairs.is_empty()).then(|| cells::second_order(&pairs))
    };
    (by_row(findings, line), format!("{} Rows with no candidates are published lists.", cells::SECOND_ORDER))
}

pub fn adequacy(findings: &Findings) -> Content {
    let line =
        |all: &[&Analysis]| Some(measures(all)).filter(|own| own.statements.all > 0).as_ref().map(cells::adequacy);
    (by_row(findings, line), cells::ADEQUACY.into())
}

pub fn funnel(findings: &Findings) -> Content {
    (by_row(findings, |all| cells::funnel(&measures(all))), cells::FUNNEL.into())
}

pub fn coupling(findings: &Findings) -> Content {
    let lines = |all: &[&Analysis]| {
        let datasets = all.iter().flat_map(|own| &own.coupling).into_group_map_by(|own| &own.dataset);
        datasets.into_iter().sorted_by_key(|own| own.0).map(|own| cells::coupling(&own.1)).collect_vec()
    };
    (by_row(findings, lines), format!("{} A row of several subjects has their mean.", cells::coupling_note()))
}
