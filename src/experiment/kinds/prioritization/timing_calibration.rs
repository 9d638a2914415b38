//! A fixed piece of work, timed beside the rankings so that their speed can be compared across machines.

use std::cell::Cell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use itertools::Itertools;

const FRESH_FOR: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
struct Measurement {
    taken: Instant,
    seconds: f64,
}

thread_local! {
    static LAST: Cell<Option<Measurement>> = const { Cell::new(None) };
}

/// What the work takes on this thread about now.
pub fn reference_seconds() -> f64 {
    let last = LAST.get().filter(|last| last.taken.elapsed() < FRESH_FOR);
    let measured = last.unwrap_or_else(|| Measurement {
        taken: Instant::now(),
        seconds: (0..3).map(|_| once()).fold(f64::INFINITY, f64::min),
    });
    LAST.set(Some(measured));
    measured.seconds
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
