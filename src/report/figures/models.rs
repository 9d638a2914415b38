//! Figures that look inside the trained models.

use itertools::Itertools;

use super::{Drawn, Request};
use crate::episode::Setting;
use crate::evaluate::mean;
use crate::formats::scores::Metric;
use crate::record::figure_data::{CHECKPOINTS, MethodOrder};
use crate::report::Run;
use crate::report::charts::{Chart, Line, Lines, Panel, Scatter};

pub fn training(item: &Request, run: &Run) -> Drawn {
    let (arena, first_seed) =
        (run.scores.arena(Setting::Blind, None, &item.all_methods()), run.record.seeds.first()?.to_string());
    let line = |method: &String| {
        // Projects weigh as in the tables: by their episodes.
        let curves = run.record.exhibits.curves.iter().filter(|curve| curve.method == *method).collect_vec();
        let of_episodes =
            || arena.episodes.iter().filter_map(|name| curves.iter().find(|curve| curve.project == name.project));
        let level =
            arena.series(method, |row| row.get(Metric::MutationScore).filter(|_| row.seed == first_seed)).mean();
        let at = |step: usize| {
            if curves.is_empty() {
                level
            } else {
                mean(of_episodes().filter_map(|curve| curve.mutation_scores.get(step).copied()))
            }
        };
        let values = (0..CHECKPOINTS).map(|step| Some(100.0 * at(step)?)).collect::<Option<_>>()?;
        Some(Line { name: method.clone(), values, reference: curves.is_empty() })
    };
    let lines = item.methods.iter().chain(&item.baselines).unique().filter_map(line).collect_vec();
    let caption = "Mutation score on unseen projects at 20 evenly spaced epochs, from the start of each training to its stop, for the first seed. \
                   Dashed lines are methods that do not train. The epoch that is kept is chosen on validation data, never on these curves.";
    let axes = ["Checkpoint".into(), "Mutation score (%)".into()];
    (!lines.is_empty()).then(|| (Chart::Lines(Lines { axes, lines }), caption.into()))
}

pub fn orders(item: &Request, run: &Run) -> Drawn {
    let shown = run.record.exhibits.orders.iter().find(|orders| orders.figure == item.name)?;
    let panel = |order: &MethodOrder| {
        let first = order.failing_ranks.iter().min().unwrap_or(&0);
        let together = mean(order.classes.iter().tuple_windows().map(|(a, b)| f64::from(a == b))).unwrap_or(0.0);
        Panel {
            title: format!(
                "{}: first failure at rank {first}; {:.0}% of neighbours share a class",
                order.method,
                100.0 * together
            ),
            points: (1..).map(f64::from).zip(order.classes.iter().map(|&class| f64::from(class + 1))).collect(),
            marked: vec![order.failing_ranks.iter().map(|rank| rank.saturating_sub(1)).collect()],
        }
    };
    let chart = Scatter {
        axes: ["Rank".into(), "Test class".into()],
        others: "passes".into(),
        series: vec!["fails".into()],
        panels: shown.methods.iter().map(panel).collect(),
    };
    let caption = format!(
        "Episode {} of {} in {}, first seed. The rule: of that dataset's episodes in the project, the one with the median difference between the \
         first and the last method's rank of the first failure.",
        shown.episode, shown.dataset, shown.project
    );
    Some((Chart::Scatter(chart), caption))
}

pub fn embeddings(item: &Request, run: &Run) -> Drawn {
    let shown = run.record.exhibits.embeddings.iter().find(|embeddings| embeddings.figure == item.name)?;
    let title = shown.clustering.as_ref().map_or("too few faults to score clusters".into(), |score| {
        format!(
            "silhouette {:.2}; with shuffled labels {:.2} (95th percentile {:.2})",
            score.silhouette, score.shuffled, score.shuffled_high
        )
    });
    let panel = Panel {
        title,
        points: shown.points.iter().map(|&[x, y]| (x.into(), y.into())).collect(),
        marked: shown.faults.iter().map(|fault| fault.1.iter().map(|&test| test as usize).collect()).collect(),
    };
    let chart = Scatter {
        axes: ["First principal component".into(), "Second principal component".into()],
        others: "other tests".into(),
        series: shown.faults.iter().map(|fault| fault.0.clone()).collect(),
        panels: vec![panel],
    };
    let caption = format!(
        "The tests of {} as {} embeds them, first seed. Colours mark the tests that fail on the largest faults that share no test and break at most a \
         tenth of the suite. The silhouette is over those tests, in the full embedding.",
        shown.project, shown.method
    );
    Some((Chart::Scatter(chart), caption))
}
