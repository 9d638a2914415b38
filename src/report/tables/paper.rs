//! The three shapes of table in the paper, with ours beside the printed figures.

use itertools::Itertools;

use super::{Content, Request, apfd_cells, decimals, in_lockbox};
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::record::claims::{BEST_BASELINE, PrintedRow};
use crate::record::outline::{ReportItem, with_ablations};
use crate::report::Run;
use crate::report::analysis::{Arena, Comparison};
use crate::report::table::{Cell, Line};

const DEFINITIONS: &str = "Mutation score is the share of held-out killable mutants that the first 20% of the order kills. \
                           Cost is ranking time plus test time up to the first failure.";

fn printed(run: &Run, setting: Setting, dataset: Option<&str>, method: &str) -> PrintedRow {
    run.printed(setting, dataset, method).cloned().unwrap_or_default()
}

fn measures(arena: &Arena, method: &str, paper: &PrintedRow, setting: Setting, run: &Run) -> Line {
    let rest = vec![
        ("Paper APFD (%)", Cell::number(paper.apfd, 1)),
        ("Mutation score (%)", Cell::estimate(arena.metric(method, Metric::MutationScore).percent(), 1)),
        ("Paper mutation score (%)", Cell::number(paper.mutation_score, 1)),
        ("Cost (s)", Cell::estimate(arena.cost(method).estimate(), 2)),
        ("Paper cost (s)", Cell::number(paper.cost, 1)),
    ];
    [vec![("Method", Cell::text(method))], apfd_cells(&arena.apfd(method), setting, run), rest].concat()
}

pub fn methods(item: &Request, run: &Run) -> Content {
    let (setting, methods) = (item.setting(), item.all_methods());
    let arena = run.scores.arena(setting, None, &methods);
    let lines =
        methods.iter().map(|method| measures(&arena, method, &printed(run, setting, None, method), setting, run));
    (lines.collect(), format!("Setting {setting}, {} episodes. {DEFINITIONS}", arena.episodes.len()))
}

/// A method against a dataset's best baseline.
pub struct Duel<'a> {
    pub dataset: &'a str,
    pub arena: Arena<'a>,
    pub method: &'a str,
    pub baseline: &'a str,
    pub comparison: Comparison,
}

/// On each dataset, each method against the baseline with the highest APFD there.
pub fn against_best<'a, Kind>(item: &'a ReportItem<Kind>, run: &'a Run) -> Vec<Duel<'a>> {
    let meetings = run.record.datasets.iter().cartesian_product(&item.methods).filter_map(|(dataset, method)| {
        let arena = run.scores.arena(item.setting(), Some(dataset), &item.all_methods());
        let baseline = arena.best(&item.baselines).filter(|baseline| *baseline != method)?;
        Some(((arena.apfd(method), arena.apfd(baseline)), (dataset, arena, method, baseline)))
    });
    let (pairs, meetings): (Vec<_>, Vec<_>) = meetings.unzip();
    let duel =
        |((dataset, arena, method, baseline), comparison): ((&'a String, _, &'a String, &'a String), Option<_>)| {
            Some(Duel { dataset, arena, method, baseline, comparison: comparison? })
        };
    meetings.into_iter().zip(Comparison::family(&pairs)).filter_map(duel).collect()
}

pub fn datasets(item: &Request, run: &Run) -> Content {
    let (setting, mut lines) = (item.setting(), Vec::new());
    for Duel { dataset, arena, method, baseline, comparison } in against_best(item, run) {
        let paper = printed(run, setting, Some(dataset), method);
        let test = vec![
            ("Difference", Cell::Estimate(comparison.difference.scaled(100.0), decimals(setting))),
            (
                "Lockbox difference",
                Cell::estimate(
                    in_lockbox(&arena.apfd(method).minus(&arena.apfd(baseline)), run).percent(),
                    decimals(setting),
                ),
            ),
            ("p (Holm)", Cell::P(comparison.p_holm)),
            ("Paper p", Cell::number(paper.p, 3)),
            ("Result", Cell::Badge(comparison.result())),
        ];
        let start = vec![("Dataset", Cell::text(dataset))];
        lines.push([start.clone(), measures(&arena, method, &paper, setting, run), test].concat());
        lines.push(
            [start, measures(&arena, baseline, &printed(run, setting, Some(dataset), BEST_BASELINE), setting, run)]
                .concat(),
        );
    }
    (
        lines,
        format!(
            "Setting {setting}. Each second row is the best baseline on that dataset, among {}.",
            item.baselines.join(", ")
        ),
    )
}

pub fn ablation(item: &Request, run: &Run) -> Content {
    const HEADINGS: [[&str; 3]; 3] = [
        ["All features", "Lockbox, all", "Paper, all"],
        ["No traces", "Lockbox, no traces", "Paper, no traces"],
        ["No mutation", "Lockbox, no mutation", "Paper, no mutation"],
    ];
    let setting = item.setting();
    let arena =
        run.scores.arena(setting, None, &item.methods.iter().flat_map(|method| with_ablations(method)).collect_vec());
    let line = |method: &String| {
        let mut line = vec![("Method", Cell::text(method))];
        for (variant, [ours, lockbox, paper]) in with_ablations(method).iter().zip(HEADINGS) {
            let apfd = arena.apfd(variant);
            line.push((ours, Cell::estimate(apfd.percent(), decimals(setting))));
            line.push((lockbox, Cell::percent(in_lockbox(&apfd, run).mean(), decimals(setting))));
            line.push((paper, Cell::number(printed(run, setting, None, variant).apfd, 1)));
        }
        line.push(("Cost (s)", Cell::estimate(arena.cost(method).estimate(), 2)));
        line.push(("Paper cost (s)", Cell::number(printed(run, setting, None, method).cost, 1)));
        line
    };
    let note = format!(
        "APFD (%) in setting {setting}. An ablation withholds that evidence from the features, the graph, the loss and the ranker."
    );
    (item.methods.iter().map(line).collect(), note)
}
