//! Arithmetic on rows, in the vectors of the processor that runs it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, mask32x8};

/// Gives the work the processor's vectors, and the width as a constant where it is a usual one, so that loops over it
/// unroll. Only what is inlined gains.
macro_rules! vectorized {
    (|$simd:pat_param| $work:expr) => {
        vectorized!(@dispatch $simd, $work, $work)
    };
    ($width:ident, |$simd:pat_param| $work:expr) => {
        vectorized!(@dispatch $simd, match $width {
            16 => { let $width = 16; $work }
            32 => { let $width = 32; $work }
            _ => $work,
        }, $work)
    };
    // `fearless_simd::dispatch!` would compile every kernel for four levels of x86. No kernel has a vector wider than
    // AVX2's, and processors without AVX2 are too rare for more than one plain copy.
    (@dispatch $simd:pat_param, $unrolled:expr, $plain:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let result = match level.as_avx2() {
            Some(avx2) => vectorized!(@with avx2, $simd, $unrolled),
            None => vectorized!(@with level.as_sse2().expect("every x86-64 has SSE2"), $simd, $plain),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $unrolled);
        result
    }};
    (@with $level:expr, $simd:pat_param, $work:expr) => {{
        let level = $level;
        let $simd = level;
        fearless_simd::Simd::vectorize(level, #[inline(always)] || $work)
    }};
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
    pub(super) fn apply<S: Simd>(self, simd: S, values: &mut [f32]) {
        if self == Self::Relu {
            let (vectors, rest) = values.as_chunks_mut();
            for own in vectors {
                // In this order NaN stays NaN.
                *own = f32x8::splat(simd, 0.0).max(f32x8::load_array(simd, *own)).to_array();
            }
            rest.iter_mut().filter(|value| **value <= 0.0).for_each(|value| *value = 0.0);
        }
    }

    /// The gradient before the activation, from its output and the gradient after it. Tells whether any is left.
    #[inline(always)]
    pub(super) fn backward<S: Simd>(self, simd: S, output: &[f32], after: &[f32], before: &mut [f32]) -> bool {
        let (count, zeros) = (before.len(), f32x8::splat(simd, 0.0));
        let (is_identity, mut any) = (self == Self::None, mask32x8::splat(simd, false));
        for part in 0..count / 8 {
            let mut deltas = f32x8::load(simd, after, 8 * part);
            if !is_identity {
                deltas = f32x8::load(simd, output, 8 * part).simd_le(zeros).select(zeros, deltas);
            }
            deltas.store(before, 8 * part);
            any |= deltas.simd_ne(zeros);
        }
        let rest = count / 8 * 8..count;
        rest.clone().for_each(|at| before[at] = if !is_identity && output[at] <= 0.0 { 0.0 } else { after[at] });
        any.any_true() || before[rest].iter().any(|&slope| slope != 0.0)
    }
}

#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, sums: &mut [f32], factor: f32, values: &[f32]) {
    let (values, rest) = values[..sums.len()].as_chunks();
    let (sums, sums_left) = sums.as_chunks_mut();
    for (sums, &values) in sums.iter_mut().zip(values) {
        *sums = (f32x8::load_array(simd, *sums) + f32x8::load_array(simd, values) * factor).to_array();
    }
    let four = rest.len() / 4 * 4;
    if four > 0 {
        (f32x4::load(simd, sums_left, 0) + f32x4::load(simd, rest, 0) * factor).store(sums_left, 0);
    }
    (four..rest.len()).for_each(|at| sums_left[at] += factor * rest[at]);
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
