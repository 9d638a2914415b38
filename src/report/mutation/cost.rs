//! What each kill matrix costs, against what it gains in the order.

use itertools::Itertools;

use crate::mutation::findings::{Findings, Price};
use crate::mutation::thrift::Matrix;
use crate::record::outline::ReportItem;
use crate::report::Run;
use crate::report::analysis::Comparison;
use crate::report::charts::{Chart, Cross, Crossed};
use crate::report::contest::Contest;
use crate::report::table::Cell;
use crate::report::tables::{Content, decimals, in_lockbox};

const COST: &str = "Mutants run and the time of their covering tests are shares of the full matrix's, in the mean over projects. \
    Both are of running a set again: to find minimal mutants or SS2OMs takes the full matrix first, and SS2OMs their pairs too. \
    Where pairs were sampled, SS2OMs save less than they could, and a pair with a held-out part is lost. The sample has as many \
    mutants as the minimal set. Predicted kills are a model's, and are charged one run of the suite.";

fn name(price: &Price) -> &'static str {
    match price.matrix {
        None => "none",
        Some(Matrix::Full) => "full",
        Some(Matrix::Minimal) => "minimal",
        Some(Matrix::SecondOrder) => "SS2OMs",
        Some(Matrix::Sample) => "random sample",
        Some(Matrix::Predicted) => "predicted",
    }
}

fn stem(price: &Price) -> &str {
    price.method.split('/').next().unwrap_or_default()
}

fn prices<'a, Kind>(item: &ReportItem<Kind>, contest: &Contest, findings: &'a Findings) -> Vec<&'a Price> {
    let scored = item.all_methods().into_iter().filter(|method| contest.standings.iter().any(|own| own.0 == *method));
    scored.filter_map(|method| findings.prices.iter().find(|price| price.method == method)).collect()
}

pub(in crate::report) fn table<Kind>(item: &ReportItem<Kind>, run: &Run, findings: &Findings) -> Content {
    let (contest, places) = (Contest::of(item, run), decimals(item.setting()));
    let prices = prices(item, &contest, findings);
    let pair = |price: &&Price| {
        let wholes = prices.iter().filter(|other| other.matrix == Some(Matrix::Full));
        let whole = wholes.clone().find(|other| stem(other) == stem(price)).or(wholes.clone().next());
        let whole = whole.filter(|whole| whole.method != price.method).map_or("", |whole| &whole.method);
        (contest.of_method(&price.method), contest.of_method(whole))
    };
    let line = |(price, comparison): (&&Price, Option<Comparison>)| {
        let series = contest.of_method(&price.method);
        let mut line = vec![
            ("Method", Cell::text(&price.method)),
            ("Matrix", Cell::text(name(price))),
            ("Mutants run (%)", Cell::percent(Some(price.mutants), 1)),
            ("Test time (%)", Cell::percent(Some(price.seconds), 1)),
            (contest.measure.heading(), Cell::estimate(series.percent(), places)),
            ("Lockbox", Cell::percent(in_lockbox(&series, run).mean(), places)),
        ];
        line.extend(comparison.into_iter().flat_map(|own| {
            [
                ("Against the full matrix", Cell::Estimate(own.difference.scaled(100.0), places)),
                ("p (Holm)", Cell::P(own.p_holm)),
                ("Result", Cell::Badge(own.result())),
            ]
        }));
        line
    };
    let comparisons = Comparison::family(&prices.iter().map(pair).collect_vec());
    let note = format!("{} {COST} A method with no full matrix of its own is set against the first.", contest.scope);
    (prices.iter().zip(comparisons).map(line).collect(), note)
}

pub(in crate::report) fn figure<Kind>(
    item: &ReportItem<Kind>,
    run: &Run,
    findings: &Findings,
) -> Option<(Chart, String)> {
    let contest = Contest::of(item, run);
    let point = |price: &Price| {
        let place = (100.0 * price.mutants, 100.0 * contest.of_method(&price.method).mean()?);
        Some(Cross { colour: stem(price).into(), shape: name(price), place })
    };
    let points = prices(item, &contest, findings).into_iter().filter_map(point).collect_vec();
    let axes = ["Cost: mutants run (% of the full matrix)".into(), contest.measure.heading().into()];
    let caption =
        format!("{} {COST} A marker that would cover another is moved aside, on a line from its place.", contest.scope);
    (!points.is_empty()).then_some((Chart::Crossed(Crossed { axes, points }), caption))
}
