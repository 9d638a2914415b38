//! The tables of a healing study.

use itertools::Itertools;

use crate::heal::reading::Class;
use crate::mutation::redundancy::share;
use crate::record::healing::{
    self as record, Blame, FRESH, FULL, NONE, Paper, REAL, Record, SEEDED, Seeded, TABLE, WRAPPED,
};
use crate::report::table::{Cell, Line, Table};

const METHODS: &str = "Per run of all these suites. Reruns are tests run again. Diagnosis is the search for culprits, cleaners \
    and commands, and the trial before the change; no other method does any. A flaky test that is suspected of being a regression \
    counts as left. `three-retries` are in the same process, after the suite. `fresh-process` is up to three; neither pauses. `checklist` is a fresh \
    process, more time, other orders and retries, in a fixed order. `model-and-rl` is the Q-table with no graph, and `full` the DQN \
    with it. Intervals resample projects.";

pub fn methods(record: &Record, dataset: &str) -> Table {
    let line = |method: &str| {
        let runs = record.runs(method, |score| score.dataset == dataset);
        let mean = |measure, decimals| Cell::Number(runs.per_run(measure), decimals);
        let mut line = vec![
            ("Method", Cell::text(method)),
            ("Failures left", mean(|own| own.left as f64, 2)),
            ("Healed (%)", Cell::estimate(runs.healed().filter(|_| method != NONE), 1)),
            ("Attempts", mean(|own| own.attempts as f64, 1)),
            ("Processes", mean(|own| own.processes as f64, 1)),
            ("Reruns", mean(|own| own.reruns as f64, 1)),
            ("Seconds", mean(|own| own.seconds, 2)),
        ];
        if method == FULL {
            line.push(("Of those left, suspected", mean(|own| own.suspected as f64, 2)));
            line.push(("Diagnosis reruns", mean(|own| own.diagnosis_reruns as f64, 1)));
            line.push(("Diagnosis seconds", mean(|own| own.diagnosis_seconds, 2)));
        }
        line
    };
    let lines =
        record.methods().filter(|_| record.scores.iter().any(|score| score.dataset == dataset)).map(line).collect();
    match dataset {
        REAL => Table::new(REAL, "Real order-dependent tests, in unseen releases", METHODS.into(), lines),
        WRAPPED => Table::new(
            WRAPPED,
            "Real order-dependent tests, chosen from a larger suite",
            "As above. They have no part in the savings, the culprits or the seeded faults.".into(),
            lines,
        ),
        _ => Table::new(SEEDED, "Seeded flakiness, in generated suites", "As above.".into(), lines),
    }
}

pub fn paper_example(record: &Record, paper: &Paper) -> Table {
    let line = |method: &str| {
        let runs = record.runs(method, |score| score.project == paper.example);
        let printed = [TABLE, FULL].iter().position(|own| *own == method).map(|at| paper.pass_rates[at]);
        vec![
            ("Method", Cell::text(method)),
            ("Failures of B", Cell::count(runs.total(|own| own.failures))),
            ("Left to a person", Cell::count(runs.total(|own| own.left))),
            ("Pass rate (%)", Cell::number(runs.healed().map(|own| own.mean), 0)),
            ("Paper", Cell::number(printed, 0)),
        ]
    };
    let note = "Seeded: on a real SQLite database, A's write is left unfinished by a chance that we chose, so the rates do not compare.";
    Table::new("table-3", "Table 3: the A, B and C example", note.into(), record.methods().skip(1).map(line).collect())
}

pub fn paper_costs(record: &Record, paper: &Paper) -> Table {
    let line = |method: &str| {
        let (at, cost) = ([NONE, TABLE, FULL].iter().position(|own| *own == method), record.cost(paper, method));
        let (ours, printed) = (|part: usize| cost.map(|own| own[part]), |figures: [f64; 3]| at.map(|at| figures[at]));
        vec![
            ("Method", Cell::text(method)),
            ("Flaky failures", Cell::Number(record.all(method).per_run(|own| own.left as f64), 2)),
            ("Paper failures", Cell::number(printed(paper.failures), 0)),
            ("Reruns (%)", Cell::number(ours(0), 1)),
            ("Paper reruns", Cell::number(printed(paper.reruns), 0)),
            ("Debugging (%)", Cell::number(ours(1), 1)),
            ("Paper debugging", Cell::number(printed(paper.debugging), 1)),
            ("Dollars a month", Cell::number(ours(2), 0)),
            ("Paper dollars", Cell::number(printed(paper.dollars), 0)),
        ]
    };
    let note = format!(
        "Real and seeded suites together. Only the failures are measured. The rest is the paper's model with its rates as inputs: \
         reruns fall with the runs that stay red, and debugging with the failures left, from ${} a month of pipeline and ${} of \
         developers, with ${} for the graph.",
        paper.pipeline, paper.developers, paper.graph
    );
    Table::new("table-4", "Table 4: failures and cost", note, record.methods().map(line).collect())
}

pub fn culprits(record: &Record) -> Table {
    let line = |(name, is_brittle): (&str, Option<bool>)| {
        let is_wanted = |own: &Blame| is_brittle.is_none_or(|wanted| own.is_brittle == wanted);
        let (all, first) = (
            record.culprits.iter().filter(|own| is_wanted(own)).collect_vec(),
            record.first_sightings().filter(|own| is_wanted(own.0)).collect_vec(),
        );
        let of_all =
            |is: fn(&Blame) -> bool| Cell::percent(share(all.iter().filter(|own| is(own)).count(), all.len()), 1);
        let of_first = |count: fn(&(&Blame, usize)) -> usize| share(first.iter().map(count).sum(), first.len());
        vec![
            ("Tests", Cell::text(name)),
            ("Distinct", Cell::count(all.iter().unique_by(|own| (&own.project, &own.test)).count())),
            ("Failures", Cell::count(all.len())),
            ("Culprit right (%)", of_all(|own| own.is_right)),
            ("With a command (%)", of_all(|own| own.has_command)),
            ("With a cleaner (%)", of_all(|own| own.has_cleaner)),
            ("First sightings", Cell::count(first.len())),
            ("Right (%)", Cell::percent(of_first(|own| own.0.is_right.into()), 1)),
            ("Runs", Cell::number(of_first(|own| own.0.runs), 2)),
            ("Bisection right (%)", Cell::percent(of_first(|own| own.0.bisection_is_right.into()), 1)),
            ("Bisection runs", Cell::number(of_first(|own| own.1), 2)),
        ]
    };
    let note = "In the releases. A victim passes alone, and a brittle test fails alone. A culprit is right if plain pytest, given it and \
        the test, turns the test's outcome. The last five columns are of each test's first failure. Runs leave out \
        the test's run alone, and the repeats that confirm a culprit, which both searches would need.";
    Table::new(
        "culprits",
        "Naming the culprit",
        note.into(),
        [("victims", Some(false)), ("brittle", Some(true)), ("all", None)].map(line).into(),
    )
}

pub fn faults(record: &Record) -> Table {
    let line = |(kind, own): (&str, Vec<&Seeded>)| {
        let count = |is: fn(&Seeded) -> bool| Cell::count(own.iter().filter(|fault| is(fault)).count());
        vec![
            ("Kind", Cell::text(kind)),
            ("Faults", Cell::count(own.len())),
            ("Suspected regression", count(|own| own.suspected > 0)),
            ("A test healed", count(|own| own.healed > 0)),
            ("All tests healed", count(|own| own.healed == own.failures)),
            ("All pass in a fresh process", count(|own| own.passes_when_fresh)),
        ]
    };
    let kinds =
        record.faults.iter().into_group_map_by(|fault| fault.kind.as_str()).into_iter().sorted_by_key(|own| own.0);
    let note = format!(
        "Seeded in the releases, each as a commit on one run's order and state: a function returns nothing always; by chance; to every test \
         but the first that calls it (`leak`); or to that first one (`unready`). A fault's tests are those that did not fail so without \
         it. A candidate with no such test is dropped. The last column is what `{FRESH}` would hide."
    );
    let all = Some(("all", record.faults.iter().collect_vec())).filter(|own| !own.1.is_empty());
    Table::new("faults", "Seeded faults that a change brings", note, kinds.chain(all).map(line).collect())
}

pub fn classes(record: &Record) -> Table {
    let line = |name: &str, all: Vec<[Class; 3]>| -> Option<Line> {
        let right =
            |by: usize, own: &[[Class; 3]]| share(own.iter().filter(|own| own[0] == own[by]).count(), own.len());
        let by_class = all.iter().copied().into_group_map_by(|own| own[0]).into_iter().sorted().collect_vec();
        let balanced = |by| {
            Some(by_class.iter().filter_map(|own| right(by, &own.1)).sum::<f64>() / by_class.len() as f64)
                .filter(|_| by_class.len() > 1)
        };
        Some(vec![
            ("Messages", Cell::text(name)),
            ("Count", Cell::count(all.len())),
            ("Model (%)", Cell::percent(Some(right(1, &all)?), 1)),
            ("Rules (%)", Cell::percent(right(2, &all), 1)),
            ("Model, mean of classes (%)", Cell::percent(balanced(1), 1)),
            ("Rules, mean of classes (%)", Cell::percent(balanced(2), 1)),
        ])
    };
    let of = |source: &str| {
        record
            .messages
            .iter()
            .filter(|own| own.source == source)
            .map(|own| [own.label, own.by_model, own.by_rules])
            .collect()
    };
    let ours = record.culprits.iter().unique_by(|own| (&own.project, &own.test));
    let ours = ours
        .map(|own| [if own.is_brittle { Class::Dependency } else { Class::Contamination }, own.by_model, own.by_rules]);
    let lines = [
        line("FlakeRake's flaky failures, model-labelled", of(record::FLAKY)),
        line("Defects4J's real faults, as assertions", of(record::FAULTY)),
        line("The releases' victims and brittle tests, labelled by running them", ours.collect()),
    ];
    let note = format!(
        "The share that get their label, from {} and from the rules. Neither was fitted to these. The same model that gave the first \
         row's labels wrote the rules and the language model's examples. FlakeRake's are from gmu-swe/flakerake, and \
         Defects4J is by Just, Jalali and Ernst.",
        record.manifest.model
    );
    Table::new("classes", "Classing the messages", note, lines.into_iter().flatten().collect())
}

pub fn projects(record: &Record) -> Table {
    let all = [("training", &record.manifest.training), ("unseen", &record.manifest.unseen)];
    let line = |(part, suite): (&str, &record::Suite)| {
        let runs = |method| record.runs(method, |score| score.project == suite.name);
        let left =
            |method| if part == "unseen" { Cell::count(runs(method).total(|own| own.left)) } else { Cell::Empty };
        let mut line = vec![
            ("Suite", Cell::text(&suite.name)),
            ("Origin", Cell::text(&suite.origin)),
            ("Part", Cell::text(part)),
            ("Tests", Cell::count(suite.tests)),
            ("Left out", Cell::count(suite.left_out)),
            ("Runs", Cell::number(Some(runs(FULL).0.len() as f64).filter(|runs| *runs > 0.0), 0)),
        ];
        line.extend(record.methods().map(|method| (method, left(method))));
        line
    };
    let note = "Failures left in all runs. A release's test is left out if it does not pass in the suite's own order with no network, or takes over a second.";
    Table::new(
        "suites",
        "The suites",
        note.into(),
        all.into_iter().flat_map(|(part, own)| own.iter().map(move |suite| (part, suite))).map(line).collect(),
    )
}
