//! `firstfail` over earlier cycles: a log-linear model of each test's share of a cycle's failures. It starts as a blend
//! of decays, and takes a Newton step after each cycle with a failure.

use anyhow::Result;
use itertools::Itertools;

use super::Forecaster;
use crate::episode::Past;
use crate::evaluate::dot;
use crate::prioritize::approach::Approach;
use crate::prioritize::parameters::Parameters;
use crate::subject::{Cycle, TestIndex};

const FEATURES: usize = 19;
/// The first features are the decays that it starts from.
const DECAYS: usize = 4;
const SWEEPS: usize = 50;

type Vector = [f64; FEATURES];

/// What a test's verdicts alone do not tell.
#[derive(Clone, Copy, Default)]
struct Habits {
    /// Of its runs in its last cycle: the share that failed, whether the last did, and their number's logarithm.
    latest: [f64; 3],
    /// How much more it failed than the others in its cycles, as a slow and a quick running mean.
    excess: [f64; 2],
    /// A running mean of how its failures stood out.
    prominence: f64,
}

#[derive(Clone)]
struct Online {
    /// How many cycles of evidence its first weights count for.
    caution: f64,
    /// The share of its certainty that outlasts a cycle.
    memory: f64,
    weights: Vector,
    curvature: [Vector; FEATURES],
    habits: Vec<Habits>,
}

pub fn build(parameters: &mut Parameters) -> Result<Approach> {
    let online = Online {
        caution: parameters.real("caution", 0.5, 0.01..=1000.0)?,
        memory: parameters.real("memory", 1.0, 0.0..=1.0)?,
        weights: std::array::from_fn(|at| f64::from(at < DECAYS)),
        curvature: Default::default(),
        habits: Vec::new(),
    };
    Ok(Approach::History(Box::new(move |_| Box::new(online.clone()))))
}

impl Online {
    fn features(&self, past: &Past, test: TestIndex) -> Vector {
        let (record, habits) = (past.of(test), self.habits.get(test as usize).copied().unwrap_or_default());
        let nearness = |distance: usize| (distance as f64).sqrt().recip();
        let idle = record.latest.front().map_or(0.0, |last| ((past.cycles - last.cycle) as f64).ln_1p() / 3.0);
        [
            record.decayed.quick,
            record.decayed.medium,
            record.decayed.slow,
            record.passes_since_failure.map_or(0.0, |passes| nearness(passes + 1)),
            record.last_failure.map_or(0.0, |cycle| nearness(past.cycles - cycle)),
            f64::from(record.last_failure.is_some()),
            record.failures as f64 / (record.cycles + 1) as f64,
            f64::from(record.cycles == 0),
            (record.cycles as f64).ln_1p() / 4.0,
            record.mean_seconds().ln_1p() / 10.0,
            idle,
            idle * record.decayed.quick,
            record.transition_rate,
            habits.latest[0],
            habits.latest[1],
            habits.latest[2],
            habits.excess[0],
            habits.excess[1],
            habits.prominence,
        ]
    }

    /// On the cross-entropy between the softmax of the scores and the failing runs.
    fn step(&mut self, past: &Past, cycle: &Cycle, failures: f64) {
        let rows = cycle.runs.iter().map(|run| self.features(past, run.test)).collect_vec();
        let best = rows.iter().map(|row| dot(row, &self.weights)).fold(f64::NEG_INFINITY, f64::max);
        let odds = rows.iter().map(|row| (dot(row, &self.weights) - best).exp()).collect_vec();
        let total: f64 = odds.iter().sum();
        let expected: Vector =
            std::array::from_fn(|at| rows.iter().zip(&odds).map(|(row, odds)| row[at] * odds / total).sum());
        let (mut slope, mut step) = (Vector::default(), Vector::default());
        self.curvature.as_flattened_mut().iter_mut().for_each(|cell| *cell *= self.memory);
        for ((row, odds), run) in rows.iter().zip(odds).zip(&cycle.runs) {
            let centred: Vector = std::array::from_fn(|at| row[at] - expected[at]);
            for (at, ((slope, line), own)) in slope.iter_mut().zip(&mut self.curvature).zip(centred).enumerate() {
                *slope += own * f64::from(run.failed) / failures;
                line[..=at].iter_mut().zip(centred).for_each(|(cell, other)| *cell += own * other * odds / total);
            }
        }
        // The matrix is symmetric, so only its lower half was summed.
        for [row, column] in (0..FEATURES).array_combinations() {
            self.curvature[row][column] = self.curvature[column][row];
        }
        // Gauss-Seidel, which converges since the matrix is positive definite.
        for at in (0..FEATURES).cycle().take(SWEEPS * FEATURES) {
            let rest = slope[at] - dot(&self.curvature[at], &step) - self.caution * step[at];
            step[at] += rest / (self.curvature[at][at] + self.caution);
        }
        self.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight += step);
    }
}

impl Forecaster for Online {
    fn scores(&self, past: &Past, tests: &[TestIndex]) -> Vec<f64> {
        tests.iter().map(|&test| dot(&self.features(past, test), &self.weights)).collect()
    }

    fn learn(&mut self, past: &Past, cycle: &Cycle) {
        let failures = cycle.runs.iter().filter(|run| run.failed).count() as f64;
        if failures > 0.0 {
            self.step(past, cycle, failures);
        }
        let usual = failures / cycle.runs.len() as f64;
        for runs in cycle.runs_by_test().chunk_by(|a, b| a.test == b.test) {
            let (test, count) = (runs[0].test as usize, runs.len() as f64);
            self.habits.resize(self.habits.len().max(test + 1), Habits::default());
            let (habits, failed) =
                (&mut self.habits[test], runs.iter().filter(|run| run.failed).count() as f64 / count);
            habits.latest = [failed, f64::from(runs[runs.len() - 1].failed), count.ln()];
            habits.excess.iter_mut().zip([0.2, 0.5]).for_each(|(mean, rate)| *mean += rate * (failed - usual - *mean));
            if failures > 0.0 {
                habits.prominence += 0.3 * ((failed / usual).sqrt() / 3.0 - habits.prominence);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prioritize::fixtures::{assert_close, cycle};

    const CYCLES: [&[(TestIndex, bool)]; 5] = [
        &[(0, false), (1, true)],
        &[(0, true), (0, false), (0, true), (1, false), (2, false)],
        &[(1, false)],
        &[(0, false), (0, false), (1, false)],
        &[(1, false)],
    ];

    fn after(cycles: usize) -> (Online, Past) {
        let mut online = Online {
            caution: 2.5,
            memory: 0.5,
            weights: [0.3; FEATURES],
            curvature: Default::default(),
            habits: Vec::new(),
        };
        let mut past = Past::new(4);
        for runs in &CYCLES[..cycles] {
            online.learn(&past, &cycle(runs));
            past.add(&cycle(runs));
        }
        (online, past)
    }

    #[test]
    fn the_features_of_a_record_are_those_worked_out_by_hand() {
        let (online, past) = after(5);
        // Test 0 passed, failed and passed, in cycles 0, 1 and 3. Its share of failures less the cycle's was -1/2, 4/15 and 0.
        let (features, idle) = (online.features(&past, 0), 3_f64.ln() / 3.0);
        assert_close(&features[..7], &[0.16, 0.16, 0.0475, 0.5_f64.sqrt(), 0.5, 1.0, 0.25]);
        assert_close(&features[7..13], &[0.0, 4_f64.ln() / 4.0, 4_f64.ln() / 10.0, idle, 0.16 * idle, 0.36]);
        let excess = [0.8 * (0.2 * 4.0 / 15.0 - 0.08), 0.5 * (0.5 * 4.0 / 15.0 - 0.125)];
        assert_close(&features[13..], &[0.0, 0.0, 2_f64.ln(), excess[0], excess[1], 0.1 * (5.0_f64 / 3.0).sqrt()]);
        assert_close(&[online.habits[1].prominence], &[0.7 * 0.1 * 2_f64.sqrt()]);
        assert_close(&after(2).0.habits[0].latest, &[2.0 / 3.0, 1.0, 3_f64.ln()]);
        assert_eq!(online.features(&past, 3), std::array::from_fn(|at| f64::from(at == 7)));
    }

    #[test]
    fn a_cycle_with_failures_moves_the_weights_by_one_damped_newton_step() {
        let ((before, past), mut online) = (after(5), after(5).0);
        assert_eq!(before.weights, after(2).0.weights);
        online.learn(&past, &cycle(&[(0, true), (1, false), (2, false), (3, true)]));
        let rows = [0, 1, 2, 3].map(|test| before.features(&past, test));
        let odds = before.scores(&past, &[0, 1, 2, 3]).into_iter().map(f64::exp).collect_vec();
        let expected =
            |value: &dyn Fn(&Vector) -> f64| dot(&rows.each_ref().map(value), &odds) / odds.iter().sum::<f64>();
        let step: Vector = std::array::from_fn(|at| online.weights[at] - before.weights[at]);
        for at in 0..FEATURES {
            let covariance = |other: usize| {
                expected(&|row| row[at] * row[other]) - expected(&|row| row[at]) * expected(&|row| row[other])
            };
            let curvature: Vector = std::array::from_fn(|other| 0.5 * before.curvature[at][other] + covariance(other));
            let slope = rows[0][at].midpoint(rows[3][at]) - expected(&|row| row[at]);
            assert_close(&[dot(&curvature, &step) + 2.5 * step[at]], &[slope]);
        }
    }

    #[test]
    fn huge_scores_leave_the_weights_finite() {
        let (mut online, past) = after(5);
        online.weights = [500.0; FEATURES];
        online.learn(&past, &cycle(&[(0, true), (1, false)]));
        assert!(online.weights.iter().all(|weight| weight.is_finite()));
    }
}
