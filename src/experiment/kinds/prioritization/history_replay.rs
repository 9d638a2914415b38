//! Plays a CI history forward: each cycle is ordered from those before it, and only then revealed.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::external_session::ExternalSession;
use super::metric_values::{self, MetricValues, ScoredOrder};
use crate::episode::{CiHistory, Outcome, Project, Setting};
use crate::plugin::ExternalFailure;
use crate::prioritize::{Method, Order, Ties};
use crate::subject::TestIndex;

/// For each scored cycle, its id and the scores of its repeats. Each failing run is a fault.
pub fn scores(
    method: &Method,
    project: &Project,
    seed: u64,
    repeats: u64,
    budget_percent: usize,
) -> Result<Vec<(String, Vec<MetricValues>)>> {
    let (mut past, mut forecaster) = (CiHistory::new(project.evidence.tests), method.history_scorer(seed));
    let mut session = ExternalSession::new(method, project, None, Setting::History, seed, 0)?;
    let (scored, mut rows): (HashSet<usize>, _) = (project.scored_cycles().map(|(at, _)| at).collect(), Vec::new());
    for (at, cycle) in project.history.iter().enumerate() {
        if scored.contains(&at) {
            let (tests, started) = (cycle.runs.iter().map(|run| run.test).collect_vec(), Instant::now());
            // Each test once and in no telling order, since a test may be run again because it failed.
            let distinct = tests.iter().copied().sorted_unstable().dedup().collect_vec();
            let by_run = |scores: Vec<f64>| {
                tests.iter().map(|test| scores[distinct.partition_point(|other| other < test)]).collect_vec()
            };
            let forecast = forecaster.as_ref().map(|forecaster| by_run(forecaster.scores(&past, &distinct)));
            let rank_seconds = started.elapsed().as_secs_f64();
            let seconds: Option<Vec<f64>> = cycle.runs.iter().map(|run| run.seconds).collect();
            let faults = cycle
                .runs
                .iter()
                .positions(|run| run.failed)
                .map(|run| Outcome { failing: vec![run as u32] })
                .collect_vec();
            let score_repeat = |repeat: u64| {
                // Other ties in each cycle, or one lucky shuffle would count hundreds of times.
                let ties = |count| method.ties(count, seed, repeat * project.history.len() as u64 + at as u64);
                let ranked = |scores: &[f64]| ties(tests.len()).highest_first((0..).zip(scores.iter().copied()));
                let (order, rank_seconds) = match (&mut session, &forecast) {
                    (Some(session), _) => {
                        let shuffle = ties(distinct.len()).highest_first((0..).zip(distinct.iter().map(|_| 0.0)));
                        let asked = shuffle.iter().map(|&at| distinct[at as usize]).collect_vec();
                        match ExternalFailure::separate(session.order(
                            project.manifest.history_dataset(),
                            &cycle.id,
                            &asked,
                            None,
                        ))? {
                            Ok((order, took)) => (ranked(&by_run(as_scores(&order))), took),
                            Err(failure) => {
                                return Ok(MetricValues::failed(
                                    method,
                                    &failure,
                                    tests.len(),
                                    seconds.as_deref(),
                                    false,
                                ));
                            }
                        }
                    }
                    (None, Some(scores)) => (ranked(scores), rank_seconds),
                    (None, None) => (metric_values::optimal(tests.len(), seconds.as_deref(), &faults), rank_seconds),
                };
                let scored =
                    ScoredOrder::new(&order, tests.len(), seconds.as_deref(), std::iter::empty(), rank_seconds);
                Ok(MetricValues::of(scored.values(&faults, budget_percent)))
            };
            rows.push((cycle.id.clone(), (0..repeats).map(score_repeat).collect::<Result<_>>()?));
        }
        forecaster.iter_mut().for_each(|forecaster| forecaster.learn(&past, cycle));
        session.iter_mut().for_each(|session| session.add_cycle(cycle));
        past.add(cycle);
    }
    Ok(rows)
}

/// For the order's tests, ascending, scores that give it back.
fn as_scores(order: &[TestIndex]) -> Vec<f64> {
    order.iter().zip(0..).sorted_unstable().map(|(_, rank)| -f64::from(rank)).collect()
}

/// Every test, in the order for the cycle after the last, and what it rests on. `None` for a method that reads no history.
pub fn next_order(method: &Method, project: &Project, ties: &Ties, seed: u64) -> Option<(Order, CiHistory)> {
    let (mut past, mut forecaster) = (CiHistory::new(project.evidence.tests), method.history_scorer(seed)?);
    for cycle in &project.history {
        forecaster.learn(&past, cycle);
        past.add(cycle);
    }
    Some((ties.highest_first((0..).zip(forecaster.scores(&past, &project.evidence.all_tests().collect_vec()))), past))
}
