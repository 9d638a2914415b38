//! Runs jobs side by side, each on one thread.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use itertools::Itertools;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZeroUsize::get)
}

/// The results in the jobs' order. Each worker has a pool of one thread, so that burn neither
/// splits a sum, which would change its rounding, nor runs another job inside a timed one.
/// A shared pool would also start further jobs while one waits for polars, until memory ran out.
pub fn map<J: Sync, R: Send>(jobs: &[J], threads: usize, work: impl Fn(&J) -> Result<R> + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || -> Result<Vec<(usize, R)>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let mine = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < jobs.len());
        let done: Result<_> = mine.map(|at| Ok((at, pool.install(|| work(&jobs[at]))?))).collect();
        done.inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed))
    };
    let finished: Vec<_> = std::thread::scope(|scope| {
        let workers = (0..threads.min(jobs.len())).map(|_| scope.spawn(worker)).collect_vec();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .try_collect()
    })?;
    Ok(finished.into_iter().flatten().sorted_by_key(|&(at, _)| at).map(|(_, result)| result).collect())
}
