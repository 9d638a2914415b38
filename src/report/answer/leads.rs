//! The answer's picture, and its table of standings.

use itertools::Itertools;

use super::standing::Standing;
use crate::evaluate::bootstrap::Estimate;
use crate::report::charts::{CaptionedChart, Chart, Dots};
use crate::report::figures::whiskers;
use crate::report::prose::code;
use crate::report::table::{Cell, Table, TableRow};

/// More rows would push the contents off the first screen.
const MOST_RIVALS: usize = 12;

fn dots(axis: String, rows: Vec<(String, Estimate)>, caption: &str) -> CaptionedChart {
    let caption = format!("{caption} {}", whiskers::caption(rows.iter().map(|(_, estimate)| estimate)));
    Chart::Dots(Dots { axis, rows, groups: Vec::new(), reference_line: Some(0.0) }).with_caption(caption)
}

/// The method's lead over each rival.
pub fn chart(standing: &Standing) -> Option<CaptionedChart> {
    let (method, metric) = (standing.method.name, standing.metric);
    if standing.rivals.is_empty() {
        let score = standing.method.values.shown_as(metric)?;
        let (axis, rows) = (metric.heading().into(), vec![(method.into(), score)]);
        let chart = Chart::Dots(Dots { axis, rows, groups: Vec::new(), reference_line: None });
        return Some(chart.with_caption(whiskers::caption([&score].into_iter()).into()));
    }
    let shown = standing.rivals.iter().take(MOST_RIVALS);
    let rows = shown.map(|rival| (rival.method.name.into(), rival.comparison.difference)).collect();
    let which = match standing.rivals.len() {
        all if all > MOST_RIVALS => format!("the best {MOST_RIVALS} of {all} others"),
        _ => "each method that it is compared with".into(),
    };
    let caption = format!("The lead of {} over {which}. Right of the dashed line, it is ahead.", code(method));
    Some(dots(format!("Lead in {} ({})", metric.label(), metric.unit()), rows, &caption))
}

/// The method's lead over its best rival, on each dataset and in each setting.
pub fn series_chart(series: &[&Standing]) -> CaptionedChart {
    let row = |standing: &&Standing| {
        let name = format!("{}, {}", standing.selection.dataset_name(), standing.selection.setting);
        (name, standing.rivals[0].comparison.difference)
    };
    let metrics = series.iter().map(|standing| standing.metric.label()).unique().join(" or ");
    let method = code(series[0].method.name);
    let caption = format!("The lead of {method} over its best rival. Right of the dashed line, it is ahead.");
    dots(format!("Lead in {metrics} (points)"), series.iter().map(row).collect(), &caption)
}

pub fn table(standings: &[Standing]) -> Table {
    let row = |standing: &Standing| -> Option<TableRow> {
        let (best, decimals) = (standing.best_rival()?, standing.decimals());
        Some(vec![
            ("Dataset", Cell::Text(standing.selection.dataset_name())),
            ("Setting", Cell::text(standing.selection.setting)),
            ("Method", Cell::text(standing.method.name)),
            ("Metric", Cell::text(standing.metric.heading())),
            ("Score", Cell::Number(standing.method.mean, decimals)),
            ("Lead", Cell::Estimate(best.comparison.difference, decimals)),
            ("Result", Cell::Badge(best.comparison.result())),
            ("Reach", Cell::reach(best.comparison.difference.reach())),
            ("Over its best rival", Cell::text(best.method.name)),
            ("Lockbox lead", Cell::number(standing.lockbox_lead, decimals)),
            ("Corrected p", Cell::P(best.comparison.p_holm)),
            ("Episodes", Cell::count(best.comparison.pairs)),
            ("Picked", if standing.hindsight_pairs.is_some() { Cell::text("in hindsight") } else { Cell::Empty }),
        ])
    };
    let note = "Each row takes its methods and its metric from the first table on that dataset and setting. Its method is \
                the one that the table is about, or else the best. Reference rows, ablations and the method's own \
                variants and forms are not rivals. The p-value is over episodes, and is corrected for all the method's rivals, or \
                for all pairs of methods if it was picked in hindsight. Where the answer counts a method's results, it \
                must also stand the correction for those rows.";
    Table::new("standings", "Who is ahead where", note.into(), standings.iter().filter_map(row).collect())
}
