//! Figures of the scores.

use itertools::Itertools;

use super::{Drawn, Request};
use crate::evaluate::bootstrap::Estimate;
use crate::formats::scores::Metric;
use crate::record::outline::with_ablations;
use crate::report::Run;
use crate::report::analysis::{Arena, SIGNIFICANCE};
use crate::report::charts::{Bar, Bars, Boxes, Chart};
use crate::report::contest::Contest;
use crate::report::tables::against_best;

const WHISKERS: &str = "Whiskers are 95% intervals over projects.";

fn bars(axis: &str, series: &[&str], rows: Vec<(String, Vec<Option<Bar>>)>, threshold: Option<f64>) -> Option<Chart> {
    let series = series.iter().map(|&name| name.into()).collect();
    rows.iter()
        .any(|row| row.1.iter().any(Option::is_some))
        .then(|| Chart::Bars(Bars { axis: axis.into(), series, rows, threshold }))
}

fn apfd_bar(item: &Request, run: &Run, arena: &Arena, method: &str) -> Option<Bar> {
    let value = arena.apfd(method).percent()?;
    Some(Bar {
        value,
        text: format!("{:.1}", value.mean),
        paper: run.printed(item.setting(), None, method).and_then(|paper| paper.apfd),
    })
}

pub fn apfd(item: &Request, run: &Run) -> Drawn {
    let arena = run.scores.arena(item.setting(), None, &item.all_methods());
    let rows =
        item.all_methods().into_iter().map(|method| (method.clone(), vec![apfd_bar(item, run, &arena, &method)]));
    Some((bars("APFD (%)", &["measured"], rows.collect(), None)?, format!("Setting {}. {WHISKERS}", item.setting())))
}

pub fn ablation(item: &Request, run: &Run) -> Drawn {
    let arena = run.scores.arena(
        item.setting(),
        None,
        &item.methods.iter().flat_map(|method| with_ablations(method)).collect_vec(),
    );
    let row = |method: &String| {
        (method.clone(), with_ablations(method).map(|variant| apfd_bar(item, run, &arena, &variant)).into())
    };
    let chart =
        bars("APFD (%)", &["all features", "no traces", "no mutation"], item.methods.iter().map(row).collect(), None)?;
    Some((chart, format!("Setting {}. {WHISKERS}", item.setting())))
}

pub fn cost(item: &Request, run: &Run) -> Drawn {
    let arena = run.scores.arena(item.setting(), None, &item.all_methods());
    let bar = |method: &str, metric: Metric| {
        let value = arena.metric(method, metric).estimate()?;
        Some(Bar { value, text: format!("{:.3}", value.mean), paper: None })
    };
    let row = |method: &String| {
        (method.clone(), vec![bar(method, Metric::FirstFailureSeconds), bar(method, Metric::RankSeconds)])
    };
    let chart = bars(
        "Seconds",
        &["tests, up to the first failure", "ranking"],
        item.all_methods().iter().map(row).collect(),
        None,
    )?;
    Some((
        chart,
        format!(
            "The two parts of execution cost, in setting {}. Training and mutation are not included. {WHISKERS}",
            item.setting()
        ),
    ))
}

pub fn immediacy(item: &Request, run: &Run) -> Drawn {
    let contest = Contest::of(item, run);
    let bar = |method: &str, seconds: f64| {
        let value = contest.arena.fails_within(method, seconds).percent()?;
        Some(Bar { value, text: format!("{:.1}", value.mean), paper: None })
    };
    let rows = contest.standings.iter().map(|(method, _)| (method.clone(), vec![bar(method, 0.1), bar(method, 1.0)]));
    let chart = bars("Chance of a failure (%)", &["within 0.1 s", "within 1 s"], rows.collect(), None)?;
    Some((chart, format!("{} {WHISKERS}", contest.scope)))
}

pub fn boxplots(item: &Request, run: &Run) -> Drawn {
    let duels = against_best(item, run);
    let groups = duels.chunk_by(|a, b| a.dataset == b.dataset).map(|duels| {
        let methods = duels.iter().map(|duel| duel.method).chain([duels[0].baseline]);
        let boxes =
            methods.map(|method| (method.to_owned(), duels[0].arena.apfd(method).map(|share| 100.0 * share).values()));
        (duels[0].dataset.to_owned(), boxes.collect())
    });
    let caption = "The episodes' APFD, with each dataset's best baseline on the right. Boxes span the quartiles; whiskers reach 1.5 times that far.";
    (!duels.is_empty())
        .then(|| (Chart::Boxes(Boxes { axis: "APFD (%)".into(), groups: groups.collect() }), caption.into()))
}

pub fn p_values(item: &Request, run: &Run) -> Drawn {
    let length = |p: f64| -p.max(1e-300).log10();
    let rows = against_best(item, run).into_iter().map(|duel| {
        let (p, ahead) = (duel.comparison.p_holm, duel.comparison.difference.mean > 0.0);
        let bar = Bar {
            value: Estimate { mean: length(p), interval: None },
            text: if p < 0.001 { format!("p = {p:.0e}") } else { format!("p = {p:.3}") },
            paper: run.printed(item.setting(), Some(duel.dataset), duel.method).and_then(|paper| paper.p).map(length),
        };
        (
            format!("{}: {} {} {}", duel.dataset, duel.method, if ahead { "above" } else { "below" }, duel.baseline),
            vec![Some(bar)],
        )
    });
    let chart = bars("−log10 p", &["measured, Holm-corrected"], rows.collect(), Some(length(SIGNIFICANCE)))?;
    let caption = "Two-sided Wilcoxon tests against each dataset's best baseline; past the dashed line p is below 0.05. \
                   A small p shows a difference, and the label says in whose favour the mean lies.";
    Some((chart, caption.into()))
}
