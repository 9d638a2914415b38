//! `--confidence`: runs only the start of the order, as far as the project's own new failures have reached.
//!
//! It is split conformal prediction. If a new failure is like the `n` earlier ones, it lies no later than the `k`th
//! earliest of them with a chance of at least `k / (n + 1)`.

use itertools::Itertools;

use crate::episode::BuildEvidence;
use crate::record::backtest::ScoredBuild;
use crate::subject::TestIndex;

/// A run that leaves tests out cannot show how late a failure may come, so it is no sample. Once any test has been
/// left out this often in a row, a run leaves nothing out. That also bounds how long a failure can go unseen.
pub const MOST_TIMES_LEFT_OUT: u32 = 9;
/// Older samples are dropped, since the project and the model change.
const MOST_SAMPLES: usize = 200;
/// Added to every duration, so that tests without one count too.
const LEAST_SECONDS: f64 = 0.001;

#[derive(Debug, PartialEq)]
pub enum Cut {
    TooFewSamples { found: usize, needed: usize },
    WholeRunIsDue,
    At { share: f64, samples: usize },
}

pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent| (50.0..=99.5).contains(percent));
    percent.ok_or("give a percentage from 50 to 99.5, such as 95")
}

/// The earlier builds' samples for that method, oldest first.
pub fn samples(builds: &[ScoredBuild], method: &str) -> Vec<f64> {
    builds.iter().filter_map(|build| build.first_failures.get(method)?.needed_share).collect()
}

impl Cut {
    pub fn choose(percent: f64, samples: &[f64], most_times_left_out: u32) -> Self {
        let latest = samples.iter().copied().tail(MOST_SAMPLES).sorted_by(f64::total_cmp).collect_vec();
        let rank_among = |count: usize| ((count + 1) as f64 * percent / 100.0 - 1e-9).ceil() as usize;
        match latest.get(rank_among(latest.len()) - 1) {
            None => {
                let needed = (1..).find(|&count| rank_among(count) <= count).unwrap_or_default();
                Self::TooFewSamples { found: latest.len(), needed }
            }
            Some(_) if most_times_left_out >= MOST_TIMES_LEFT_OUT => Self::WholeRunIsDue,
            Some(&share) => Self::At { share, samples: latest.len() },
        }
    }

    pub fn keeps(&self, needed_share: f64) -> bool {
        !matches!(*self, Self::At { share, .. } if needed_share > share)
    }
}

/// For each of the build's tests, the share of the suite's usual time that comes before it in the order. It is 0 for a
/// test that always runs: one that is new, edited or failing.
pub fn needed_shares(order: &[TestIndex], BuildEvidence { past, tests, commit }: BuildEvidence) -> Vec<f64> {
    let usual = tests.iter().map(|&test| past.of(test).running.seconds.unwrap_or(0.0) + LEAST_SECONDS).collect_vec();
    let (total, mut before, mut shares) = (usual.iter().sum::<f64>(), 0.0, vec![0.0; tests.len()]);
    for position in order.iter().map(|&position| position as usize) {
        let record = past.of(tests[position]);
        if record.cycles > 0 && !record.is_failing() && !commit.is_edited(tests[position]) {
            shares[position] = before / total;
        }
        before += usual[position];
    }
    shares
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::support::seed;

    #[test]
    fn everything_runs_until_there_are_enough_samples_and_then_every_tenth_time() {
        let samples = (1..=39).map(|rank| f64::from(rank) / 100.0).collect_vec();
        assert_eq!(Cut::choose(95.0, &samples[..18], 0), Cut::TooFewSamples { found: 18, needed: 19 });
        assert_eq!(Cut::choose(95.0, &samples[..19], 0), Cut::At { share: 0.19, samples: 19 });
        assert_eq!(Cut::choose(95.0, &samples, 8), Cut::At { share: 0.38, samples: 39 });
        assert_eq!(Cut::choose(95.0, &samples, 9), Cut::WholeRunIsDue);
        assert_eq!(Cut::choose(99.5, &[], 0), Cut::TooFewSamples { found: 0, needed: 199 });
    }

    #[test]
    fn a_failure_that_is_like_the_earlier_ones_is_kept_as_often_as_promised() {
        let rng = &mut seed::stream(1, &["confidence"]);
        let is_kept = |_: &usize| {
            let shares = (0..=20).map(|_| rng.random::<f64>().powi(4)).collect_vec();
            Cut::choose(90.0, &shares[1..], 0).keeps(shares[0])
        };
        // The chance is 19 in 21.
        let kept = (0..5000).filter(is_kept).count();
        assert!((4450..4600).contains(&kept), "{kept}");
    }
}
