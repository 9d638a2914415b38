//! Plays a project's builds as if they had all run under `--confidence`. What a build leaves out, nothing later knows.

use anyhow::Result;

use super::past_builds::PastBuilds;
use crate::episode::CiHistory;
use crate::local::confidence::{self, Cut};
use crate::local::method::Orderer;
use crate::record::backtest::{ConfidenceTrial, SelectedBuild};
use crate::subject::{Cycle, Run};

pub fn run(past_builds: &PastBuilds, method: &str, percent: f64) -> Result<ConfidenceTrial> {
    let (mut orderer, mut past) = (Orderer::new(method, None)?, CiHistory::new(past_builds.ids.len()));
    let (mut samples, mut partial_runs_in_a_row, mut builds) = (Vec::new(), 0, Vec::new());
    past_builds.play(&mut |build| {
        let (evidence, outcome) = (build.evidence(&past), build.outcome(&past));
        let (cut, has_failed) =
            (Cut::choose(percent, &samples, partial_runs_in_a_row), build.cycle.runs.iter().any(|run| run.failed));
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
        partial_runs_in_a_row = if is_cut { partial_runs_in_a_row + 1 } else { 0 };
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
