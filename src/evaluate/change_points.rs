//! Where a series steps from one level to another.

use itertools::Itertools;

use super::mean;

/// The median of the gap between two normal draws, in standard deviations.
const MEDIAN_GAP: f64 = 0.954;
/// Fewer gaps cannot tell noise from steps, so all count as steps.
const FEWEST_GAPS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangePoint {
    /// The first position at the new level.
    pub at: usize,
    pub before: f64,
    pub after: f64,
}

/// The cheapest division of the first values of a series into levels.
struct Segmentation {
    cost: f64,
    last_level_start: usize,
}

/// Finds the division into levels with the least squared error, with a penalty for each step by Schwarz's criterion.
pub fn find(values: &[f64], least_step: f64) -> Vec<ChangePoint> {
    let gaps = values.iter().tuple_windows().map(|(a, b)| (a - b).abs()).sorted_by(f64::total_cmp).collect_vec();
    // Of two middle gaps the lower is taken. In a short series the upper may be a step, which is no noise.
    let noise = if gaps.len() < FEWEST_GAPS { 0.0 } else { gaps[(gaps.len() - 1) / 2] / MEDIAN_GAP };
    let penalty = (4.0 * noise.powi(2) * (values.len() as f64).ln()).max(least_step.powi(2) / 4.0);
    // Indexed by the number of values.
    let mut best = vec![Segmentation { cost: 0.0, last_level_start: 0 }];
    for end in 1..=values.len() {
        let (mut sum, mut squares) = (0.0, 0.0);
        let candidates = (0..end).rev().map(|start| {
            (sum, squares) = (sum + values[start], squares + values[start].powi(2));
            let cost = best[start].cost + penalty + squares - sum * sum / (end - start) as f64;
            Segmentation { cost, last_level_start: start }
        });
        let cheapest = candidates.min_by(|a, b| a.cost.total_cmp(&b.cost));
        best.extend(cheapest);
    }
    let level_start = |&end: &usize| (end > 0).then(|| best[end].last_level_start);
    let ends = std::iter::successors(Some(values.len()), level_start).collect_vec();
    let level = |start: usize, end: usize| mean(values[start..end].iter().copied()).unwrap_or(0.0);
    let changes = ends.into_iter().rev().tuple_windows().map(|(start, at, end)| ChangePoint {
        at,
        before: level(start, at),
        after: level(at, end),
    });
    changes.filter(|change| super::rounded((change.after - change.before).abs()) >= least_step).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    fn places(values: &[f64]) -> Vec<usize> {
        find(values, 0.01).iter().map(|change| change.at).collect()
    }

    #[test]
    fn exact_scores_change_wherever_they_step_far_enough() {
        assert_eq!(places(&[0.8, 0.8, 0.75, 0.8, 0.8, 0.801, 0.801, 0.7]), [2, 3, 7]);
        assert_eq!(places(&[0.8, 0.7]), [1]);
        assert!(places(&[]).is_empty() && places(&[0.8]).is_empty());
    }

    #[test]
    fn a_step_is_found_in_noise_and_noise_is_seldom_a_step() {
        let rng = &mut crate::support::seed::stream(0, &["noise"]);
        let mut series =
            |step: f64| (0..40).map(|at| rng.random_range(-0.02..0.02) + f64::from(at >= 25) * step).collect_vec();
        assert!((0..200).filter(|_| !places(&series(0.0)).is_empty()).count() < 10);
        assert!((0..200).filter(|_| places(&series(0.06)) == [25]).count() > 170);
    }

    #[test]
    fn a_step_of_just_the_least_size_counts_and_has_both_levels() {
        assert_eq!(find(&[1.0, 1.0, 1.0, 0.75, 0.75], 0.25), [ChangePoint { at: 3, before: 1.0, after: 0.75 }]);
    }

    #[test]
    fn no_other_division_of_a_short_series_costs_less() {
        let rng = &mut crate::support::seed::stream(0, &[]);
        for (length, least_step) in (3..8).cartesian_product([0.0, 3.0]).cycle().take(200) {
            let values = (0..length).map(|_| 8.0 * rng.random::<f64>().powi(4)).collect_vec();
            let gaps = values.windows(2).map(|pair| (pair[0] - pair[1]).abs()).sorted_by(f64::total_cmp).collect_vec();
            let deviation = if length > 3 { gaps[length / 2 - 1] / 0.954 } else { 0.0 };
            let penalty = (4.0 * deviation * deviation * (length as f64).ln()).max(least_step * least_step / 4.0);
            let levels = |steps: &[usize]| {
                let ends = [&[0], steps, &[length]].concat();
                ends.windows(2)
                    .map(|ends| &values[ends[0]..ends[1]])
                    .map(|own| (own, mean(own.to_vec()).unwrap()))
                    .collect_vec()
            };
            let cost = |steps: &[usize]| -> f64 {
                let error = |(own, level): (&[f64], f64)| own.iter().map(|value| (value - level).powi(2)).sum::<f64>();
                levels(steps).into_iter().map(|level| penalty + error(level)).sum()
            };
            let best = (1..length).powerset().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap();
            let sizes = levels(&best).into_iter().tuple_windows().map(|((_, a), (_, b))| (a - b).abs()).collect_vec();
            let expected = best.into_iter().zip(sizes).filter(|&(_, size)| size >= least_step).map(|(at, _)| at);
            assert!(find(&values, least_step).iter().map(|change| change.at).eq(expected), "{values:?}");
        }
    }
}
