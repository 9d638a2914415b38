//! The paper's claims and our own targets, each judged by a fixed rule.

use itertools::Itertools;

use crate::evaluate::bootstrap::{self, Estimate};
use crate::mutation::redundancy::share;
use crate::record::healing::{CHECKLIST, FRESH, FULL, NONE, Paper, REAL, Record, Score, TABLE};
use crate::report::table::{Cell, Line, Table};
use crate::report::verdicts::rules::Verdict;

const NOTE: &str = "A claim with an interval holds if all of the 95% interval meets it, and does not hold if none does. Intervals \
    resample projects. Savings are per run with a failure, on the real suites, and leave out diagnosis unless they name it. \
    The real tests all pass in their suites' own orders, so any method that may restore that order heals nearly all: `checklist` is the \
    rival that matters. The full system alone remembers culprits, so its savings are not the GCN's alone.";

type Measure = fn(&Score) -> f64;

fn line(claim: String, ours: Cell, verdict: Verdict) -> Line {
    vec![("Claim", Cell::Text(claim)), ("Ours", ours), ("Verdict", verdict.cell())]
}

fn above(claim: String, ours: Option<Estimate>, bar: f64) -> Line {
    let ends = ours.and_then(|own| own.interval);
    let holds = ends.and_then(|(low, high)| (low > bar || high <= bar).then_some(low > bar));
    line(claim, Cell::estimate(ours, 2), holds.map_or(Verdict::Inconclusive, Verdict::of))
}

fn counted(claim: &str, ours: usize, holds: bool) -> Line {
    line(claim.into(), Cell::count(ours), Verdict::of(holds))
}

fn of_paper(record: &Record, paper: &Paper) -> Vec<Line> {
    let fewer = |at: usize| 100.0 * (1.0 - paper.failures[at] / paper.failures[0]);
    let left = |method| record.all(method).total(|own| own.left);
    let dollars = |method| record.cost(paper, method).map(|own| own[2]);
    let modelled = |at: usize| (paper.pipeline * paper.reruns[at] + paper.developers * paper.debugging[at]) / 100.0;
    vec![
        above(
            format!("Paper: the full system leaves {:.0}% fewer flaky failures", fewer(2)),
            record.all(FULL).healed(),
            fewer(2),
        ),
        above(
            "The same, on the real tests alone".into(),
            record.runs(FULL, |own| own.dataset == REAL).healed(),
            fewer(2),
        ),
        above(
            format!("Paper: a language model and RL leave {:.0}% fewer", fewer(1)),
            record.all(TABLE).healed(),
            fewer(1),
        ),
        above(
            "Paper: the full system leaves fewer than they do (failures saved)".into(),
            record.saving(TABLE, |own| own.left as f64),
            0.0,
        ),
        line(
            "Paper: it leaves 60% fewer than they do (all runs pooled)".into(),
            Cell::percent(share(left(FULL), left(TABLE)).map(|own| 1.0 - own), 1),
            Verdict::NotComparable,
        ),
        line(
            "Paper: the cost falls by 90%, on its own rates".into(),
            Cell::percent(dollars(FULL).zip(dollars(NONE)).map(|own| 1.0 - own.0 / own.1), 1),
            Verdict::NotComparable,
        ),
        line(
            format!("Paper: its rates give ${} without the graph", paper.dollars[1]),
            Cell::Number(modelled(1), 0),
            Verdict::of((modelled(1) - paper.dollars[1]).abs() < 5.0),
        ),
    ]
}

pub fn table(record: &Record) -> Table {
    let mut lines = record.manifest.paper.iter().flat_map(|paper| of_paper(record, paper)).collect_vec();
    let measures: [(&str, Measure); 5] = [
        ("failures", |own| own.left as f64),
        ("reruns", |own| own.reruns as f64),
        ("reruns, with diagnosis,", |own| (own.reruns + own.diagnosis_reruns) as f64),
        ("seconds", |own| own.seconds),
        ("seconds, with diagnosis,", |own| own.seconds + own.diagnosis_seconds),
    ];
    for (other, (name, measure)) in [FRESH, CHECKLIST].into_iter().cartesian_product(measures) {
        lines.push(above(
            format!("The full system saves {name} against `{other}`"),
            record.saving(other, measure),
            0.0,
        ));
    }
    let right =
        bootstrap::estimate(record.culprits.iter().map(|own| (own.project.as_str(), 100.0 * f64::from(own.is_right))));
    let at_first = record.first_sightings().map(|(own, _)| (own.project.as_str(), 100.0 * f64::from(own.is_right)));
    let both_right = record.first_sightings().filter(|(own, _)| own.is_right && own.bisection_is_right);
    let saved =
        bootstrap::estimate(both_right.map(|(own, runs)| (own.project.as_str(), runs as f64 - own.runs as f64)));
    let (faults, culprits) = (&record.faults, &record.culprits);
    let (healed, hard) =
        (faults.iter().filter(|own| own.healed > 0).count(), faults.iter().filter(|own| own.kind != "always").count());
    let projects = culprits.iter().map(|own| &own.project).unique().count();
    let distinct = culprits.iter().map(|own| own.new_culprits).sum();
    let brittle = culprits.iter().filter(|own| own.is_brittle).unique_by(|own| (&own.project, &own.test)).count();
    lines.extend([
        above("The culprit is right in 90% of order-dependent failures".into(), right, 90.0),
        above("The same, at a test's first sighting".into(), bootstrap::estimate(at_first), 90.0),
        above("There it takes fewer runs than bisection (runs saved, where both are right)".into(), saved, 0.0),
        counted(
            "No test of a seeded fault is reported as healed (faults with one)",
            healed,
            healed == 0 && !faults.is_empty(),
        ),
        counted("There are 200 such faults", faults.len(), faults.len() >= 200),
        counted("50 of them are intermittent or order-dependent", hard, hard >= 50),
        counted("10 unseen releases have order-dependent failures", projects, projects >= 10),
        counted("They have 30 distinct culprits, by trying every pair", distinct, distinct >= 30),
        counted("They have 10 brittle tests", brittle, brittle >= 10),
    ]);
    Table::new("claims", "Claims and targets", NOTE.into(), lines)
}
