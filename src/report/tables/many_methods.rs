//! Tests of all the methods at once. A family gives one value, because its episodes are not independent.

use itertools::{Itertools, izip};

use super::content::{MetricCells, TableContent, TableItem};
use super::headings::MEAN_RANK;
use crate::evaluate::bootstrap::{FEWEST_GROUPS, Reach};
use crate::evaluate::friedman::{self, Friedman};
use crate::evaluate::{mean, nemenyi, scott_knott};
use crate::report::paired::SIGNIFICANCE;
use crate::report::ranking::{MethodRanking, RankedMethod};
use crate::report::scored_run::ScoredRun;
use crate::report::table::{Cell, TableRow};

const MEANS: &str = "Each family of projects counts once, with the mean of its episodes.";

pub fn friedman(item: &TableItem, run: &ScoredRun) -> TableContent {
    let ranking = MethodRanking::of(item, run);
    let scores = ranking.family_scores();
    let Some((test, post_hoc)) = friedman::test(&scores).zip(nemenyi::rank(&scores, SIGNIFICANCE)) else {
        return untested("Friedman's test", item, &ranking, &scores);
    };
    let first = test.mean_ranks.iter().copied().fold(f64::INFINITY, f64::min);
    let row = |(method, own, &rank): (&RankedMethod, &Vec<f64>, &f64)| {
        let is_behind = test.p < SIGNIFICANCE && rank - first >= post_hoc.critical_difference;
        let against_first = if is_behind { "behind" } else { "unclear" };
        let mut row = method_cells(item, method, own);
        row.push((MEAN_RANK, Cell::Number(rank, 2)));
        row.push(("Against the first", if rank == first { Cell::Empty } else { Cell::text(against_first) }));
        row
    };
    let ranked = izip!(&ranking.methods, &scores, &test.mean_ranks).sorted_by(|(.., a), (.., b)| a.total_cmp(b));
    let mut rows = ranked.map(row).collect_vec();
    // A CSV file has no note, so the figures of the whole test are cells too.
    rows[0].extend([
        ("Chi-squared", Cell::Number(test.chi_squared, 2)),
        ("p over families", Cell::P(test.p)),
        ("Critical difference", Cell::Number(post_hoc.critical_difference, 2)),
        ("Reach", Cell::reach(Some(Reach::of_families(test.blocks)))),
    ]);
    let note = format!(
        "{} {MEANS} Rank 1 is the best. {} A method is behind the first if that test finds a difference, and their mean \
         ranks differ by at least Nemenyi's critical difference.",
        ranking.scope,
        friedman_sentence(&test)
    );
    TableContent { rows, note }
}

pub fn friedman_sentence(test: &Friedman) -> String {
    let p = if test.p < 0.001 { "p < 0.001".into() } else { format!("p = {:.3}", test.p) };
    let finding =
        if test.p < SIGNIFICANCE { "finds that the methods differ" } else { "finds no difference between the methods" };
    let caution = if test.blocks < FEWEST_GROUPS {
        " With fewer than six families, that p-value is rough, and holds only on these projects."
    } else {
        ""
    };
    format!(
        "Friedman's test over {} families {finding} (chi-squared = {:.2}, df = {}, {p}).{caution}",
        test.blocks,
        test.chi_squared,
        test.mean_ranks.len() - 1
    )
}

pub fn scott_knott(item: &TableItem, run: &ScoredRun) -> TableContent {
    let ranking = MethodRanking::of(item, run);
    let scores = ranking.family_scores();
    let Some(groups) = scott_knott::groups(&scores).filter(|groups| groups.len() > 1) else {
        return untested("Scott-Knott ESD", item, &ranking, &scores);
    };
    let total = |own: &[f64]| own.iter().sum::<f64>();
    let ranked =
        izip!(&ranking.methods, &scores, groups).sorted_by(|(_, a, _), (_, b, _)| total(b).total_cmp(&total(a)));
    let row = |(method, own, group): (&RankedMethod, &Vec<f64>, usize)| {
        [method_cells(item, method, own), vec![("Group", Cell::count(group))]].concat()
    };
    let note = format!(
        "{} {MEANS} Scott-Knott ESD divides the methods until the first and the last of each group differ by a Cohen's d \
         below {}. Group 1 is the best. The groups rest on the size of the differences in these {} families, and are no \
         test of significance.",
        ranking.scope,
        scott_knott::NEGLIGIBLE,
        scores[0].len()
    );
    TableContent { rows: ranked.map(row).collect(), note }
}

fn method_cells(item: &TableItem, method: &RankedMethod, family_scores: &[f64]) -> TableRow {
    let metric = item.metric();
    let over_families = mean(family_scores.iter().map(|score| metric.sign() * score));
    vec![("Method", Cell::text(&method.name)), (metric.heading(), MetricCells::of(item).number(over_families))]
}

/// The means alone, where there is too little to test.
fn untested(test: &str, item: &TableItem, ranking: &MethodRanking, scores: &[Vec<f64>]) -> TableContent {
    TableContent {
        rows: ranking.methods.iter().zip(scores).map(|(method, own)| method_cells(item, method, own)).collect(),
        note: format!("{} {test} is not applicable: it needs two methods and two families of projects.", ranking.scope),
    }
}
