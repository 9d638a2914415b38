//! Arithmetic on rows, in the vectors of the processor that runs it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

/// Gives the work the processor's vectors, and the width as a constant where it is a usual one, so that loops over it
/// unroll. Only what is inlined gains.
macro_rules! vectorized {
    (|$simd:pat_param| $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
    ($width:ident, |$simd:pat_param| $work:expr) => {
        match $width {
            16 => vectorized!(@16, $width, $simd, $work),
            32 => vectorized!(@32, $width, $simd, $work),
            _ => vectorized!(|$simd| $work),
        }
    };
    (@$usual:literal, $width:ident, $simd:pat, $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => {
            let $width = $usual;
            $work
        })
    };
}
pub(in crate::learn) use vectorized;

pub trait Vector<S: Simd>: SimdFloat<S, Element = f32> {
    #[inline(always)]
    fn load(simd: S, values: &[f32], at: usize) -> Self {
        Self::from_slice(simd, &values[at..at + Self::LEN])
    }

    #[inline(always)]
    fn store(self, values: &mut [f32], at: usize) {
        self.store_slice(&mut values[at..at + Self::LEN]);
    }
}

impl<S: Simd, V: SimdFloat<S, Element = f32>> Vector<S> for V {}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    None,
    Relu,
}

impl Activation {
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32]) {
        if self == Self::Relu {
            values.iter_mut().for_each(|value| *value = if *value <= 0.0 { 0.0 } else { *value });
        }
    }

    /// The gradient before the activation, from its output and the gradient after it.
    #[inline(always)]
    pub(super) fn pass_back(self, output: &[f32], after: &[f32], before: &mut [f32]) {
        for ((before, &after), &output) in before.iter_mut().zip(after).zip(output) {
            *before = if self == Self::Relu && output <= 0.0 { 0.0 } else { after };
        }
    }
}

#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    let (count, mut at) = (sums.len(), 0);
    let values = &values[..count];
    while at + 8 <= count {
        (f32x8::load(simd, sums, at) + f32x8::load(simd, values, at) * factor).store(sums, at);
        at += 8;
    }
    if at + 4 <= count {
        (f32x4::load(simd, sums, at) + f32x4::load(simd, values, at) * factor).store(sums, at);
        at += 4;
    }
    (at..count).for_each(|at| sums[at] += factor * values[at]);
}

/// e to the x within a few units of the last place. Unlike a call to libm, it vectorizes.
#[inline(always)]
pub(super) fn exponential(x: f32) -> f32 {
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
