//! Operations with their own forward and backward passes. burn's gather and scatter would hold a
//! message for every edge; these hold none.

mod attention;
mod lstm_cell;
mod operation;
mod product;

pub use attention::{HEADS, attend};
pub use lstm_cell::lstm_cell;
pub use product::{multiply, pick};

/// Runs the work with the processor's widest vectors, and with `width` a constant where it is a usual one, so that
/// loops over it unroll. Only what is inlined gains. No sum is reordered or fused, so every processor gives the same bits.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn vectorized<R, F: FnOnce(usize) -> R>(width: usize, work: F) -> R {
    match width {
        16 => work(16),
        32 => work(32),
        64 => work(64),
        _ => work(width),
    }
}

/// `std::array::from_fn`, which the compiler does not always inline.
#[inline(always)]
fn lanes<const N: usize>(value: impl Fn(usize) -> f32) -> [f32; N] {
    let mut all = [0.0; N];
    for (lane, own) in all.iter_mut().enumerate() {
        *own = value(lane);
    }
    all
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    let (sums, values) = add_chunks::<8>(sums, factor, values);
    let (sums, values) = add_chunks::<4>(sums, factor, values);
    add_chunks::<1>(sums, factor, values);
}

/// Gives what is left of both. A chunk is read whole before it is written, which makes it one instruction.
#[inline(always)]
fn add_chunks<'a, const N: usize>(sums: &'a mut [f32], factor: f32, values: &'a [f32]) -> (&'a mut [f32], &'a [f32]) {
    let ((sums, sums_left), (values, values_left)) = (sums.as_chunks_mut::<N>(), values.as_chunks::<N>());
    for (sums, &values) in sums.iter_mut().zip(values) {
        let before = *sums;
        *sums = lanes(|lane| before[lane] + factor * values[lane]);
    }
    (sums_left, values_left)
}

/// e to the x within a few units of the last place. Unlike a call to libm, it vectorizes.
#[inline(always)]
fn exponential(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-80.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    // ln 2 in two parts, the first of which multiplies exactly.
    let rest = x - power * 0.693_359_4 + power * 2.121_944_4e-4;
    let mut series = 1.0 / 720.0;
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * rest + 1.0 / factorial;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_exponential_agrees_with_the_standard_one() {
        for x in (-7900..7900).map(|step| step as f32 / 100.0) {
            assert!((super::exponential(x) / x.exp() - 1.0).abs() < 1e-6, "{x}");
        }
    }
}
