//! Operations with their own forward and backward passes. burn's gather and scatter would hold a
//! message for every edge; these hold none.

mod attention;
mod lstm_cell;
mod operation;
mod product;

pub use attention::{HEADS, attend};
pub use lstm_cell::lstm_cell;
pub use product::multiply;

fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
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
    let series =
        [120.0, 24.0, 6.0, 2.0, 1.0, 1.0].iter().fold(1.0 / 720.0, |sum, factorial| sum * rest + 1.0 / factorial);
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
