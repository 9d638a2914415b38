//! What each kill matrix costs, against what it gains in the order.

use itertools::Itertools;

use crate::mutation::findings::{MethodCost, MutationFindings};
use crate::mutation::matrix_reduction::MatrixReduction;
use crate::prioritize::method_stem;
use crate::record::outline::ReportItem;
use crate::report::charts::{CaptionedChart, Chart, MOVED_MARKERS, Point, Points};
use crate::report::paired::Comparison;
use crate::report::ranking::MethodRanking;
use crate::report::scored_run::ScoredRun;
use crate::report::table::Cell;
use crate::report::tables::content::{MetricCells, TableContent};
use crate::report::tables::headings::LOCKBOX;

const COST: &str = "Mutants run and Test time are shares of what the full matrix needs, as means over projects. Both are the \
    cost of running a known set of mutants again. Finding the minimal mutants or the SS2OMs takes the full matrix first, and \
    finding SS2OMs also takes runs of the pairs. Where pairs were sampled, SS2OMs save less than they could, and a pair with \
    a held-out part is not used. The random sample has as many mutants as the minimal set. Predicted kills come from a \
    model, and their cost is one run of the suite.";

fn matrix_name(cost: &MethodCost) -> &'static str {
    match cost.matrix {
        None => "none",
        Some(MatrixReduction::Full) => "full",
        Some(MatrixReduction::Minimal) => "minimal",
        Some(MatrixReduction::SecondOrder) => "SS2OMs",
        Some(MatrixReduction::Sample) => "random sample",
        Some(MatrixReduction::Predicted) => "predicted",
    }
}

fn base_method(cost: &MethodCost) -> &str {
    method_stem(&cost.method)
}

fn costs<'a, Kind>(
    item: &ReportItem<Kind>,
    ranking: &MethodRanking,
    findings: &'a MutationFindings,
) -> Vec<&'a MethodCost> {
    let scored =
        item.all_methods().into_iter().filter(|method| ranking.methods.iter().any(|ranked| ranked.name == *method));
    scored.filter_map(|method| findings.costs.iter().find(|cost| cost.method == method)).collect()
}

pub(in crate::report) fn table<Kind>(
    item: &ReportItem<Kind>,
    run: &ScoredRun,
    findings: &MutationFindings,
) -> TableContent {
    let (ranking, cells) = (MethodRanking::of(item, run), MetricCells::of(item));
    let costs = costs(item, &ranking, findings);
    let pair = |cost: &&MethodCost| {
        let with_full_matrix = costs.iter().filter(|other| other.matrix == Some(MatrixReduction::Full));
        let full = with_full_matrix
            .clone()
            .find(|other| base_method(other) == base_method(cost))
            .or(with_full_matrix.clone().next());
        let full = full.filter(|full| full.method != cost.method).map_or("", |full| &full.method);
        (ranking.of_method(&cost.method), ranking.of_method(full))
    };
    let row = |(cost, comparison): (&&MethodCost, Option<Comparison>)| {
        let series = ranking.of_method(&cost.method);
        let mut row = vec![
            ("Method", Cell::text(&cost.method)),
            ("Matrix", Cell::text(matrix_name(cost))),
            ("Mutants run (%)", Cell::percent(Some(cost.mutants), 1)),
            ("Test time (%)", Cell::percent(Some(cost.seconds), 1)),
            (ranking.metric.heading(), cells.estimate(&series)),
            (LOCKBOX, cells.mean(&run.lockbox_only(&series))),
        ];
        if let Some(comparison) = comparison {
            let difference = cells.difference(&comparison);
            row.extend([("Against the full matrix", difference), comparison.p_cell()]);
            row.extend(comparison.result_cells(ranking.metric));
        }
        row
    };
    let comparisons = Comparison::holm_corrected(&costs.iter().map(pair).collect_vec());
    let note = format!(
        "{} {COST} A method with no full matrix of its own is compared with the first method that has one.",
        ranking.scope
    );
    TableContent { rows: costs.iter().zip(comparisons).map(row).collect(), note }
}

pub(in crate::report) fn figure<Kind>(
    item: &ReportItem<Kind>,
    run: &ScoredRun,
    findings: &MutationFindings,
) -> Option<CaptionedChart> {
    let ranking = MethodRanking::of(item, run);
    let point = |cost: &MethodCost| {
        let position = (100.0 * cost.mutants, ranking.metric.factor() * ranking.of_method(&cost.method).mean()?);
        Some(Point { method: base_method(cost).into(), variant: Some(matrix_name(cost)), position })
    };
    let points = costs(item, &ranking, findings).into_iter().filter_map(point).collect_vec();
    let axes = ["Cost: mutants run (% of the full matrix)".into(), ranking.metric.heading().into()];
    let caption = format!("{} {COST} {MOVED_MARKERS}", ranking.scope);
    (!points.is_empty()).then(|| Chart::Points(Points { axes, is_logarithmic: false, points }).with_caption(caption))
}
