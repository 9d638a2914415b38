//! Tables that set methods against each other.

use itertools::{Itertools, iproduct};

use super::{Content, Request, apfd_cells, decimals, in_lockbox};
use crate::episode::Setting;
use crate::formats::scores::Metric;
use crate::report::Run;
use crate::report::analysis::{Arena, Comparison};
use crate::report::table::{Cell, Line};

fn standing(arena: &Arena, method: &str, setting: Setting, run: &Run) -> Line {
    let rank = ("First failure, mean rank", Cell::number(arena.metric(method, Metric::FirstFailureRank).mean(), 1));
    [apfd_cells(&arena.apfd(method), setting, run), vec![rank]].concat()
}

/// Each method against each baseline, in each setting. A lone baseline gets a row of its own.
pub fn comparison(item: &Request, run: &Run) -> Content {
    let arenas = item
        .settings
        .iter()
        .map(|&setting| (setting, run.scores.arena(setting, None, &item.all_methods())))
        .collect_vec();
    let meetings = iproduct!(&arenas, &item.methods, &item.baselines)
        .filter(|(_, method, baseline)| method != baseline)
        .collect_vec();
    let pairs =
        meetings.iter().map(|((_, arena), method, baseline)| (arena.apfd(method), arena.apfd(baseline))).collect_vec();
    let (mut lines, mut opened) = (Vec::new(), None);
    for (((&(setting, ref arena), method, baseline), pair), comparison) in
        meetings.into_iter().zip(&pairs).zip(Comparison::family(&pairs))
    {
        let start = |method: &str| {
            vec![
                ("Setting", if arenas.len() > 1 { Cell::text(setting) } else { Cell::Empty }),
                ("Method", Cell::text(method)),
            ]
        };
        let mut line = start(method);
        if item.baselines.len() == 1 {
            if opened.replace(setting) != Some(setting) {
                lines.push([start(baseline), standing(arena, baseline, setting, run)].concat());
            }
            line.extend(standing(arena, method, setting, run));
        } else {
            line.push(("Baseline", Cell::text(baseline)));
        }
        line.extend(comparison.into_iter().flat_map(|comparison| {
            [
                ("Difference", Cell::Estimate(comparison.difference.scaled(100.0), decimals(setting))),
                (
                    "Lockbox difference",
                    Cell::estimate(in_lockbox(&pair.0.minus(&pair.1), run).percent(), decimals(setting)),
                ),
                ("p (Holm)", Cell::P(comparison.p_holm)),
                ("A12", Cell::Number(comparison.a12, 2)),
                ("Result", Cell::Badge(comparison.result())),
            ]
        }));
        lines.push(line);
    }
    let rival = item.baselines.iter().exactly_one().map_or("the baseline", String::as_str);
    let episodes = arenas.iter().map(|(setting, arena)| format!("{} in {setting}", arena.episodes.len())).join(", ");
    let alike = arenas.iter().map(|(_, arena)| &arena.episodes).all_equal();
    let caution = if alike { "" } else { " Their episodes differ, so compare methods only within a setting." };
    (lines, format!("Differences are in APFD points over {rival}. Episodes: {episodes}.{caution}"))
}

/// The methods from the highest APFD down, as for a sweep.
pub fn ranking(item: &Request, run: &Run) -> Content {
    let (setting, methods) = (item.setting(), item.all_methods());
    let arena = run.scores.arena(setting, None, &methods);
    let scored = methods.iter().map(|method| (method, arena.apfd(method).mean().unwrap_or(0.0)));
    let line = |(method, _): (&String, f64)| {
        [vec![("Method", Cell::text(method))], standing(&arena, method, setting, run)].concat()
    };
    (
        scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).map(line).collect(),
        format!("Setting {setting}, {} episodes.", arena.episodes.len()),
    )
}
