//! Which rows of a table have moved between two runs.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::{holm, mean, rounded, wilcoxon};

#[derive(Clone, Copy, Debug)]
pub struct RegressionCriteria {
    /// The chance of any false alarm in the whole table.
    pub significance: f64,
    pub least_effect: f64,
}

impl RegressionCriteria {
    pub const USUAL: Self = Self { significance: 0.05, least_effect: 0.01 };
}

#[derive(Clone, Copy, Debug)]
pub struct ScoreShift {
    /// The Holm-corrected p-value for the direction in which the mean moved.
    pub p: f64,
    pub is_drop: bool,
    pub is_gain: bool,
    /// False if so few pairs differ that not even a fall in every one of them would be significant by their signs.
    pub is_testable: bool,
    /// The mean is worse by the least effect, significantly or not.
    pub has_fallen: bool,
}

/// Each row is its paired differences, above zero where the new run is better.
pub fn find_shifts(rows: &[Vec<f64>], criteria: RegressionCriteria) -> Vec<ScoreShift> {
    let differing = |row: &[f64], least_size: f64| {
        row.iter().map(|&difference| rounded(difference).abs()).filter(|&size| size > 0.0 && size >= least_size).count()
    };
    // A row in which nothing differs cannot raise an alarm, and so costs the others no power.
    let moved = rows.iter().positions(|row| differing(row, 0.0) > 0).collect_vec();
    let adjusted = holm::adjust(&moved.iter().map(|&at| p_value(&rows[at])).collect_vec());
    let mut shifts =
        vec![ScoreShift { p: 1.0, is_drop: false, is_gain: false, is_testable: true, has_fallen: false }; rows.len()];
    for (&at, p) in moved.iter().zip(adjusted) {
        let change = rounded(mean(rows[at].iter().copied()).unwrap_or(0.0));
        let (is_significant, is_large) = (p < criteria.significance, change.abs() >= criteria.least_effect);
        let has_fallen = is_large && change < 0.0;
        // Noise in the other pairs is no evidence against a few large losses.
        let least_size = if has_fallen { criteria.least_effect } else { 0.0 };
        let least_p = moved.len() as f64 * 2.0 * 0.5_f64.powf(differing(&rows[at], least_size) as f64);
        shifts[at] = ScoreShift {
            p,
            is_drop: is_significant && has_fallen,
            is_gain: is_significant && is_large && change > 0.0,
            is_testable: least_p < criteria.significance,
            has_fallen,
        };
    }
    shifts
}

/// The smaller p-value of two tests. The signed-rank test misses a few large losses among many tiny gains, and the
/// t-test misses a steady loss among outliers. Only drops raise alarms, so each two-sided test uses half of the level.
fn p_value(differences: &[f64]) -> f64 {
    let (count, change) = (differences.len() as f64, differences.mean());
    let ranks = wilcoxon::test(differences.iter().map(|&difference| (difference, 0.0)));
    let by_ranks = if ranks.favours_first == (change > 0.0) { ranks.p } else { 1.0 };
    let t = change.abs() / (differences.std_dev() / count.sqrt());
    let by_means =
        StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| !t.is_nan()).map(|distribution| 2.0 * distribution.sf(t));
    by_means.map_or(by_ranks, |by_means| by_means.min(by_ranks))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use statrs::distribution::Normal;

    use super::*;
    use crate::support::seed::{self, Rng};

    const RUNS: usize = 4000;
    const DEVIATION: f64 = 0.06;

    fn normal(rng: &mut Rng) -> f64 {
        Normal::standard().inverse_cdf(rng.random_range(1e-12..1.0))
    }

    fn laplace(rng: &mut Rng) -> f64 {
        (rng.random::<f64>().ln() - rng.random::<f64>().ln()) / 2.0_f64.sqrt()
    }

    /// Three episodes in four do not move.
    fn sparse(rng: &mut Rng) -> f64 {
        if rng.random_bool(0.25) { 2.0 * normal(rng) } else { 0.0 }
    }

    /// `cargo test --release simulated -- --nocapture` prints the rates in `docs/scheduled.md`.
    #[test]
    fn in_simulated_tables_false_alarms_are_rare_and_a_drop_of_two_points_is_caught() {
        for (name, draw) in [("normal", normal as fn(&mut Rng) -> f64), ("Laplace", laplace), ("sparse", sparse)] {
            let (rng, mut alarms, mut caught) = (&mut seed::stream(1, &[name]), 0, 0);
            for _ in 0..RUNS {
                let mut rows = (0..20).map(|_| (0..200).map(|_| DEVIATION * draw(rng)).collect_vec()).collect_vec();
                alarms += usize::from(find_shifts(&rows, RegressionCriteria::USUAL).iter().any(|shift| shift.is_drop));
                rows[7].iter_mut().for_each(|difference| *difference -= 0.02);
                caught += usize::from(find_shifts(&rows, RegressionCriteria::USUAL)[7].is_drop);
            }
            let [alarms, caught] = [alarms, caught].map(|count| count as f64 / RUNS as f64);
            println!("{name}: false alarms {alarms}, caught {caught}");
            assert!(alarms <= 0.05 && caught >= 0.9, "{name}: {alarms}, {caught}");
        }
    }

    #[test]
    fn a_sure_drop_must_also_be_large_enough_and_may_hide_behind_tiny_gains() {
        let hidden = (0..200).map(|at| if at < 20 { -0.5 } else { 0.001 }).collect();
        let shifts = find_shifts(
            &[vec![-0.005; 200], vec![-0.01; 200], hidden, vec![0.1; 200], vec![-0.9], vec![]],
            RegressionCriteria::USUAL,
        );
        assert_eq!(shifts.iter().map(|shift| shift.is_drop).collect_vec(), [false, true, true, false, false, false]);
        assert!(shifts[0].p < 1e-9 && shifts[3].is_gain);
    }

    #[test]
    fn p_is_the_smaller_of_two_tests_and_rows_that_stood_still_do_not_raise_it() {
        let p = |row: &[f64]| find_shifts(&[vec![0.0, 1e-14], row.to_vec()], RegressionCriteria::USUAL)[1].p;
        // With two degrees of freedom p is 1 - t / sqrt(t² + 2), and here t² is 12. The ranks give 2 / 8.
        for row in [[-1.0, -2.0, -3.0], [1.0, 2.0, 3.0]] {
            assert!((p(&row) - (1.0 - (12.0_f64 / 14.0).sqrt())).abs() < 1e-9);
        }
        // An outlier brings t near 1, and leaves the signs.
        for sign in [-1.0, 1.0] {
            assert_eq!(p(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 100.0].map(|size| sign * size)), 2.0 / 256.0);
        }
    }

    #[test]
    fn a_row_needs_more_pairs_to_be_tested_among_more_rows() {
        let is_testable =
            |pairs, rows| find_shifts(&vec![vec![-0.1; pairs]; rows], RegressionCriteria::USUAL)[0].is_testable;
        assert_eq!(
            [is_testable(5, 1), is_testable(6, 1), is_testable(6, 2), is_testable(7, 2)],
            [false, true, false, true]
        );
    }

    #[test]
    fn noise_in_the_other_pairs_does_not_make_a_fall_testable() {
        let shift = find_shifts(&[[vec![-0.9; 3], vec![0.0001; 9]].concat()], RegressionCriteria::USUAL)[0];
        assert!(shift.has_fallen && !shift.is_drop && !shift.is_testable);
    }

    #[test]
    fn ranks_that_point_against_the_mean_are_ignored() {
        let row = [vec![0.01; 19], vec![-1.0]].concat();
        assert!(find_shifts(&[row], RegressionCriteria::USUAL)[0].p > 0.3);
    }

    #[test]
    fn a_gain_must_be_sure_and_large_enough() {
        let rows = [vec![0.1; 20], vec![-0.1; 20], vec![0.005; 20], vec![0.9, -0.1], vec![0.0; 20]];
        let gains = find_shifts(&rows, RegressionCriteria::USUAL).iter().map(|shift| shift.is_gain).collect_vec();
        assert_eq!(gains, [true, false, false, false, false]);
    }

    #[test]
    fn neither_a_p_at_the_level_nor_a_mean_that_stood_still_is_a_shift() {
        let is_shift = |row: Vec<f64>, significance| {
            let shift = find_shifts(&[row], RegressionCriteria { significance, least_effect: 0.0 })[0];
            shift.is_drop || shift.is_gain
        };
        assert!(!is_shift(vec![-1.0], 1.0));
        assert!(!is_shift([vec![-1.0; 19], vec![19.0]].concat(), 0.05));
    }
}
