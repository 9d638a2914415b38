//! Plays a project's builds as if they had all run under `--confidence`. What a build leaves out, nothing later knows.

use anyhow::Result;

use super::past_builds::PastBuilds;
use crate::episode::CiHistory;
use crate::local::confidence::{self, Cut};
use crate::local::method::Orderer;
use crate::record::backtest::{ConfidenceTrial, SelectedBuild};
use crate::subject::{Cycle, Run};

/// Only the cycles that are builds of the project are cut, and reported.
pub fn run(past_builds: &PastBuilds, method: &str, percent: f64) -> Result<ConfidenceTrial> {
    let (mut orderer, mut past) = (Orderer::new(method, None)?, CiHistory::new(past_builds.ids.len()));
    let (mut samples, mut times_left_out, mut builds) = (Vec::new(), vec![0; past_builds.ids.len()], Vec::new());
    past_builds.play(&mut |build| {
        if !build.is_build {
            return past.add(build.cycle);
        }
        let (evidence, outcome) = (build.evidence(&past), build.outcome(&past));
        let most_times_left_out = evidence.tests.iter().map(|&test| times_left_out[test as usize]).max();
        let cut = Cut::choose(percent, &samples, most_times_left_out.unwrap_or_default());
        let has_failed = build.cycle.runs.iter().any(|run| run.failed);
        let mut is_kept = vec![true; evidence.tests.len()];
        if let Cut::At { .. } = cut {
            let shares = confidence::needed_shares(&orderer.order(evidence, 0), evidence);
            is_kept = shares.into_iter().map(|share| cut.keeps(share)).collect();
        }
        let is_cut = is_kept.contains(&false);
        if has_failed && !is_cut {
            samples.extend(outcome.needed_share(&orderer.order(evidence, 0), evidence));
        }
        if !is_cut && !outcome.is_partial {
            orderer.learn(evidence, build.cycle);
        }
        for (&test, &is_kept) in evidence.tests.iter().zip(&is_kept) {
            times_left_out[test as usize] = if is_kept { 0 } else { times_left_out[test as usize] + 1 };
        }
        let runs: Vec<Run> =
            build.cycle.runs.iter().copied().filter(|run| is_kept[build.position_of(run.test)]).collect();
        let left_out = outcome.tests.iter().zip(&is_kept).filter_map(|(test, is_kept)| test.filter(|_| !is_kept));
        let seconds_saved = left_out.fold(0.0, |sum, test| sum + test.seconds);
        builds.push(SelectedBuild {
            is_cut,
            seconds_saved,
            is_missed: has_failed && !runs.iter().any(|run| run.failed),
        });
        past.add(&Cycle { id: String::new(), runs });
    })?;
    Ok(ConfidenceTrial { percent, builds })
}
