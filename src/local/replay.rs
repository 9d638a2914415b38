//! Keeps the runs that had a failure, and tells how soon each method would have met it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::lineup::{Lineup, function_of};
use super::memory::{FORMAT_VERSION, Verdict};
use crate::evaluate::mean;
use crate::prioritize::signals::{Blend, Signals};
use crate::prioritize::{FIRSTFAIL, Order, Ties};
use crate::support::files;

const FOLDER: &str = "failed-runs";
/// Ties are broken this many ways.
const REPEATS: u64 = 20;

type Method = (&'static str, fn(&[Signals], &Ties) -> Order);

const METHODS: [Method; 6] = [
    ("original", |tests, _| (0..tests.len() as u32).collect()),
    ("random", |tests, ties| by(tests, ties, |_| 0.0)),
    ("cost", |tests, ties| by(tests, ties, |test| -test.seconds.unwrap_or(0.0))),
    ("decay", |tests, ties| by(tests, ties, |test| test.failures)),
    ("bm25", |tests, ties| by(tests, ties, |test| test.words)),
    (FIRSTFAIL, |tests, ties| Blend::default().order(tests, ties)),
];

fn by(tests: &[Signals], ties: &Ties, score: fn(&Signals) -> f64) -> Order {
    ties.highest_first((0..).zip(tests.iter().map(score)))
}

#[derive(Serialize, Deserialize)]
struct FailedRun {
    format_version: u32,
    /// In the order of their sources.
    tests: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
struct Part {
    known: Signals,
    seconds: f64,
    failed: bool,
}

/// Means over the runs, up to and including the first failure.
#[derive(Serialize)]
pub struct Standing {
    pub method: &'static str,
    pub runs: usize,
    pub first_failure_rank: f64,
    pub first_failure_seconds: f64,
}

pub(super) fn record(state: &Path, lineup: &Lineup, verdicts: &[Verdict]) -> Result<()> {
    let mut places: HashMap<&str, usize> = lineup.ids.iter().map(String::as_str).zip(0..).collect();
    for (at, id) in lineup.ids.iter().enumerate() {
        places.entry(function_of(id)).or_insert(at);
    }
    let place = |id: &str| places.get(id).or_else(|| places.get(function_of(id))).copied();
    let part = |verdict: &Verdict| Part {
        known: place(verdict.id).map(|at| lineup.signals[at]).unwrap_or_default(),
        seconds: verdict.seconds,
        failed: verdict.has_failed,
    };
    let tests =
        verdicts.iter().sorted_by_cached_key(|verdict| place(verdict.id).unwrap_or(usize::MAX)).map(part).collect();
    let name = format!("{}.json", jiff::Timestamp::now().as_millisecond());
    files::write(
        &state.join(FOLDER).join(name),
        serde_json::to_vec(&FailedRun { format_version: FORMAT_VERSION, tests })?,
    )
}

/// The first is that of the suite's own order.
pub fn standings(state: &Path) -> Result<Vec<Standing>> {
    let (folder, mut firsts) = (state.join(FOLDER), vec![Vec::new(); METHODS.len()]);
    for path in if folder.exists() { files::entries(&folder)? } else { Vec::new() } {
        let run: FailedRun = files::read_versioned(&path, "test state", FORMAT_VERSION, "remove it")?;
        let known = run.tests.iter().map(|test| test.known).collect_vec();
        for ((number, method), repeat) in METHODS.iter().enumerate().cartesian_product(0..REPEATS) {
            let order = method.1(&known, &Ties::random(known.len(), repeat));
            let tests = || order.iter().map(|&test| &run.tests[test as usize]);
            let first = tests()
                .position(|test| test.failed)
                .map(|at| (at + 1, tests().take(at + 1).map(|test| test.seconds).sum::<f64>()));
            firsts[number].extend(first);
        }
    }
    ensure!(
        !firsts[0].is_empty(),
        "{} holds no run that had a failure and went to its end; run `firstfail test` without --fail-fast until one does",
        state.display()
    );
    let standing = |(method, firsts): (&Method, &Vec<(usize, f64)>)| Standing {
        method: method.0,
        runs: firsts.len() / REPEATS as usize,
        first_failure_rank: mean(firsts.iter().map(|first| first.0 as f64)).unwrap_or_default(),
        first_failure_seconds: mean(firsts.iter().map(|first| first.1)).unwrap_or_default(),
    };
    Ok(METHODS.iter().zip(&firsts).map(standing).collect())
}
