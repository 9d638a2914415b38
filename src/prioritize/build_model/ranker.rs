//! Picks tests by their chance for each second. With `fade` it covers the suspects in turn.

use anyhow::Result;
use itertools::Itertools;
use twox_hash::XxHash64;

use super::mixture::Mixture;
use crate::episode::BuildEvidence;
use crate::evaluate::median;
use crate::formats::test_id;
use crate::prioritize::parameters::Parameters;

/// Cases of one function tend to fail together, so its `k`th likeliest case counts as `k` to the minus this power.
const CASE_DECAY: f64 = 0.5;
/// The chances are worked out again whenever the order has grown by this share, so that the work stays nearly linear.
const GROWTH_PER_ROUND: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct GreedyRanker {
    /// The power of a test's seconds by which its chance is divided.
    cost_weight: f64,
    /// Added to every duration, so that the clock's noise does not decide among quick tests.
    least_seconds: f64,
    /// The share of a suspect's prior that goes when its likeliest test is picked. Other tests take less.
    fade: f64,
}

impl GreedyRanker {
    pub fn on_history(parameters: &mut Parameters) -> Result<Self> {
        Self::new(0.0, 0.0, parameters)
    }

    /// The defaults are the best trial of `results/tuning-build-model`.
    pub fn on_commit(parameters: &mut Parameters) -> Result<Self> {
        Self::new(1.0, parameters.real("fade", 0.0, 0.0..=0.9)?, parameters)
    }

    fn new(cost_weight: f64, fade: f64, parameters: &mut Parameters) -> Result<Self> {
        Ok(Self {
            cost_weight: parameters.real("cost_weight", cost_weight, 0.0..=2.0)?,
            least_seconds: parameters.real("least_seconds", 0.02, 1e-9..=3600.0)?,
            fade,
        })
    }

    /// Tests that it cannot tell apart get the same score.
    pub fn scores(self, mixture: &Mixture, build: BuildEvidence, seed: u64) -> Vec<f64> {
        let (mut priors, mut chances) = (mixture.priors.clone(), mixture.chances());
        let factors = case_factors(&chances, build, seed).into_iter().zip(self.costs(build));
        let factors = factors.map(|(of_case, cost)| of_case / cost).collect_vec();
        let likeliest = mixture.exposures.iter().map(|own| own.iter().copied().fold(0.0, f32::max)).collect_vec();
        let (mut waiting, mut scores) = ((0..chances.len()).collect_vec(), vec![0.0; chances.len()]);
        let mut picked = 0;
        loop {
            let gain = |test: usize| chances[test] * factors[test];
            waiting.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
            let (start, is_final) = (picked, priors.is_empty() || self.fade == 0.0);
            for equals in waiting.chunk_by(|&a, &b| gain(a) == gain(b)) {
                equals.iter().for_each(|&test| scores[test] = -(picked as f64));
                picked += equals.len();
                if !is_final && (picked - start) as f64 > GROWTH_PER_ROUND * start as f64 {
                    break;
                }
            }
            let passed = waiting.drain(..picked - start).collect_vec();
            if waiting.is_empty() {
                break;
            }
            for ((prior, exposures), likeliest) in priors.iter_mut().zip(&mixture.exposures).zip(&likeliest) {
                *prior *= passed
                    .iter()
                    .map(|&test| 1.0 - self.fade * f64::from(exposures[test] / likeliest))
                    .product::<f64>();
            }
            chances = mixture.chances_under(&priors);
        }
        scores
    }

    /// A test that was never timed lasts as long as the median one. With the mean, one slow test would put every new one last.
    fn costs(self, BuildEvidence { past, tests, .. }: BuildEvidence) -> Vec<f64> {
        let seconds = || tests.iter().map(|&test| past.of(test).running.seconds);
        let usual = median(seconds().flatten()).unwrap_or(0.0);
        seconds().map(|own| (own.unwrap_or(usual).max(0.0) + self.least_seconds).powf(self.cost_weight)).collect()
    }
}

/// Moves a function's chance towards its likeliest cases. The factors of one function have a mean of 1.
fn case_factors(chances: &[f64], BuildEvidence { tests, commit, .. }: BuildEvidence, seed: u64) -> Vec<f64> {
    let ids = tests.iter().map(|&test| commit.test(test).id.as_str());
    let cases = ids.enumerate().filter(|(_, id)| test_id::without_parameters(id) != *id);
    // Equal cases go by a hash, since an id may hold the case's position or the number of a bug.
    let cases = cases.map(|(at, id)| (test_id::without_parameters(id), XxHash64::oneshot(seed, id.as_bytes()), at));
    let cases = cases.sorted_by(|&(a_function, a_hash, a), &(b_function, b_hash, b)| {
        a_function.cmp(b_function).then(chances[b].total_cmp(&chances[a])).then(a_hash.cmp(&b_hash))
    });
    let mut factors = vec![1.0; tests.len()];
    for of_function in cases.as_slice().chunk_by(|a, b| a.0 == b.0) {
        let weights = (1..=of_function.len()).map(|rank| (rank as f64).powf(-CASE_DECAY)).collect_vec();
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        of_function.iter().zip(weights).for_each(|(&(.., at), weight)| factors[at] = weight / mean);
    }
    factors
}
