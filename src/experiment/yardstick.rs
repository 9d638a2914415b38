//! A fixed piece of work, timed beside the rankings so that their speed can be compared across machines.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use itertools::Itertools;

const FRESH_FOR: Duration = Duration::from_millis(500);

thread_local! {
    static LAST: Cell<Option<(Instant, f64)>> = const { Cell::new(None) };
}

/// What the work takes on this thread about now.
pub fn seconds() -> f64 {
    let last = LAST.get().filter(|last| last.0.elapsed() < FRESH_FOR);
    let measured = last.unwrap_or_else(|| (Instant::now(), (0..3).map(|_| once()).fold(f64::INFINITY, f64::min)));
    LAST.set(Some(measured));
    measured.1
}

/// Sorting and scattered counting, as rankings do. A change here makes all stored speeds incomparable.
fn once() -> f64 {
    let started = Instant::now();
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let numbers = std::iter::successors(Some(black_box(1)), next).take(100_000).collect_vec();
    let mut counts = vec![0_u32; 1 << 17];
    numbers.iter().for_each(|number| counts[(number >> 15) as usize] += 1);
    black_box((counts, numbers.into_iter().sorted_unstable().next()));
    started.elapsed().as_secs_f64()
}
