//! Tables of the protocol's other metrics, and of the subjects.

use itertools::Itertools;

use super::{Content, Request, decimals};
use crate::evaluate::mean;
use crate::formats::scores::Metric;
use crate::record::manifest::SubjectRecord;
use crate::report::Run;
use crate::report::table::Cell;

pub fn discovery(item: &Request, run: &Run) -> Content {
    const TENTHS: [&str; 10] = ["10%", "20%", "30%", "40%", "50%", "60%", "70%", "80%", "90%", "100%"];
    let arena = run.scores.arena(item.setting(), None, &item.all_methods());
    let line = |method: &String| {
        let by_tenth =
            (0..10).map(|at| (TENTHS[at], Cell::percent(arena.metric(method, Metric::FoundBy(at)).mean(), 1)));
        [("Method", Cell::text(method))].into_iter().chain(by_tenth).collect()
    };
    (
        item.all_methods().iter().map(line).collect(),
        format!("The percentage of faults found by each tenth of the order, in setting {}.", item.setting()),
    )
}

pub fn costs(item: &Request, run: &Run) -> Content {
    let (setting, record) = (item.setting(), &run.record);
    let arena = run.scores.arena(setting, None, &item.all_methods());
    let mutation_seconds = mean(record.subjects.iter().filter_map(|subject| subject.mutation_seconds));
    let line = |method: &String| {
        let trainings = record.trainings_of(method, setting).collect_vec();
        let uses_mutants = record.methods.iter().any(|known| known.name == *method && known.uses_mutants);
        vec![
            ("Method", Cell::text(method)),
            ("APFDc (%)", Cell::estimate(arena.metric(method, Metric::Apfdc).percent(), decimals(setting))),
            ("NAPFD (%)", Cell::estimate(arena.metric(method, Metric::Napfd).percent(), decimals(setting))),
            ("First failure, mean rank", Cell::number(arena.metric(method, Metric::FirstFailureRank).mean(), 1)),
            ("First failure (s)", Cell::number(arena.metric(method, Metric::FirstFailureSeconds).mean(), 3)),
            ("Ranking (s)", Cell::number(arena.metric(method, Metric::RankSeconds).mean(), 3)),
            ("Training (s)", Cell::number(mean(trainings.iter().map(|training| training.seconds)), 1)),
            (
                "Epochs",
                Cell::number(
                    mean(trainings.iter().map(|training| training.epochs as f64)).filter(|&epochs| epochs > 0.0),
                    0,
                ),
            ),
            ("Mutation (s)", Cell::number(mutation_seconds.filter(|_| uses_mutants), 0)),
        ]
    };
    let note = format!(
        "Setting {setting}. NAPFD runs the first {}% of the tests. Training is per model, on one thread. Mutation is the mean time that a project's \
         sample of mutants took when it was collected.",
        record.budget_percent
    );
    (item.all_methods().iter().map(line).collect(), note)
}

pub fn subjects(run: &Run) -> Content {
    let line = |subject: &SubjectRecord| {
        vec![
            ("Subject", Cell::text(&subject.name)),
            ("Origin", Cell::text(&subject.origin)),
            ("Half", Cell::text(if subject.lockbox { "lockbox" } else { "development" })),
            ("Fold", Cell::count(subject.fold + 1)),
            ("Tests", Cell::count(subject.tests)),
            ("Suite (s)", Cell::number(subject.suite_seconds, 1)),
            ("Nodes", Cell::count(subject.nodes)),
            ("Evidence mutants", Cell::count(subject.evidence_mutants)),
            (
                "Episodes",
                Cell::text(
                    run.record.datasets.iter().map(|dataset| subject.episodes.get(dataset).unwrap_or(&0)).join(" / "),
                ),
            ),
        ]
    };
    (
        run.record.subjects.iter().map(line).collect(),
        format!("Episodes are given as {}.", run.record.datasets.join(" / ")),
    )
}
